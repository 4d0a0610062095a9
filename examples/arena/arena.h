/* Arena: the bundled game, a top-down shooter. Its setup is a seed: up to 8 bytes, little-endian.
 *
 *   Scene
 *   |- Player[seat]   .Position .Velocity .Health .Aim .Perks .Stats .Weapon(.Magazine) .Laser .Torch
 *   |                 .Bag(/Item[kind]), and two timers: .Respawn while dead, .Haste while it lasts
 *   |- Bullet         .Position .Velocity
 *   |- Pad[n]         /Item[kind] while stocked
 *   |- Pillar, Storm
 *   `- Wind           /Mote (.Drift), over a thousand, which no input reaches
 */
#ifndef ARENA_H
#define ARENA_H

#include <treering/treering.h>

extern const tr_game arena_game;

#define ARENA_HALF_WIDTH TR_FIX(20)
#define ARENA_HALF_HEIGHT TR_FIX(14)
#define ARENA_PLAYER_RADIUS TR_FIX(0.6)
#define ARENA_MOTE_SIGHT TR_FIX(6)
#define ARENA_SIGHT TR_FIX(18)
#define ARENA_TORCH_SIGHT TR_FIX(28)
enum {
    ARENA_FULL_HEALTH = 100,
    ARENA_MAGAZINE_SIZE = 12,
    ARENA_MOTES = 1200,
    ARENA_PERK_PRICE = 6,
    ARENA_MAX_PERK = 4,
    ARENA_LASER_TICKS = 90,
    ARENA_RESPAWN_TICKS = 90,
    ARENA_RESTOCK_TICKS = 240,
    ARENA_FULL_CHARGE = 240
};

enum { ARENA_FIRE = 1, ARENA_USE = 2, ARENA_ZAP = 4, ARENA_SHINE = 8 };

typedef struct ArenaInput {
    int8_t move_x, move_y; /* only the sign counts */
    uint8_t aim;           /* in 256ths of a turn */
    uint8_t buttons;
} ArenaInput;

typedef struct Player {
    char name[12];
    uint32_t hits, kills, deaths, pickups;
    uint32_t coins;
} Player;

typedef struct Position {
    tr_vec2 at;
} Position;
typedef struct Velocity {
    tr_vec2 by;
} Velocity;
typedef struct Aim {
    tr_vec2 direction;
} Aim;

typedef struct Health {
    tr_id last_attacker;
    int32_t points;
    int32_t shield;
} Health;

typedef struct Weapon {
    uint32_t shots, cooldown;
} Weapon;

/* Hits at once, what its user saw. */
typedef struct Laser {
    uint32_t shots, cooldown;
} Laser;

/* While it is lit, its carrier sees further. */
typedef struct Torch {
    uint16_t charge;
    bool lit;
} Torch;

typedef enum Perk { PERK_POWER, PERK_TRIGGER, PERK_COUNT } Perk;
typedef struct Perks {
    uint8_t levels[PERK_COUNT];
    bool hasted;
} Perks;

/* Follows from the Perks. */
typedef struct Stats {
    int32_t damage;
    uint32_t cooldown;
} Stats;

/* A command. */
typedef struct Buy {
    uint8_t perk;
} Buy;

/* An event, about the player that is harmed. */
typedef struct Damage {
    tr_id attacker; /* null for the storm */
    int32_t points;
    tr_vec2 push;
} Damage;

/* A laser's shot: as the event Zap, about the shooter, and as the effect Beam. */
typedef struct Beam {
    tr_vec2 from, direction;
    tr_fix length; /* up to the first pillar */
} Beam;

/* An effect. Its cause is the bullet, or for a laser the victim. */
typedef struct Hit {
    tr_vec2 at;
    tr_id victim; /* null for a wall */
} Hit;

typedef struct Magazine {
    uint16_t rounds, reload_ticks;
} Magazine;
typedef enum ItemKind { ITEM_MEDKIT = 1, ITEM_SHIELD, ITEM_RAPID_FIRE, ITEM_KIND_END } ItemKind;
typedef struct Item {
    ItemKind kind;
} Item;

typedef struct Pad {
    tr_vec2 at;
    tr_rng rng;
    uint32_t empty_ticks;
} Pad;

typedef struct Bullet {
    tr_id shooter;
    int32_t damage;
    uint32_t ticks_left;
} Bullet;

typedef struct Pillar {
    tr_vec2 at;
    tr_fix radius;
} Pillar;

typedef struct Storm {
    tr_vec2 at;
    tr_fix radius, angle;
} Storm;

typedef struct Wind {
    tr_vec2 by;
    tr_rng rng;
} Wind;

typedef struct Drift {
    tr_vec2 at, by;
} Drift;

static const tr_type PLAYER = {1}, POSITION = {2}, VELOCITY = {3}, AIM = {4}, HEALTH = {5}, WEAPON = {6},
                     MAGAZINE = {7}, RESPAWN = {8}, BAG = {9}, ITEM = {10}, PAD = {11}, BULLET = {12}, HIT = {13},
                     PILLAR = {14}, STORM = {15}, WIND = {16}, MOTE = {17}, DRIFT = {18}, PERKS = {19}, STATS = {20},
                     HASTE = {21}, BUY = {22}, DAMAGE = {23}, LASER = {24}, ZAP = {25}, BEAM = {26}, TORCH = {27},
                     WHEREABOUTS = {28};

#endif
