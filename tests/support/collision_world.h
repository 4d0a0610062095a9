/* A world with colliders, for the tests that query it between steps. */
#ifndef COLLISION_WORLD_H
#define COLLISION_WORLD_H

#include "expect.h"

#include <math.h>

static const tr_type COLLIDER = {1};
static const tr_space SOLIDS = {1};

static inline tr_fix fix(double value) {
    return llround(value * 0x1p32);
}

static inline tr_vec2 vec(double x, double y) {
    return (tr_vec2){fix(x), fix(y)};
}

#define require_near(value, expected, within)                                                       \
    require(fabs(tr_fix_to_double(value) - (expected)) <= (within), "%s is %.7f, not %.7f", #value, \
            tr_fix_to_double(value), (double)(expected))
#define require_vec(v, expected_x, expected_y, within) \
    do {                                               \
        require_near((v).x, expected_x, within);       \
        require_near((v).y, expected_y, within);       \
    } while (0)

tr_world *collision_world(tr_fix cell_size);
tr_id add_collider(tr_world *world, tr_collider collider);

/* Sets a map of unit tiles from text, whose last line is row 0. '#' is a block, '/' and '\' are slopes, '-' is one-way,
 * and '~' is a block of layer 2. */
void draw_map(tr_world *world, tr_vec2 origin, const char *text);

#endif
