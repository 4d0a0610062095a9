/* Every shape is a *hull* with a radius around it. The hull is a convex polygon, a line or a point. */
#ifndef TR_HULL_H
#define TR_HULL_H

#include "arithmetic.h"

/* A point of a hull, and the side that goes from it to the next point, counter-clockwise. */
typedef struct tr_corner {
    tr_vec2 point;
    tr_vec2 normal; /* outwards, of length 1 */
    tr_fix order;   /* rises with the normal's angle */
} tr_corner;

typedef struct tr_hull {
    uint32_t sides; /* 0 for a point, and 2 for a line */
    tr_fix radius;
    tr_fix reach;      /* the furthest that the shape extends from the origin, with its radius */
    tr_vec2 half_size; /* the same along each axis */
    /* By rising order. One more repeats the first point, and has the highest order. */
    tr_corner corners[TR_MAX_POLYGON_POINTS + 1];
} tr_hull;

/* Makes a hull of points that are known to be convex and counter-clockwise. */
void tr_hull_make(tr_hull *hull, const tr_vec2 *points, uint32_t count, tr_fix radius);
/* Makes a copy that is rotated by the angle of the unit vector `turn`. Its half size is its reach. */
void tr_hull_rotate(tr_hull *rotated, const tr_hull *hull, tr_vec2 turn);
/* Returns the unit vector at this angle. */
tr_vec2 tr_turn_of(tr_fix angle);

static inline uint32_t tr_hull_points(const tr_hull *hull) {
    return TR_MAX(hull->sides, 1);
}

#endif
