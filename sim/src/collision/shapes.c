/* Adding shapes, and refusing those that collision would get wrong. */
#include "shapes.h"

#include "sim/src/store/guard.h"

/* The sine of the least angle by which a polygon turns at a point. */
#define MIN_TURN (TR_FIX_ONE >> 16)

static void release(tr_world *world, tr_extension *extension) {
    tr_shapes *shapes = (tr_shapes *)extension;
    for (size_t i = 0; i < TR_COUNT_OF(shapes->maps); i++) {
        tr_free(&world->allocator, shapes->maps[i]);
    }
    tr_free(&world->allocator, shapes->hulls.items);
}

static const tr_extension_kind kind = {sizeof(tr_shapes), {[TR_ON_RELEASE] = release}};

tr_shapes *tr_shapes_get(tr_world *world) {
    tr_shapes *shapes = tr_extension_get(world, &kind);
    if (shapes && shapes->hulls.count == 0) {
        shapes->extension.is_asset = true;
        if (!TR_RESERVE(&world->allocator, shapes->hulls, 1)) {
            tr_out_of_memory(world);
            return NULL;
        }
        tr_hull_make(&shapes->hulls.items[shapes->hulls.count++], &(tr_vec2){0, 0}, 1, 0);
    }
    return shapes;
}

const tr_shapes *tr_shapes_find(const tr_world *world) {
    const tr_shapes *shapes = tr_extension_find(world, &kind);
    return shapes && shapes->hulls.count ? shapes : NULL;
}

static tr_shape add_hull(tr_world *world, const tr_vec2 *points, uint32_t count, tr_fix radius) {
    tr_shapes *shapes = tr_shapes_get(world);
    if (!shapes) {
        return (tr_shape){0};
    }
    if (shapes->hulls.count > TR_MAX_SHAPES) {
        tr_refuse(world, TR_ERR_LIMIT, "this shape is past the limit of %d shapes", TR_MAX_SHAPES);
        return (tr_shape){0};
    }
    if (!TR_RESERVE(&world->allocator, shapes->hulls, shapes->hulls.count + 1)) {
        tr_out_of_memory(world);
        return (tr_shape){0};
    }
    tr_hull_make(&shapes->hulls.items[shapes->hulls.count], points, count, radius);
    shapes->hash = tr_mix(tr_mix(shapes->hash + count) + (uint64_t)radius);
    for (uint32_t i = 0; i < count; i++) {
        shapes->hash = tr_mix(tr_mix(shapes->hash + (uint64_t)points[i].x) + (uint64_t)points[i].y);
    }
    return (tr_shape){(uint16_t)shapes->hulls.count++};
}

static tr_status check_points(tr_world *world, const char *what, const tr_vec2 *points, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!tr_is_inside(points[i], TR_MAX_SHAPE_SIZE)) {
            return tr_refuse(world, TR_ERR_LIMIT, "point %" PRIu32 " of the %s is more than %d units from its origin",
                             i, what, TR_MAX_SHAPE_SIZE);
        }
        for (uint32_t k = 0; k < i; k++) {
            if (tr_vec2_length(tr_minus(points[i], points[k])) < TR_MIN_SIZE) {
                return tr_refuse(world, TR_ERR_INVALID,
                                 "the %s is degenerate: points %" PRIu32 " and %" PRIu32 " are less than 1/%d apart",
                                 what, k, i, TR_MIN_SIZE_INVERSE);
            }
        }
    }
    return TR_OK;
}

static tr_shape add_round(tr_world *world, const char *what, const tr_vec2 *points, uint32_t count, tr_fix radius) {
    if (radius < TR_MIN_SIZE) {
        tr_refuse(world, TR_ERR_INVALID, "the %s is degenerate: its radius is less than 1/%d", what,
                  TR_MIN_SIZE_INVERSE);
    } else if (radius > TR_MAX_SHAPE_SIZE * TR_FIX_ONE) {
        tr_refuse(world, TR_ERR_LIMIT, "the radius of the %s is more than %d units", what, TR_MAX_SHAPE_SIZE);
    } else if (!check_points(world, what, points, count)) {
        return add_hull(world, points, count, radius);
    }
    return (tr_shape){0};
}

