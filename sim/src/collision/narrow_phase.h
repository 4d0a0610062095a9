/* The geometry of one pair: a query's shape, called the *probe*, and one *obstacle*.
 *
 * The places at which the probe overlaps the obstacle form their Minkowski difference, which is again a convex polygon
 * with a radius. So each question is one about a point or a ray, and has a closed form with no iteration. */
#ifndef TR_NARROW_PHASE_H
#define TR_NARROW_PHASE_H

#include "hull.h"

/* The probe lies at the origin of all coordinates here. */
typedef struct tr_probe_shape {
    tr_hull mirrored; /* the probe's hull, turned by half a circle */
    tr_fix radius;    /* the whole radius; the next two include it */
    tr_fix reach;
    tr_vec2 half_size;
} tr_probe_shape;

typedef struct tr_placed_hull {
    const tr_hull *hull;
    tr_vec2 offset;
    tr_fix radius; /* the whole radius */
} tr_placed_hull;

/* Where the two are nearest, or deepest in each other. */
typedef struct tr_separation {
    tr_fix gap;      /* negative if they overlap */
    tr_fix distance; /* that the probe has been moved by a cast */
    tr_vec2 normal;  /* out of the obstacle */
    tr_vec2 point;   /* on the obstacle's surface */
    uint32_t corner; /* of the obstacle's hull */
    bool on_side;    /* the point is on the side that starts at that corner, and not on the corner */
} tr_separation;

/* `radius` adds to the hull's own. */
void tr_probe_make(tr_probe_shape *probe, const tr_hull *hull, tr_fix angle, tr_fix radius);
void tr_probe_grow(tr_probe_shape *probe, tr_fix by);

/* Returns whether the gap is at most `margin`, which is not negative, and then describes it. */
bool tr_separate(const tr_probe_shape *probe, const tr_placed_hull *obstacle, tr_fix margin, tr_separation *found);

/* Returns whether the probe meets the obstacle within `length` along the unit vector `direction`, and then describes
 * that. If they overlap from the start, by more than TR_TOLERANCE, the result is that of tr_separate. */
bool tr_sweep(const tr_probe_shape *probe, const tr_placed_hull *obstacle, tr_vec2 direction, tr_fix length,
              tr_separation *found);

/* The gap across one side of the obstacle alone, with the probe moved by `moved`. */
tr_separation tr_separate_side(const tr_probe_shape *probe, const tr_placed_hull *obstacle, uint32_t side,
                               tr_vec2 moved);

/* Whether a unit vector leads into a surface, by more than rounding explains. */
static inline bool tr_leads_into(tr_vec2 direction, tr_vec2 normal) {
    return tr_dot(direction, normal) < -8;
}

#endif
