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

/* A shape as an oracle takes it: a point, a line or a counter-clockwise polygon, with a radius around it. */
typedef struct outline {
    tr_vec2 points[TR_MAX_POLYGON_POINTS];
    uint32_t count;
    tr_shape shape;
    tr_fix radius;
} outline;

/* Adds a circle, a capsule, a box or a polygon, which reaches up to `size` from its origin. */
outline add_random_shape(tr_world *world, tr_rng *rng, double size);
double random_between(tr_rng *rng, double low, double high);
/* One in four is along an axis or a diagonal, where ties are. */
tr_vec2 random_vector(tr_rng *rng, double most);

tr_world *collision_world(tr_fix cell_size);
tr_id add_collider(tr_world *world, tr_collider collider);

/* Sets a map of unit tiles from text, whose last line is row 0. '#' is a block, '/' and '\' are slopes, '-' is one-way,
 * and '~' is a block of layer 2. */
void draw_map(tr_world *world, tr_vec2 origin, const char *text);

#endif
