/* Box, radius and nearest queries. Each finds the members within some reach of a box: a box query has no reach, and the
 * box of the others is a point. */
#include "query.h"

#include "distance.h"
#include "search.h"

typedef struct query {
    tr_search search;
    tr_bounds core;
    tr_fix reach;
    tr_bounds area; /* the core, grown by the reach */
    bool by_distance;
} query;

static TR_INLINE void set_reach(query *q, uint32_t dimensions, tr_fix reach) {
    q->reach = reach;
    q->area = tr_bounds_grown(&q->core, dimensions, (tr_fix[3]){reach, reach, reach});
}

/* Once the buffer is full of nearer members, a further one needs no square root. Distances are rounded down, so one
 * that ties with the last hit may lie up to a unit beyond it. */
static TR_INLINE tr_fix useful_reach(const query *q) {
    const tr_fix horizon = tr_search_horizon(&q->search);
    return horizon < q->reach ? horizon + 1 : q->reach;
}

static bool take_shapes(void *user, const tr_member *const *members, uint32_t count) {
    query *q = user;
    const tr_member_format *format = &q->search.index->format;
    for (uint32_t i = 0; i < count; i++) {
        tr_fix distance = 0;
        if (tr_search_wants(&q->search, members[i]) &&
            tr_member_is_near(format, members[i], q->core.low, q->core.high,
                              q->by_distance ? useful_reach(q) : q->reach, q->by_distance ? &distance : NULL)) {
            tr_search_add(&q->search, format->info.dimensions, members[i], distance);
        }
    }
    return true;
}

static bool search_shapes(void *user, const tr_grid *grid) {
    query *q = user;
    const tr_member_format *format = &q->search.index->format;
    const tr_bounds positions = tr_bounds_grown(&q->area, format->info.dimensions, grid->extent);
    return tr_grid_scan_any(grid, format, &positions, take_shapes, q);
}

/* Searches ever further, so that the cost follows the distance of the hits and not the maximum distance. Returns
 * whether that decided the result. If not, the query is as it was. */
static bool search_outwards(query *q, const tr_space_version *base) {
    const uint32_t dimensions = q->search.index->format.info.dimensions;
    const tr_fix max_distance = q->reach;
    for (tr_fix reach = INT64_C(1) << base->shift; reach < max_distance / 2; reach *= 2) {
        set_reach(q, dimensions, reach);
        tr_search_grids(&q->search, search_shapes, q);
        if (tr_search_horizon(&q->search) < reach) {
            return true;
        }
        q->search.count = 0;
        q->search.is_heap = false;
        if (tr_grid_is_covered(&base->grids[0], dimensions, &q->area)) {
            break;
        }
    }
    set_reach(q, dimensions, max_distance);
    return false;
}

uint32_t tr_find_around(tr_world *world, tr_space space, uint32_t dimensions, tr_vec3 centre, tr_fix reach,
                        bool by_distance, uint32_t layers, tr_hit *hits, uint32_t capacity) {
    const tr_space_index *index = tr_search_open(world, space, dimensions);
    if (!index) {
        return 0;
    }
    if (reach < 0) {
        return tr_search_refuse(world, index, by_distance ? "a negative maximum distance" : "a negative radius");
    }
    query q;
    q.core = (tr_bounds){{centre.x, centre.y, centre.z}, {centre.x, centre.y, centre.z}};
    q.by_distance = by_distance;
    set_reach(&q, dimensions, reach);
    q.search = tr_search_begin(world, space, index, &q.area, layers, hits, capacity);
    if (capacity == 0) {
        return 0;
    }
    const tr_space_version *base = tr_version_base(index->current);
    if (!by_distance || base->member_count <= TR_FEW_MEMBERS || !search_outwards(&q, base)) {
        tr_search_grids(&q.search, search_shapes, &q);
    }
    return tr_search_end(&q.search);
}

uint32_t tr_space_radius3(tr_world *world, tr_space space, tr_vec3 centre, tr_fix radius, uint32_t layers, tr_hit *hits,
                          uint32_t capacity) {
    return tr_find_around(world, space, 3, centre, radius, false, layers, hits, capacity);
}

