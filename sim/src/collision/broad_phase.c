/* A probe's path is searched in slabs across its main axis, nearest first. So a long cast visits only the cells around
 * it, and stops as soon as its visitor has shortened it enough. */
#include "broad_phase.h"

#include "sim/src/space/search.h"

#include <treering/recall.h>

/* The words of a collider in the index. They are copies, so that a query sees the collider as the system began. */
enum { X, Y, HALF_X, HALF_Y, ANGLE, RADIUS, KIND, WORDS };
/* The bits of KIND, above the number of the shape. */
enum { ONE_WAY = 1 << 16, SENSOR = 1 << 17 };
enum { STRIDE = sizeof(tr_member) + WORDS * sizeof(tr_fix), MEMBERS_PER_SLAB = 16 };

/* Bounds are this much too large, so that rounding never rules out what the narrow phase would find. */
#define SLACK (4 * TR_TOLERANCE)

static void load_collider(const void *shapes, const uint8_t *value, tr_member *member) {
    const tr_collider *collider = (const void *)value;
    const tr_hull *hull = tr_hull_of(shapes, collider->shape.number);
    const tr_fix radius = tr_radius_of(collider);
    member->layers = collider->disabled ? 0 : TR_MAX(collider->layers, 1);
    member->words[HALF_X] = (collider->angle ? hull->reach : hull->half_size.x) + radius;
    member->words[HALF_Y] = (collider->angle ? hull->reach : hull->half_size.y) + radius;
    member->words[ANGLE] = collider->angle;
    member->words[RADIUS] = radius;
    member->words[KIND] = collider->shape.number | (collider->one_way ? ONE_WAY : 0) | (collider->senses ? SENSOR : 0);
}

void tr_index_colliders(tr_world *world, tr_space space, const tr_shapes *shapes) {
    tr_space_set_loader(world, space.number, (tr_member_loader){load_collider, shapes, WORDS - ANGLE});
}

uint32_t tr_collider_type(tr_world *world, tr_space space) {
    const tr_space_info *info = tr_space_info_of(world, space.number);
    if (!info || world->spaces->indexes[space.number]->format.loader.load != load_collider) {
        tr_refuse(world, TR_ERR_INVALID, "spatial index %d is not from tr_add_collision", space.number);
        return 0;
    }
    return info->type;
}

const tr_shapes *tr_indexed_shapes(const tr_world *world) {
    for (uint32_t space = 1; space <= tr_space_count(world); space++) {
        const tr_member_loader *loader = &world->spaces->indexes[space]->format.loader;
        if (loader->load == load_collider) {
            return loader->user;
        }
    }
    return NULL;
}

tr_status tr_check_probe(tr_world *world, const tr_shapes *shapes, const tr_collider *shape) {
    if (shape->shape.number >= shapes->hulls.count) {
        return tr_refuse(world, TR_ERR_INVALID, "shape %d has not been added", shape->shape.number);
    }
    if (shape->radius != tr_radius_of(shape)) {
        return tr_refuse(world, shape->radius < 0 ? TR_ERR_INVALID : TR_ERR_LIMIT,
                         "the radius of a query's shape is from 0 to %d units", TR_MAX_SHAPE_SIZE);
    }
    if (!tr_is_inside(shape->at, TR_MAX_COORDINATE)) {
        return tr_refuse(world, TR_ERR_LIMIT, "a query's shape has a coordinate beyond %d units", TR_MAX_COORDINATE);
    }
    return TR_OK;
}

static tr_status check_filter(tr_world *world, const tr_filter *filter, uint32_t type) {
    if ((filter->reserved[0] | filter->reserved[1]) && TR_REQUIRE_RESERVED(filter, &world->run.error)) {
        return tr_raise(world);
    }
    const tr_type_info *past = filter->past.number ? tr_require_category(world, filter->past, TR_PAST) : NULL;
    if (past && past->past.of.number != type) {
        return tr_refuse(world, TR_ERR_INVALID, "%s is not a past of %s", past->name,
                         world->registry.types[type]->name);
    }
    return filter->past.number && !past ? world->run.error.status : TR_OK;
}