tr_shape tr_add_circle(tr_world *world, tr_vec2 centre, tr_fix radius) {
    return tr_require_unstarted(world, "tr_add_circle") ? (tr_shape){0}
                                                        : add_round(world, "circle", &centre, 1, radius);
}

tr_shape tr_add_capsule(tr_world *world, tr_vec2 a, tr_vec2 b, tr_fix radius) {
    return tr_require_unstarted(world, "tr_add_capsule") ? (tr_shape){0}
                                                         : add_round(world, "capsule", (tr_vec2[]){a, b}, 2, radius);
}

tr_shape tr_add_box(tr_world *world, tr_vec2 half_size) {
    if (tr_require_unstarted(world, "tr_add_box")) {
        return (tr_shape){0};
    }
    const tr_fix x = half_size.x;
    const tr_fix y = half_size.y;
    if (TR_MIN(x, y) < TR_MIN_SIZE / 2) {
        tr_refuse(world, TR_ERR_INVALID, "the box is degenerate: a side is less than 1/%d", TR_MIN_SIZE_INVERSE);
    } else if (!tr_is_inside(half_size, TR_MAX_SHAPE_SIZE)) {
        tr_refuse(world, TR_ERR_LIMIT, "the half size of the box is more than %d units", TR_MAX_SHAPE_SIZE);
    } else {
        return add_hull(world, (tr_vec2[]){{-x, -y}, {x, -y}, {x, y}, {-x, y}}, 4, 0);
    }
    return (tr_shape){0};
}

static tr_vec2 side_from(const tr_vec2 *points, uint32_t count, uint32_t i) {
    return tr_vec2_normalize(tr_minus(points[(i + 1) % count], points[i]));
}

/* `winding` is 1 if the points go round counter-clockwise, and otherwise -1. */
static tr_status check_convex(tr_world *world, const tr_vec2 *points, uint32_t count, tr_fix winding) {
    for (uint32_t i = 0; i < count; i++) {
        const tr_fix turn =
            winding * tr_cross(side_from(points, count, (i + count - 1) % count), side_from(points, count, i));
        if (turn < MIN_TURN) {
            return tr_refuse(world, TR_ERR_INVALID,
                             turn > -MIN_TURN
                                 ? "the polygon is degenerate: point %" PRIu32 " is in line with its neighbours"
                                 : "the polygon is concave at point %" PRIu32 "; split it into convex ones",
                             i);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const tr_vec2 side = side_from(points, count, i);
        tr_fix width = 0;
        for (uint32_t k = 0; k < count; k++) {
            const tr_fix inside = winding * tr_cross(side, tr_minus(points[k], points[i]));
            if (inside < -TR_TOLERANCE) {
                return tr_refuse(world, TR_ERR_INVALID, "the polygon crosses itself; list its points in order");
            }
            width = TR_MAX(width, inside);
        }
        if (width < TR_MIN_SIZE) {
            return tr_refuse(world, TR_ERR_INVALID, "the polygon is degenerate: it is less than 1/%d wide",
                             TR_MIN_SIZE_INVERSE);
        }
    }
    return TR_OK;
}

tr_shape tr_add_polygon(tr_world *world, const tr_vec2 *points, uint32_t count) {
    if (tr_require_unstarted(world, "tr_add_polygon")) {
        return (tr_shape){0};
    }
    if (count < 3 || count > TR_MAX_POLYGON_POINTS) {
        tr_refuse(world, count < 3 ? TR_ERR_INVALID : TR_ERR_LIMIT, "a polygon has 3 to %d points, not %" PRIu32,
                  TR_MAX_POLYGON_POINTS, count);
        return (tr_shape){0};
    }
    if (check_points(world, "polygon", points, count)) {
        return (tr_shape){0};
    }
    tr_fix area = 0;
    for (uint32_t i = 2; i < count; i++) {
        area += tr_cross(tr_minus(points[i - 1], points[0]), tr_minus(points[i], points[0]));
    }
    tr_vec2 ordered[TR_MAX_POLYGON_POINTS];
    for (uint32_t i = 0; i < count; i++) {
        ordered[i] = points[area < 0 ? count - 1 - i : i];
    }
    return check_convex(world, points, count, area < 0 ? -1 : 1) ? (tr_shape){0} : add_hull(world, ordered, count, 0);
}
