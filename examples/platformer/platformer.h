/* Platformer: up to eight players run, jump, ride lifts, collect coins and shoot enemies. It shows the engine's
 * collision. A unit is one tile, y goes up, and speeds are in units a tick. */
#ifndef PLATFORMER_H
#define PLATFORMER_H

#include <treering/game.h>
#include <treering/mover.h>
#include <treering/typed.h>

enum { PLATFORMER_SEATS = 8, LEVEL_COLUMNS = 32, LEVEL_ROWS = 20 };

/* A player is smaller than a tile, so that it fits through a gap of one. */
static const tr_vec2 BODY_HALF_SIZE = {TR_FIX(0.35), TR_FIX(0.45)}, LIFT_HALF_SIZE = {TR_FIX(1.25), TR_FIX(0.25)};
static const tr_vec2 PLAYER_START = {TR_FIX(4.5), TR_FIX(5.5)}; /* on a ledge that no enemy reaches */
#define COIN_RADIUS TR_FIX(0.3)

/* The input of one seat. It is also a player's component, so that a client can go on with the keys that another player
 * last held. */
typedef struct Keys {
    int8_t run; /* its sign is the direction */
    bool jump, drop, fire;
} Keys;

/* The tree. A key in brackets is the seat, and a dot marks a component. A collider is also its entity's position.
 *
 *     Scene
 *         Player[seat] .Keys .Collider .Mover .Score
 *         Enemy .Collider .Mover
 *         Lift .Collider
 *         Coin .Collider
 *         Shot
 */
typedef struct Player {
    int32_t facing; /* 1 or -1 */
    uint32_t reload_ticks;
} Player;

typedef struct Score {
    uint32_t coins, hits;
} Score;

typedef struct Enemy {
    int32_t facing;
} Enemy;

/* Swings between `centre - reach` and `centre + reach`. */
typedef struct Lift {
    tr_vec2 centre, reach;
} Lift;

typedef struct Shot {
    tr_vec2 at, velocity;
    tr_id shooter;
} Shot;

static const tr_type KEYS = {1}, PLAYER = {2}, SCORE = {3}, ENEMY = {4}, LIFT = {5}, COIN = {6}, SHOT = {7},
                     RESPAWN = {8}, COLLIDER = {9}, MOVER = {10}, TOUCH = {11}, TOUCH_EVENT = {12};
/* Indexes and shapes are numbered in the order that they are added. */
static const tr_space SOLIDS = {1};
static const tr_shape BODY_SHAPE = {1}, LIFT_SHAPE = {2};
/* Ledges have a layer of their own, so that shots pass through them. */
enum { WALL_LAYER = 1, LEDGE_LAYER = 2, PLAYER_LAYER = 4, ENEMY_LAYER = 8, GROUND_LAYERS = WALL_LAYER | LEDGE_LAYER };

TR_TYPED(Keys, KEYS);
TR_TYPED(Player, PLAYER);
TR_TYPED(Score, SCORE);
TR_TYPED(Enemy, ENEMY);
TR_TYPED(Lift, LIFT);
TR_TYPED(Shot, SHOT);
TR_TYPED(tr_collider, COLLIDER);
TR_TYPED(tr_mover, MOVER);

extern const tr_game platformer_game;

/* Returns the letter that the level has in a cell (level.c). Row 0 is the lowest. */
char platformer_cell(uint32_t column, uint32_t row);

/* Returns a seat's player, or null while the seat is empty. */
static inline tr_id platformer_player(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), PLAYER, seat);
}

#endif