bool tr_collision_open(tr_collision_query *query, tr_world *world, tr_space space, const tr_collider *shape,
                       const tr_filter *filter) {
    const uint32_t type = tr_collider_type(world, space);
    query->index = type ? tr_search_open(world, space, 2) : NULL;
    if (!query->index) {
        return false;
    }
    query->shapes = query->index->format.loader.user;
    if (tr_check_probe(world, query->shapes, shape) || (filter && check_filter(world, filter, type))) {
        return false;
    }
    query->world = world;
    query->map = query->shapes->maps[space.number];
    query->space = space.number;
    query->filter = filter ? *filter : (tr_filter){0};
    query->filter.mask = query->filter.mask ? query->filter.mask : TR_ALL_LAYERS;
    query->at = shape->at;
    tr_probe_make(&query->probe, tr_hull_of(query->shapes, shape->shape.number), shape->angle, shape->radius);
    tr_collision_aim(query, (tr_vec2){0, 0});
    return true;
}

void tr_collision_aim(tr_collision_query *query, tr_vec2 by) {
    query->direction = tr_is_zero(by) ? (tr_vec2){TR_FIX_ONE, 0} : tr_vec2_normalize(by);
    query->length = tr_is_zero(by) ? 0 : tr_vec2_length(by);
}

static TR_INLINE tr_placed_hull place(const tr_hull *hull, tr_vec2 offset, tr_fix angle, tr_fix radius,
                                      tr_hull *rotated) {
    if (angle != 0 && hull->reach > hull->radius) {
        tr_hull_rotate(rotated, hull, tr_turn_of(angle));
        hull = rotated;
    }
    return (tr_placed_hull){hull, offset, hull->radius + radius};
}

bool tr_colliders_overlap(const tr_shapes *shapes, const tr_collider *shape, const tr_collider *other,
                          tr_separation *found) {
    const tr_vec2 offset = tr_vec2_sub(other->at, shape->at);
    if (!tr_is_inside(offset, TR_MAX_CAST)) {
        return false;
    }
    tr_probe_shape probe;
    tr_hull rotated;
    tr_probe_make(&probe, tr_hull_of(shapes, shape->shape.number), shape->angle, tr_radius_of(shape));
    const tr_placed_hull placed =
        place(tr_hull_of(shapes, other->shape.number), offset, other->angle, tr_radius_of(other), &rotated);
    return tr_separate(&probe, &placed, 0, found);
}

/* A search along the probe's path. Its arrays are by axis. */
typedef struct search {
    tr_collision_query *query;
    tr_obstacle_fn *visit;
    tr_search members;
    uint32_t axis; /* along which the probe moves fastest */
    tr_fix sign;   /* of that motion */
    tr_fix speed;  /* the direction's size along that axis */
    tr_fix slope;  /* how far it moves along the other axis, for each unit along that */
    tr_fix at[2];
    tr_fix half[2]; /* the probe's half size, with the slack */
} search;

/* How far the probe goes along the main axis. */
static TR_INLINE tr_fix way_of(const search *s) {
    return tr_times(s->query->length, s->speed);
}

/* Bounds, along the other axis, what the probe covers while it is between two ways along the main axis. */
static TR_INLINE void span_between(const search *s, tr_fix from, tr_fix to, tr_fix extent, tr_fix *low, tr_fix *high) {
    const tr_fix first = tr_times(TR_MAX(from, 0), s->slope);
    const tr_fix last = tr_times(TR_MIN(to, way_of(s)), s->slope);
    const uint32_t other = 1 - s->axis;
    *low = s->at[other] + TR_MIN(first, last) - s->half[other] - extent;
    *high = s->at[other] + TR_MAX(first, last) + s->half[other] + extent;
}