uint32_t tr_space_nearest3(tr_world *world, tr_space space, tr_vec3 centre, tr_fix max_distance, uint32_t layers,
                           tr_hit *hits, uint32_t capacity) {
    return tr_find_around(world, space, 3, centre, max_distance, true, layers, hits, capacity);
}

static uint32_t find_in_box(tr_world *world, tr_space space, uint32_t dimensions, const tr_bounds *box, uint32_t layers,
                            tr_hit *hits, uint32_t capacity) {
    const tr_space_index *index = tr_search_open(world, space, dimensions);
    if (!index) {
        return 0;
    }
    if (box->low[0] > box->high[0] || box->low[1] > box->high[1] || box->low[2] > box->high[2]) {
        return tr_search_refuse(world, index, "an inverted box: `low` is above `high`");
    }
    query q = {tr_search_begin(world, space, index, box, layers, hits, capacity), *box, 0, *box, false};
    if (capacity > 0) {
        tr_search_grids(&q.search, search_shapes, &q);
    }
    return tr_search_end(&q.search);
}

uint32_t tr_space_box2(tr_world *world, tr_space space, tr_vec2 low, tr_vec2 high, uint32_t layers, tr_hit *hits,
                       uint32_t capacity) {
    return find_in_box(world, space, 2, &(tr_bounds){{low.x, low.y, 0}, {high.x, high.y, 0}}, layers, hits, capacity);
}

uint32_t tr_space_box3(tr_world *world, tr_space space, tr_vec3 low, tr_vec3 high, uint32_t layers, tr_hit *hits,
                       uint32_t capacity) {
    const tr_bounds box = {{low.x, low.y, low.z}, {high.x, high.y, high.z}};
    return find_in_box(world, space, 3, &box, layers, hits, capacity);
}

typedef struct visitor {
    tr_search search;
    const tr_bounds *box;
    tr_space_visit_fn *visit;
    void *user;
} visitor;

static bool visit_members(void *user, const tr_member *const *members, uint32_t count) {
    const visitor *v = user;
    uint32_t rows[TR_BATCH];
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows[found] = members[i]->row;
        found += !tr_search_is_stale(&v->search, members[i]);
    }
    return v->visit(rows, found, v->user);
}

static bool visit_grid(void *user, const tr_grid *grid) {
    visitor *v = user;
    return tr_grid_scan_any(grid, &v->search.index->format, v->box, visit_members, v);
}

bool tr_space_visit(const tr_world *world, uint32_t space, const tr_bounds *box, tr_space_visit_fn *visit, void *user) {
    visitor v = {{.index = world->spaces->indexes[space]}, box, visit, user};
    return tr_search_grids(&v.search, visit_grid, &v);
}

typedef struct near_visitor {
    query query;
    tr_space_near_fn *visit;
    void *user;
} near_visitor;

static bool visit_near_members(void *user, const tr_member *const *members, uint32_t count) {
    const near_visitor *v = user;
    const query *q = &v->query;
    for (uint32_t i = 0; i < count; i++) {
        tr_fix distance;
        if (!tr_search_is_stale(&q->search, members[i]) &&
            tr_member_is_near(&q->search.index->format, members[i], q->core.low, q->core.high, q->reach, &distance)) {
            v->visit(members[i]->row, distance, v->user);
        }
    }
    return true;
}

static bool visit_near_in_grid(void *user, const tr_grid *grid) {
    near_visitor *v = user;
    const tr_member_format *format = &v->query.search.index->format;
    const tr_bounds positions = tr_bounds_grown(&v->query.area, format->info.dimensions, grid->extent);
    return tr_grid_scan_any(grid, format, &positions, visit_near_members, v);
}

void tr_space_visit_near(const tr_world *world, uint32_t space, const tr_fix centre[3], tr_fix reach,
                         tr_space_near_fn *visit, void *user) {
    near_visitor v = {.query.search.index = world->spaces->indexes[space], .visit = visit, .user = user};
    v.query.core = (tr_bounds){{centre[0], centre[1], centre[2]}, {centre[0], centre[1], centre[2]}};
    set_reach(&v.query, v.query.search.index->format.info.dimensions, reach);
    (void)tr_search_grids(&v.query.search, visit_near_in_grid, &v);
}
