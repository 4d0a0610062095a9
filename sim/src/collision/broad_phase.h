/* Finds the tiles and colliders that a probe may meet, and hands each to a visitor as an obstacle. */
#ifndef TR_BROAD_PHASE_H
#define TR_BROAD_PHASE_H

#include "shapes.h"
#include "tile_map.h"

typedef struct tr_obstacle {
    tr_placed_hull placed; /* relative to the probe */
    tr_id node, parent;    /* null for a tile */
    tr_cell cell;
    uint32_t tile;
    uint32_t layers;
    bool one_way;
    const tr_collider *value; /* NULL for a tile */
} tr_obstacle;

typedef struct tr_collision_query tr_collision_query;

/* Obstacles come in an order that depends on the index's cell size. No result may show that order. */
typedef void tr_obstacle_fn(tr_collision_query *query, const tr_obstacle *obstacle);

struct tr_collision_query {
    tr_world *world;
    const struct tr_space_index *index;
    const tr_shapes *shapes;
    const tr_tile_map *map; /* or NULL */
    uint32_t space;
    tr_filter filter; /* with its default mask filled in */
    tr_vec2 at;
    tr_probe_shape probe;
    tr_vec2 direction; /* of length 1 */
    tr_fix length;     /* how far the probe goes; a visitor may shorten it */
};

/* Makes the index of a type of colliders take its members from their shapes. */
void tr_index_colliders(tr_world *world, tr_space space, const tr_shapes *shapes);
/* The number of the type whose nodes are an index's colliders. 0, with the world's error set, for any other index. */
uint32_t tr_collider_type(tr_world *world, tr_space space);
/* The shapes of the world's colliders, or NULL. A scratch world that re-runs ticks has them only through its indexes.
 */
const tr_shapes *tr_indexed_shapes(const tr_world *world);
/* Refuses a query's shape that is not valid, or out of range. */
tr_status tr_check_probe(tr_world *world, const tr_shapes *shapes, const tr_collider *shape);

/* Starts a query that does not move. False if it is refused. `filter` may be NULL. */
bool tr_collision_open(tr_collision_query *query, tr_world *world, tr_space space, const tr_collider *shape,
                       const tr_filter *filter);
/* Sets the direction and the length. */
void tr_collision_aim(tr_collision_query *query, tr_vec2 by);
/* Visits at least all that the probe touches on its way, and logs that read for reuse. False if a past refused. */
bool tr_visit_obstacles(tr_collision_query *query, tr_obstacle_fn *visit);

/* Returns whether a query with one collider's shape would find the other, whatever their values. */
bool tr_colliders_overlap(const tr_shapes *shapes, const tr_collider *shape, const tr_collider *other,
                          tr_separation *found);

#endif