/* The column or row at a distance from the map's origin, from -1 to the map's extent. */
static int64_t cell_at(const tr_tile_map *map, uint32_t axis, tr_fix distance) {
    return distance < 0 ? -1 : TR_MIN(distance / map->size, map->extent[axis]);
}

static void visit_tile(const search *s, tr_cell cell) {
    const tr_tile_map *map = s->query->map;
    const uint32_t tile = tr_cell_value(map, cell);
    if (tile && map->kinds[tile - 1].layers & s->query->filter.mask) {
        const tr_tile_kind *kind = &map->kinds[tile - 1];
        const tr_placed_hull placed = {&kind->hull, tr_minus(tr_cell_centre(map, cell), s->query->at),
                                       kind->hull.radius};
        s->visit(s->query,
                 &(tr_obstacle){placed, .cell = cell, .tile = tile, .layers = kind->layers, .one_way = kind->one_way});
    }
}

static void search_tiles(const search *s) {
    const tr_tile_map *map = s->query->map;
    const tr_fix origin[2] = {map->origin.x, map->origin.y};
    const uint32_t axis = s->axis;
    const uint32_t other = 1 - axis;
    const tr_fix start = s->at[axis] - origin[axis];
    const int64_t first = cell_at(map, axis, start - s->sign * s->half[axis]);
    for (int64_t line = s->sign > 0 ? TR_MAX(first, 0) : TR_MIN(first, map->extent[axis] - 1);
         line >= 0 && line < map->extent[axis]; line += s->sign) {
        const tr_fix from = s->sign * ((line + (s->sign < 0)) * map->size - start) - s->half[axis];
        if (from > way_of(s)) {
            return;
        }
        tr_fix low;
        tr_fix high;
        span_between(s, from, from + map->size + 2 * s->half[axis], 0, &low, &high);
        const int64_t lowest = cell_at(map, other, low - origin[other]);
        const int64_t highest = cell_at(map, other, high - origin[other]);
        for (int64_t i = TR_MAX(lowest, 0); i <= highest && i < map->extent[other]; i++) {
            visit_tile(s, axis == 0 ? (tr_cell){line, i} : (tr_cell){i, line});
        }
    }
}

/* Whether the probe's path may meet a member that is near enough for their offset to be small. */
static TR_INLINE bool may_meet(const search *s, const tr_member *member, const tr_hull *hull, tr_vec2 offset) {
    const tr_collision_query *query = s->query;
    const tr_fix reach = query->probe.reach + hull->reach + member->words[RADIUS] + SLACK;
    const tr_fix along = tr_dot(query->direction, offset);
    const tr_vec2 apart = {along - tr_fix_clamp(along, 0, query->length), tr_cross(query->direction, offset)};
    const tr_wide square = tr_wide_add(tr_wide_square(apart.x), tr_wide_square(apart.y));
    const tr_vec2 end = tr_scaled(query->direction, query->length / 2);
    return tr_wide_is_less(square, tr_wide_square(reach)) &&
           (tr_absolute(offset.x - end.x) <= tr_absolute(end.x) + s->half[0] + member->words[HALF_X]) &&
           (tr_absolute(offset.y - end.y) <= tr_absolute(end.y) + s->half[1] + member->words[HALF_Y]);
}

static TR_INLINE void visit_member(const search *s, const tr_member *member, const void *value) {
    tr_collision_query *query = s->query;
    const tr_fix kind = member->words[KIND];
    const tr_hull *hull = tr_hull_of(query->shapes, (uint16_t)kind);
    const tr_vec2 offset = {member->words[X] - query->at.x, member->words[Y] - query->at.y};
    const uint64_t ignored = query->filter.ignore.bits;
    if (may_meet(s, member, hull, offset) && member->node.bits != ignored && member->parent.bits != ignored &&
        (!(kind & SENSOR) || query->filter.sensors)) {
        tr_hull rotated;
        s->visit(query, &(tr_obstacle){place(hull, offset, member->words[ANGLE], member->words[RADIUS], &rotated),
                                       member->node, member->parent, .layers = member->layers,
                                       .one_way = kind & ONE_WAY, .value = value});
    }
}

