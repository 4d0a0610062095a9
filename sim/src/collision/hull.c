#include "hull.h"

/* In each quarter of the circle, this takes the coordinate that changes fastest there. */
static TR_INLINE tr_fix order_of(tr_vec2 normal) {
    const bool sideways = tr_absolute(normal.x) >= tr_absolute(normal.y);
    const tr_fix horizontal = normal.x > 0 ? normal.y : 4 * TR_FIX_ONE - normal.y;
    const tr_fix vertical = normal.y > 0 ? 2 * TR_FIX_ONE - normal.x : 6 * TR_FIX_ONE + normal.x;
    return sideways ? horizontal : vertical;
}

/* Stores the corners from the one with the lowest order on. */
static TR_INLINE void store_corners(tr_hull *hull, const tr_corner *corners) {
    const uint32_t count = tr_hull_points(hull);
    uint32_t from = 0;
    for (uint32_t i = 1; i < count; i++) {
        from = corners[i].order < corners[from].order ? i : from;
    }
    for (uint32_t i = 0; i <= hull->sides; i++) {
        hull->corners[i] = corners[from];
        from = from + 1 < count ? from + 1 : 0;
    }
    hull->corners[hull->sides].order = TR_FIX_MAX;
}

void tr_hull_make(tr_hull *hull, const tr_vec2 *points, uint32_t count, tr_fix radius) {
    *hull = (tr_hull){.sides = count > 1 ? count : 0, .radius = radius};
    tr_corner corners[TR_MAX_POLYGON_POINTS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const tr_vec2 normal = tr_vec2_normalize(tr_left_of(tr_minus(points[i], points[(i + 1) % count])));
        corners[i] = (tr_corner){points[i], normal, order_of(normal)};
        hull->reach = TR_MAX(hull->reach, tr_vec2_length(points[i]) + radius);
        hull->half_size.x = TR_MAX(hull->half_size.x, tr_absolute(points[i].x) + radius);
        hull->half_size.y = TR_MAX(hull->half_size.y, tr_absolute(points[i].y) + radius);
    }
    store_corners(hull, corners);
}

void tr_hull_rotate(tr_hull *rotated, const tr_hull *hull, tr_vec2 turn) {
    tr_corner corners[TR_MAX_POLYGON_POINTS];
    uint32_t i = 0;
    do {
        const tr_vec2 normal = tr_rotated(hull->corners[i].normal, turn);
        corners[i] = (tr_corner){tr_rotated(hull->corners[i].point, turn), normal, order_of(normal)};
    } while (++i < hull->sides);
    rotated->sides = hull->sides;
    rotated->radius = hull->radius;
    rotated->reach = hull->reach;
    rotated->half_size = (tr_vec2){hull->reach, hull->reach};
    store_corners(rotated, corners);
}

tr_vec2 tr_turn_of(tr_fix angle) {
    return (tr_vec2){tr_fix_cos(angle), tr_fix_sin(angle)};
}
