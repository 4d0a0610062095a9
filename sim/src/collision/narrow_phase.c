#include "narrow_phase.h"

enum { MAX_SIDES = 2 * TR_MAX_POLYGON_POINTS };

/* A corner of the difference is the sum of a corner of each hull, and its side is that of one of them. */
typedef struct vertex {
    tr_vec2 point;
    const tr_vec2 *normal;
    uint8_t of_obstacle, of_probe;
    bool obstacle_side;
} vertex;

typedef struct difference {
    const tr_probe_shape *probe;
    const tr_placed_hull *obstacle;
    uint32_t sides;
    tr_fix radius;
    vertex vertices[MAX_SIDES + 1]; /* the last repeats the first point */
} difference;

void tr_probe_make(tr_probe_shape *probe, const tr_hull *hull, tr_fix angle, tr_fix radius) {
    const bool turned = angle != 0 && hull->reach > hull->radius;
    tr_hull_rotate(&probe->mirrored, hull, tr_negated(turned ? tr_turn_of(angle) : (tr_vec2){TR_FIX_ONE, 0}));
    probe->radius = hull->radius;
    probe->reach = hull->reach;
    probe->half_size = turned ? probe->mirrored.half_size : hull->half_size;
    tr_probe_grow(probe, radius);
}

void tr_probe_grow(tr_probe_shape *probe, tr_fix by) {
    probe->radius += by;
    probe->reach += by;
    probe->half_size = tr_plus(probe->half_size, (tr_vec2){by, by});
}

/* Merges the sides of both hulls by their order. */
static TR_INLINE void subtract(difference *d, const tr_probe_shape *probe, const tr_placed_hull *obstacle) {
    const tr_corner *const own = probe->mirrored.corners;
    const tr_corner *const other = obstacle->hull->corners;
    const uint32_t sides = probe->mirrored.sides + obstacle->hull->sides;
    const tr_vec2 offset = obstacle->offset;
    d->probe = probe;
    d->obstacle = obstacle;
    d->sides = sides;
    d->radius = probe->radius + obstacle->radius;
    uint32_t i = 0;
    uint32_t k = 0;
    for (uint32_t at = 0; at <= sides; at++) {
        const bool theirs = other[k].order <= own[i].order;
        d->vertices[at] = (vertex){tr_plus(tr_plus(other[k].point, own[i].point), offset),
                                   &(theirs ? &other[k] : &own[i])->normal, (uint8_t)k, (uint8_t)i, theirs};
        k += theirs;
        i += !theirs;
    }
}

/* Fills in the rest of a result that has its gap and normal, for the probe moved by `moved`. */
static TR_INLINE void describe(const difference *d, uint32_t index, bool on_side, tr_vec2 moved, tr_separation *found) {
    const vertex *v = &d->vertices[index];
    const tr_hull *hull = d->obstacle->hull;
    found->on_side = on_side && v->obstacle_side;
    found->corner = v->of_obstacle < hull->sides ? v->of_obstacle : 0;
    if (found->on_side) {
        const tr_vec2 nearest = tr_minus(moved, d->probe->mirrored.corners[v->of_probe].point);
        found->point = tr_minus(nearest, tr_scaled(found->normal, found->gap + d->probe->radius));
    } else {
        const tr_vec2 corner = tr_plus(hull->corners[found->corner].point, d->obstacle->offset);
        found->point = tr_plus(corner, tr_scaled(found->normal, d->obstacle->radius));
    }
}

/* How far the origin lies past a vertex, along a side. */
static TR_INLINE tr_fix past(const difference *d, uint32_t side, uint32_t index) {
    return tr_cross(d->vertices[index].point, *d->vertices[side].normal);
}

/* Walks from a side to the part of the boundary that faces the origin. Returns whether that is the side at `*index`,
 * and not the vertex. It takes more than one step only over sides that are in line. */
static TR_INLINE bool find_feature(const difference *d, uint32_t *index) {
    uint32_t side = *index;
    const bool backwards = past(d, side, side) < 0;
    for (uint32_t step = 0; step < d->sides; step++) {
        const bool before = past(d, side, side) < 0;
        if (!before && past(d, side, side + 1) <= 0) {
            *index = side;
            return true;
        }
        if (before != backwards) {
            *index = before ? side : side + 1;
            return false;
        }
        const uint32_t next = backwards ? side + d->sides - 1 : side + 1;
        side = next < d->sides ? next : next - d->sides;
    }
    return true;
}

static bool separate_from_vertex(const difference *d, uint32_t index, tr_fix margin, tr_separation *found) {
    const tr_vec2 away = tr_negated(d->vertices[index].point);
    const tr_wide square = tr_wide_add(tr_wide_square(away.x), tr_wide_square(away.y));
    if (tr_wide_is_less(tr_wide_square(d->radius + margin), square)) {
        return false;
    }
    found->gap = (tr_fix)tr_small_root(square) - d->radius;
    if (!tr_is_zero(away)) {
        found->normal = tr_vec2_normalize(away);
    } else {
        found->normal = d->sides ? *d->vertices[index < d->sides ? index : 0].normal : (tr_vec2){0, TR_FIX_ONE};
    }
    describe(d, index, false, (tr_vec2){0, 0}, found);
    return true;
}