static bool visit_members(void *user, const tr_member *const *members, uint32_t count) {
    const search *s = user;
    for (uint32_t i = 0; i < count; i++) {
        if (tr_search_wants(&s->members, members[i])) {
            visit_member(s, members[i], tr_arena_value(s->members.arena, members[i]->row));
        }
    }
    return true;
}

/* Slabs divide the members by their positions, so none is visited twice. */
static bool search_grid(void *user, const tr_grid *grid) {
    search *s = user;
    const uint32_t axis = s->axis;
    const tr_fix extent = grid->extent[axis] + s->half[axis];
    const tr_fix thickness = (INT64_C(1) << TR_MIN(grid->shift + 1, 50)) + 2 * extent;
    /* After this many slabs, one pass over the rest is faster. */
    uint32_t slabs_left = grid->count / MEMBERS_PER_SLAB;
    for (tr_fix from = -extent; from <= way_of(s) + extent; slabs_left--) {
        const tr_fix last = way_of(s) + extent;
        const tr_fix to = slabs_left > 0 ? TR_MIN(from + thickness, last) : last;
        tr_bounds slab = {{0}, {0}};
        slab.low[axis] = s->at[axis] + (s->sign > 0 ? from : -to);
        slab.high[axis] = s->at[axis] + (s->sign > 0 ? to : -from);
        span_between(s, from - extent, to + extent, grid->extent[1 - axis], &slab.low[1 - axis], &slab.high[1 - axis]);
        tr_grid_scan(grid, 2, STRIDE, &slab, visit_members, s);
        from = to + 1;
    }
    return true;
}

static void visit_recalled(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world;
    const search *s = user;
    const tr_collider *collider = value;
    tr_any_member loaded = {.member = {.node = node, .parent = parent}};
    loaded.member.words[X] = collider->at.x;
    loaded.member.words[Y] = collider->at.y;
    load_collider(s->query->shapes, value, &loaded.member);
    const tr_vec2 offset = tr_vec2_sub(collider->at, s->query->at);
    if (loaded.member.layers & s->query->filter.mask && tr_is_inside(offset, 4 * TR_MAX_CAST)) {
        visit_member(s, &loaded.member, value);
    }
}

bool tr_visit_obstacles(tr_collision_query *query, tr_obstacle_fn *visit) {
    tr_world *world = query->world;
    const tr_fix direction[2] = {query->direction.x, query->direction.y};
    const uint32_t axis = tr_absolute(direction[1]) > tr_absolute(direction[0]);
    const tr_fix speed = tr_absolute(direction[axis]);
    const tr_vec2 half = tr_plus(query->probe.half_size, (tr_vec2){SLACK, SLACK});
    search s = {query,
                visit,
                {query->index, world->store.arenas[query->index->format.info.type], .layers = query->filter.mask},
                axis,
                direction[axis] < 0 ? -1 : 1,
                speed,
                direction[1 - axis] ? tr_fix_div(direction[1 - axis], speed) : 0,
                {query->at.x, query->at.y},
                {half.x, half.y}};
    if (query->map) {
        search_tiles(&s);
    }
    if (query->filter.past.number) {
        return tr_recall(world, query->filter.past, query->filter.ticks_ago, visit_recalled, &s) == TR_OK;
    }
    tr_search_grids(&s.members, search_grid, &s);
    if (world->run.call) {
        /* Nothing beyond where the probe has stopped could change the result. */
        const tr_vec2 at = query->at;
        const tr_vec2 end = tr_plus(at, tr_scaled(query->direction, query->length));
        const tr_bounds area = {{TR_MIN(at.x, end.x) - half.x, TR_MIN(at.y, end.y) - half.y},
                                {TR_MAX(at.x, end.x) + half.x, TR_MAX(at.y, end.y) + half.y}};
        tr_call_note_area(world->run.call, query->space, &area);
    }
    return true;
}
