/* Collision in two dimensions: shapes, overlaps and casts, among colliders and a tile map.
 *
 *     tr_shape crate = tr_add_box(world, (tr_vec2){TR_FIX(0.5), TR_FIX(0.5)});
 *     tr_space solids = tr_add_collision(world, &(tr_collision_desc){"Collider", COLLIDER});
 *     ...
 *     tr_add_component(world, node, COLLIDER, &(tr_collider){.at = place, .shape = crate});
 *     ...
 *     tr_contact wall;
 *     if (tr_cast_ray(world, solids, eye, towards, NULL, &wall, 1)) ...
 *
 * These are spatial queries, under the rules in space.h. A system lists the index in tr_system_desc.spaces, and sees
 * the colliders as they were when it began. A query writes the first `capacity` contacts in its order, and returns how
 * many it wrote. One that fails returns 0, and tr_world_error says why. A shape includes its edge. */
#ifndef TREERING_COLLISION_H
#define TREERING_COLLISION_H

#include <treering/space.h>

TR_BEGIN_C

/* The range in which results hold, in whole units. An argument beyond it is refused with TR_ERR_LIMIT. */
enum {
    TR_MAX_COORDINATE = 1000000000, /* of a query, a character or a tile map, either way along each axis */
    TR_MAX_SHAPE_SIZE = 4096,       /* a radius, a tile's side, and each coordinate of a shape's points */
    TR_MAX_CAST = 32768,            /* a cast or a move, along each axis */
    TR_MIN_SIZE_INVERSE = 256,      /* no side, width or radius of a shape is less than one over this */
    TR_MAX_POLYGON_POINTS = 8,
    TR_MAX_SHAPES = 65535,
    TR_MAX_TILES = 1 << 26 /* cells in a tile map */
};

/* Identifies a shape, by a number from 1 in the order that shapes were added. Zero is null, and stands for a point. */
typedef struct tr_shape {
    uint16_t number;
} tr_shape;

/* Each of these four adds a shape, and returns its handle, or null on failure. Points are relative to the position of
 * the collider that has the shape. Shapes are read-only assets: add them before the first step. */

/* Adds a circle. */
TR_API tr_shape tr_add_circle(tr_world *world, tr_vec2 centre, tr_fix radius);

/* Adds a capsule: all within `radius` of the line from `a` to `b`. */
TR_API tr_shape tr_add_capsule(tr_world *world, tr_vec2 a, tr_vec2 b, tr_fix radius);

/* Adds a rectangle that is centred on its collider's position. */
TR_API tr_shape tr_add_box(tr_world *world, tr_vec2 half_size);

/* Adds a convex polygon, whose points go round in either direction. A concave or degenerate one is TR_ERR_INVALID. */
TR_API tr_shape tr_add_polygon(tr_world *world, const tr_vec2 *points, uint32_t count);

/* A shape at a place. It is the value of the type that tr_add_collision registers, and also an argument of queries,
 * which use only `at`, `angle`, `shape` and `radius`. */
typedef struct tr_collider {
    tr_vec2 at;
    tr_fix angle;   /* in radians, counter-clockwise about `at` */
    tr_fix radius;  /* rounds the shape outwards; with the null shape, it makes a circle */
    tr_vec2 motion; /* for a moving platform: what has been added to `at` in this tick */
    tr_shape shape;
    bool one_way;    /* stops only a character that comes from above (mover.h) */
    bool disabled;   /* nothing finds it, and it senses nothing */
    uint32_t layers; /* a bit for each layer that it is in; default 1 */
    uint32_t senses; /* makes it a sensor (sensor.h) of these layers, which stops nothing */
    uint32_t tag;    /* for the game's own use */
} tr_collider;

/* Describes a set of colliders. */
typedef struct tr_collision_desc {
    const char *name; /* of the type, and of its spatial index */
    tr_type handle;   /* as in tr_type_desc */
    tr_fix cell_size; /* as in tr_space_desc */
    uint64_t reserved[6];
} tr_collision_desc;

