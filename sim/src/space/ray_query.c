/* Ray queries. A grid is searched in slabs across the ray's main axis, nearest first, so that a long ray visits only
 * the cells around it, and stops once the caller's buffer is full of nearer hits. */
#include "ray.h"
#include "search.h"

enum { CELLS_PER_SLAB_SHIFT = 2, MEMBERS_PER_SLAB = 32 };

typedef struct ray_query {
    tr_search search;
    tr_ray ray;
    tr_fix max_distance;
} ray_query;

static uint64_t add_ways(uint64_t a, uint64_t b) {
    return a + TR_MIN(b, UINT64_MAX - a);
}

/* The coordinate that lies `way` from `from`. It saturates. */
static tr_fix moved(tr_fix from, uint64_t way, bool backwards) {
    const tr_fix end = backwards ? TR_FIX_MIN : TR_FIX_MAX;
    if (way >= tr_gap(from, end)) {
        return end;
    }
    const tr_fix half = (tr_fix)(way / 2);
    const tr_fix odd = (tr_fix)(way % 2);
    return backwards ? from - half - half - odd : from + half + half + odd;
}

static void set_axis(tr_bounds *box, const tr_ray *ray, uint32_t axis, uint64_t from, uint64_t to) {
    const bool backwards = ray->backwards[axis];
    box->low[axis] = moved(ray->origin[axis], backwards ? to : from, backwards);
    box->high[axis] = moved(ray->origin[axis], backwards ? from : to, backwards);
}

/* A box around the part of the ray between two ways along its main axis. */
static tr_bounds bounds_between(const tr_ray *ray, uint64_t from, uint64_t to) {
    const uint64_t fastest = ray->speed[ray->main_axis];
    tr_bounds box = {{0}, {0}};
    for (uint32_t axis = 0; axis < ray->dimensions; axis++) {
        const uint64_t speed = ray->speed[axis];
        set_axis(&box, ray, axis, tr_wide_div(tr_wide_mul(from, speed), fastest),
                 add_ways(tr_wide_div(tr_wide_mul(to, speed), fastest), speed > 0));
    }
    return box;
}

/* How far the ray goes along its main axis before it is past every hit at that distance. */
static uint64_t way_for(const tr_ray *ray, tr_fix distance) {
    return tr_wide_div(tr_wide_mul((uint64_t)distance + TR_RAY_ERROR, ray->speed[ray->main_axis]), ray->length_down) +
           1;
}

static tr_fix useful_distance(const ray_query *q) {
    const tr_fix horizon = tr_search_horizon(&q->search);
    return TR_MIN(horizon, q->max_distance);
}

static bool take_members(void *user, const tr_member *const *members, uint32_t count) {
    ray_query *q = user;
    for (uint32_t i = 0; i < count; i++) {
        tr_fix distance;
        if (tr_search_wants(&q->search, members[i]) &&
            tr_ray_meets(&q->ray, &q->search.index->format, members[i], useful_distance(q), &distance)) {
            tr_search_add(&q->search, q->ray.dimensions, members[i], distance);
        }
    }
    return true;
}

/* Slabs divide the members by their positions, so none is found twice. */
static bool search_grid(void *user, const tr_grid *grid) {
    ray_query *q = user;
    const tr_ray *ray = &q->ray;
    const uint32_t axis = ray->main_axis;
    const bool backwards = ray->backwards[axis];
    const uint64_t extent = (uint64_t)grid->extent[axis];
    const uint64_t room = tr_gap(ray->origin[axis], backwards ? TR_FIX_MIN : TR_FIX_MAX);
    const uint64_t thickness = UINT64_C(1) << TR_MIN(grid->shift + CELLS_PER_SLAB_SHIFT, 63);
    /* After this many slabs, one pass over the rest is faster. */
    uint32_t slabs_left = grid->count / MEMBERS_PER_SLAB;
    for (uint64_t from = 0;; slabs_left--) {
        const uint64_t ray_end = way_for(ray, useful_distance(q));
        const uint64_t last = TR_MIN(add_ways(ray_end, extent), room);
        if (from > last) {
            return true;
        }
        const uint64_t to = slabs_left > 0 ? TR_MIN(add_ways(from, thickness - 1), last) : last;
        const tr_bounds part = bounds_between(ray, from - TR_MIN(from, extent), TR_MIN(add_ways(to, extent), ray_end));
        tr_bounds slab = tr_bounds_grown(&part, ray->dimensions, grid->extent);
        set_axis(&slab, ray, axis, from, to);
        if (from == 0) {
            /* A member behind the origin may extend past it. */
            *(backwards ? &slab.high[axis] : &slab.low[axis]) = moved(ray->origin[axis], extent, !backwards);
        }
        tr_grid_scan_any(grid, &q->search.index->format, &slab, take_members, q);
        if (to == last) {
            return true;
        }
        from = to + 1;
    }
}

static uint32_t find_along(tr_world *world, tr_space space, uint32_t dimensions, tr_vec3 origin, tr_vec3 direction,
                           tr_fix max_distance, uint32_t layers, tr_hit *hits, uint32_t capacity) {
    const tr_space_index *index = tr_search_open(world, space, dimensions);
    if (!index) {
        return 0;
    }
    if (max_distance < 0 || !(direction.x || direction.y || direction.z)) {
        return tr_search_refuse(world, index, max_distance < 0 ? "a negative maximum distance" : "a zero direction");
    }
    const tr_ray ray = tr_ray_make(dimensions, origin, direction);
    const tr_bounds area = bounds_between(&ray, 0, way_for(&ray, max_distance));
    ray_query q = {tr_search_begin(world, space, index, &area, layers, hits, capacity), ray, max_distance};
    if (capacity > 0) {
        tr_search_grids(&q.search, search_grid, &q);
    }
    return tr_search_end(&q.search);
}

uint32_t tr_space_ray2(tr_world *world, tr_space space, tr_vec2 origin, tr_vec2 direction, tr_fix max_distance,
                       uint32_t layers, tr_hit *hits, uint32_t capacity) {
    return find_along(world, space, 2, (tr_vec3){origin.x, origin.y, 0}, (tr_vec3){direction.x, direction.y, 0},
                      max_distance, layers, hits, capacity);
}

uint32_t tr_space_ray3(tr_world *world, tr_space space, tr_vec3 origin, tr_vec3 direction, tr_fix max_distance,
                       uint32_t layers, tr_hit *hits, uint32_t capacity) {
    return find_along(world, space, 3, origin, direction, max_distance, layers, hits, capacity);
}
