/* Crowd: players shoot their way through thousands of enemies. A wrong input changes only the enemies near
 * one player, and a rollback re-runs only those. */
#ifndef CROWD_H
#define CROWD_H

#include <treering/game.h>
#include <treering/space.h>
#include <treering/typed.h>

enum {
    CROWD_SEATS = 8, /* that start far apart, as the benchmarks have them */
    CROWD_MAX_SEATS = 128,
    CROWD_DEFAULT_ENEMIES = 5000,
    CROWD_MAX_ENEMIES = 1000000,
    CROWD_SIGHT = 12,
    CROWD_FIRE_TICKS = 8,
    CROWD_BULLET_TICKS = 24,
    CROWD_ENEMY_HEALTH = 2,
    CROWD_SETUP_SIZE = 16
};

#define CROWD_PLAYER_SPEED (TR_FIX_ONE / 12)
#define CROWD_ENEMY_SPEED (TR_FIX_ONE / 20)
#define CROWD_BULLET_SPEED (TR_FIX_ONE / 2)
#define CROWD_BULLET_REACH (TR_FIX_ONE / 2)
#define CROWD_BITE_REACH TR_FIX_ONE
#define CROWD_PUSH_REACH TR_FIX_ONE

/* The direction to walk and fire in, of any length. A player who stands still fires as before. */
typedef struct CrowdInput {
    int8_t x, y;
} CrowdInput;

typedef struct CrowdSetup {
    uint64_t seed;
    uint32_t enemies;
    uint32_t sight; /* how many units away an enemy sees a player */
} CrowdSetup;

/* The tree. A key in brackets is the seat, and a dot marks a component.
 *
 *     Scene .Square
 *         Player[seat] .Position .Score
 *         Bullet .Position
 *         Enemy .Position .Velocity .Health .Brain
 */
typedef struct Square {
    tr_fix side; /* from the origin, along both axes */
} Square;

typedef struct Position {
    tr_vec2 at;
} Position;

typedef struct Player {
    tr_vec2 facing;
} Player;

typedef struct Score {
    uint32_t kills, bites;
} Score;

typedef struct Bullet {
    tr_vec2 by;
    uint32_t ticks_left;
    uint32_t shooter; /* a seat */
} Bullet;

typedef struct Velocity {
    tr_vec2 heading; /* of length 1, since all enemies have one speed */
} Velocity;

typedef struct Health {
    uint32_t points;
    uint32_t last_shooter;
} Health;

/* Each enemy has a generator of its own. With a shared one, a single extra draw would change every enemy. */
typedef struct Brain {
    tr_rng rng;
    uint32_t ticks_to_turn;
    uint32_t sight;
} Brain;

static const tr_type SQUARE = {1}, POSITION = {2}, PLAYER = {3}, SCORE = {4}, BULLET = {5}, ENEMY = {6}, VELOCITY = {7},
                     HEALTH = {8}, BRAIN = {9}, BITE = {10};
/* Indexes are numbered in the order that they are added. */
static const tr_space PLAYERS = {1}, ENEMIES = {2};

TR_TYPED(Square, SQUARE);
TR_TYPED(Position, POSITION);
TR_TYPED(Player, PLAYER);
TR_TYPED(Score, SCORE);
TR_TYPED(Bullet, BULLET);
TR_TYPED(Velocity, VELOCITY);
TR_TYPED(Health, HEALTH);
TR_TYPED(Brain, BRAIN);

/* Its `make_setup` asks for CROWD_DEFAULT_ENEMIES. */
extern const tr_game crowd_game;

/* The same game on a map with walls. */
tr_game crowd_walls_game(void);
/* Whether that map has a wall in a tile. Tiles are one unit wide, and the map has so many along each axis. */
bool crowd_is_wall(uint32_t column, uint32_t row);
static inline uint32_t crowd_tiles_across(tr_fix side) {
    return side > TR_FIX_ONE ? (uint32_t)tr_fix_floor(side) : 1;
}

/* Gives the bytes for tr_match_desc.setup, which are the same on every machine. */
void crowd_pack_setup(CrowdSetup setup, uint8_t bytes[CROWD_SETUP_SIZE]);

/* Null while the seat is empty. */
static inline tr_id crowd_player(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), PLAYER, seat);
}

#endif
