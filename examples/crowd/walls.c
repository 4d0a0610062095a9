/* The second map: the same rules, with walls. It is a game of its own, which adds a tile map and two entity systems. */
#include "rules.h"

#include <stdlib.h>
#include <treering/mover.h>

#define BODY_RADIUS TR_FIX(0.4)
enum { PATTERN = 16 };

static const tr_type COLLIDER = {11};
static const tr_space WALLS = {3};

/* Walls are one tile thick and never cross, so an enemy that is born in one can be pushed out. */
bool crowd_is_wall(uint32_t column, uint32_t row) {
    static const char pattern[PATTERN][PATTERN + 1] = {
        [1] = " ######   #     ",  [2] = " #        #     ",  [3] = " #        #     ",
        [4] = " #        #     ",  [5] = "          ####  ",  [9] = "   #            ",
        [10] = "   #     #####  ", [11] = "   #            ", [12] = "   ####         "};
    return pattern[row % PATTERN][column % PATTERN] == '#';
}

/* No step is as long as a body's radius. So a body may walk first and be pushed out afterwards, which slides it along
 * the wall. */
static void keep_out(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Position *position = entity->write[0];
    tr_collider body = {position->at, .radius = BODY_RADIUS};
    tr_move_character(world, WALLS, entity->id, &body, &(tr_mover){0}, NULL);
    position->at = body.at;
}

static void stop_bullet(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    const Bullet *bullet = entity->write[0];
    const Position *position = entity->read[1];
    tr_contact wall;
    if (tr_cast_ray(world, WALLS, position->at, bullet->by, NULL, &wall, 1)) {
        tr_dispose(world, entity->id);
    }
}

static void define(tr_world *world, void *context) {
    crowd_game.define(world, context);
    tr_add_collision(world, &(tr_collision_desc){"Collider", .handle = COLLIDER});
    const tr_query_desc bodies = {.terms = {{POSITION, TR_WRITE}, {BULLET, TR_WITHOUT}}};
    const tr_query_desc bullets = {.terms = {{BULLET, TR_WRITE}, {POSITION, TR_READ}}};
    tr_add_system(world, &(tr_system_desc){"keep_out", .each = keep_out, .query = &bodies, .spaces = {WALLS},
                                           .writes = {POSITION}});
    tr_add_system(world, &(tr_system_desc){"stop_bullet", .each = stop_bullet, .query = &bullets, .spaces = {WALLS},
                                           .writes = {POSITION}});
}

/* The size of the map follows from the setup, which every machine has. */
static void start(tr_world *world, const void *setup, size_t size, void *context) {
    crowd_game.start(world, setup, size, context);
    const uint32_t side = crowd_tiles_across(crowd_side_of(world));
    uint8_t *cells = malloc((size_t)side * side);
    if (!cells) {
        tr_fail(world, "out of memory for the walls");
        return;
    }
    for (uint32_t i = 0; i < side * side; i++) {
        cells[i] = crowd_is_wall(i % side, i / side);
    }
    tr_set_tile_map(world, WALLS, &(tr_tile_map_desc){cells, side, .rows = side});
    free(cells);
}

tr_game crowd_walls_game(void) {
    tr_game game = crowd_game;
    game.name = "crowd-walls";
    game.define = define;
    game.start = start;
    return game;
}