/* Registers a simulated type whose value is a tr_collider, and adds a spatial index over it. Returns the index, or null
 * on failure. Call this before the first step, and before adding the systems that list the index. */
TR_API tr_space tr_add_collision(tr_world *world, const tr_collision_desc *desc);

/* Describes one kind of tile. */
typedef struct tr_tile {
    tr_shape shape;  /* placed at the centre of its cell, which it must not leave; default the whole cell */
    bool one_way;    /* as in tr_collider */
    uint32_t layers; /* default 1 */
} tr_tile;

/* Describes a grid of square cells. The cell in column c and row r has its lowest x and y at origin + (c, r) * size. */
typedef struct tr_tile_map_desc {
    const uint8_t *cells; /* row by row, from row 0: 0 is empty, and n is kinds[n - 1] */
    uint32_t columns, rows;
    const tr_tile *kinds; /* default one kind, which fills its cell */
    uint32_t kind_count;
    tr_vec2 origin;
    tr_fix size; /* default 1 */
    uint64_t reserved[4];
} tr_tile_map_desc;

/* Gives an index from tr_add_collision a tile map, in place of any earlier one. The map is copied. It is a read-only
 * asset, so it is in no checksum or snapshot. Call this before the first step. */
TR_API tr_status tr_set_tile_map(tr_world *world, tr_space space, const tr_tile_map_desc *desc);

/* Chooses what a query finds. A query takes NULL for the defaults. */
typedef struct tr_filter {
    tr_id ignore;  /* skips this collider, or all the colliders of this parent */
    uint32_t mask; /* finds what shares a layer with this; default all layers */
    bool sensors;  /* finds sensors too */
    /* For lag compensation: finds the colliders as this past of their type (recall.h) kept them, `ticks_ago`. */
    tr_type past;
    tr_fix ticks_ago;
    uint64_t reserved[2];
} tr_filter;

/* A collider or a tile that a query found. */
typedef struct tr_contact {
    tr_id node;      /* the collider; null for a tile */
    tr_id parent;    /* the entity, if the collider is a component */
    tr_vec2 point;   /* on the surface of what was found */
    tr_vec2 normal;  /* of length 1, out of that surface and towards the query's shape */
    tr_fix depth;    /* how far along `normal` the query's shape must move to overlap no more; 0 if it only touches */
    tr_fix distance; /* how far a cast went */
    tr_vec2 at;      /* where the query's shape then is */
    uint32_t layers;
    uint32_t tile; /* the value of a tile's cell; 0 for a collider */
    uint32_t column, row;
} tr_contact;

/* Finds what a shape overlaps or touches: first the tiles by row and column, then the colliders by node id. */
TR_API uint32_t tr_overlap(tr_world *world, tr_space space, const tr_collider *shape, const tr_filter *filter,
                           tr_contact *contacts, uint32_t capacity);

/* Finds what a shape meets as it moves by `by` without turning, in order of distance, and then as tr_overlap does. What
 * it overlaps from the start is met at distance 0, with a depth. What it only touches there is met if it moves inwards.
 */
TR_API uint32_t tr_cast_shape(tr_world *world, tr_space space, const tr_collider *shape, tr_vec2 by,
                              const tr_filter *filter, tr_contact *contacts, uint32_t capacity);

/* Casts a point from `from` to `from + by`, as tr_cast_shape does. */
TR_API uint32_t tr_cast_ray(tr_world *world, tr_space space, tr_vec2 from, tr_vec2 by, const tr_filter *filter,
                            tr_contact *contacts, uint32_t capacity);

/* Returns whether `shape` overlaps or touches `other`, whatever their layers. If so, fills in the geometry of
 * `contact`, which may be NULL. It reads no node, so a system need not list an index for it. */
TR_API bool tr_overlap_pair(tr_world *world, const tr_collider *shape, const tr_collider *other, tr_contact *contact);

TR_END_C
#endif