static TR_INLINE bool separate(const difference *d, tr_fix margin, tr_separation *found) {
    found->distance = 0;
    if (d->sides == 0) {
        return separate_from_vertex(d, 0, margin, found);
    }
    tr_fix depth = TR_FIX_MAX;
    uint32_t side = 0;
    for (uint32_t i = 0; i < d->sides; i++) {
        const tr_fix inside = tr_dot(*d->vertices[i].normal, d->vertices[i].point);
        side = inside < depth ? i : side;
        depth = TR_MIN(inside, depth);
    }
    if (-depth > d->radius + margin) {
        return false;
    }
    uint32_t index = side;
    const bool on_side = find_feature(d, &index);
    /* Within the polygon, only rounding can lead the walk to a vertex. */
    if (!on_side && depth <= TR_TOLERANCE / 2) {
        return separate_from_vertex(d, index, margin, found);
    }
    found->gap = -depth - d->radius;
    found->normal = *d->vertices[side].normal;
    describe(d, index, on_side, (tr_vec2){0, 0}, found);
    return true;
}

bool tr_separate(const tr_probe_shape *probe, const tr_placed_hull *obstacle, tr_fix margin, tr_separation *found) {
    difference d;
    subtract(&d, probe, obstacle);
    return separate(&d, margin, found);
}

/* Finds where the ray's line enters a side. `left` says how far each vertex lies to its left. Neighbouring sides share
 * that number, so no rounding lets a ray slip between them. */
static TR_INLINE bool enter_side(const difference *d, const tr_fix *left, tr_vec2 direction, tr_separation *found,
                                 uint32_t *index) {
    for (uint32_t i = 0; i < d->sides; i++) {
        /* A side that faces the ray goes from its left to its right. */
        const tr_fix span = left[i] - left[i + 1];
        const tr_vec2 normal = *d->vertices[i].normal;
        const tr_fix from = left[i] + tr_times(d->radius, tr_cross(direction, normal));
        if ((span > 0) & ((uint64_t)from <= (uint64_t)span)) {
            const tr_fix first = tr_dot(direction, d->vertices[i].point);
            const tr_fix slope = tr_dot(direction, d->vertices[i + 1].point) - first;
            const tr_fix part = (tr_fix)tr_wide_div(tr_wide_mul(tr_magnitude(slope), (uint64_t)from), (uint64_t)span);
            found->distance = first + (slope < 0 ? -part : part) + tr_times(d->radius, tr_dot(direction, normal));
            found->normal = normal;
            *index = i;
            return true;
        }
    }
    return false;
}

/* Finds where the ray's line first enters the circle around a vertex. */
static TR_INLINE bool enter_vertex(const difference *d, const tr_fix *left, tr_vec2 direction, tr_separation *found,
                                   uint32_t *index) {
    tr_vec2 outwards = {0, 0}; /* in the ray's frame */
    found->distance = TR_FIX_MAX;
    for (uint32_t i = 0; i < TR_MAX(d->sides, 1); i++) {
        if (tr_absolute(left[i]) <= d->radius) {
            const tr_fix chord = (tr_fix)tr_small_root(tr_wide_sub(tr_wide_square(d->radius), tr_wide_square(left[i])));
            const tr_fix distance = tr_dot(direction, d->vertices[i].point) - chord;
            if (distance < found->distance) {
                found->distance = distance;
                outwards = (tr_vec2){-chord, -left[i]};
                *index = i;
            }
        }
    }
    found->normal = tr_is_zero(outwards) ? tr_negated(direction) : tr_rotated(tr_vec2_normalize(outwards), direction);
    return found->distance != TR_FIX_MAX;
}

bool tr_sweep(const tr_probe_shape *probe, const tr_placed_hull *obstacle, tr_vec2 direction, tr_fix length,
              tr_separation *found) {
    difference d;
    subtract(&d, probe, obstacle);
    tr_fix left[MAX_SIDES + 1];
    tr_fix least = TR_FIX_MAX;
    tr_fix most = TR_FIX_MIN;
    for (uint32_t i = 0; i <= d.sides; i++) {
        left[i] = tr_cross(direction, d.vertices[i].point);
        least = TR_MIN(least, left[i]);
        most = TR_MAX(most, left[i]);
    }
    if (least > d.radius || most < -d.radius) {
        return false;
    }
    uint32_t index = 0;
    const bool on_side = enter_side(&d, left, direction, found, &index);
    if ((!on_side && !enter_vertex(&d, left, direction, found, &index)) || found->distance > length + TR_TOLERANCE) {
        return false;
    }
    if (found->distance <= TR_TOLERANCE) {
        /* The obstacle is behind the probe, or around it, or touches it. */
        if (!separate(&d, 2 * TR_TOLERANCE, found)) {
            return false;
        }
        if (found->gap < -TR_TOLERANCE) {
            return true;
        }
        found->gap = 0;
        return tr_leads_into(direction, found->normal);
    }
    found->gap = 0;
    describe(&d, index, on_side, tr_scaled(direction, found->distance), found);
    return found->distance <= length;
}

tr_separation tr_separate_side(const tr_probe_shape *probe, const tr_placed_hull *obstacle, uint32_t side,
                               tr_vec2 moved) {
    const tr_corner *corner = &obstacle->hull->corners[side];
    tr_fix extent = TR_FIX_MIN;
    for (uint32_t i = 0; i < tr_hull_points(&probe->mirrored); i++) {
        extent = TR_MAX(extent, tr_dot(corner->normal, probe->mirrored.corners[i].point));
    }
    const tr_fix above = tr_dot(corner->normal, tr_minus(moved, tr_plus(corner->point, obstacle->offset)));
    return (tr_separation){.gap = above - extent - probe->radius - obstacle->radius,
                           .normal = corner->normal,
                           .corner = side,
                           .on_side = true};
}
