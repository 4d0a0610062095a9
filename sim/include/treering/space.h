/* Spatial indexes find nodes by where they are, in two or three dimensions:
 *
 *     tr_space enemies = tr_add_space(world, &(tr_space_desc){"enemies", POSITION, .position = "at", .on = ENEMY});
 *     ...
 *     tr_hit hits[16];
 *     uint32_t count = tr_space_radius2(world, enemies, at, TR_FIX(1), TR_ALL_LAYERS, hits, 16);
 *
 * A system lists the indexes that it queries in tr_system_desc.spaces. In a system, and in its hooks and subscribers, a
 * query answers as of the system's start. Between steps it answers as of now.
 *
 * Each query has a form for a 2D index and one for a 3D index. It considers the members that share a bit with `layers`,
 * writes the first `capacity` results in its order to `hits`, and returns how many it wrote. So there may be more if it
 * returns `capacity`. A shape includes its edge, and the tests are exact at any coordinates. A query that fails returns
 * 0, and tr_world_error says why. A negative radius or distance, an inverted box or a zero direction is TR_ERR_INVALID.
 */
#ifndef TREERING_SPACE_H
#define TREERING_SPACE_H

#include <treering/vector.h>
#include <treering/world.h>

TR_BEGIN_C

#define TR_ALL_LAYERS UINT32_MAX

/* Describes a spatial index. Fields are named by path, such as "at" or "body.centre". */
typedef struct tr_space_desc {
    const char *name;     /* unique among indexes */
    tr_type type;         /* a simulated type, whose nodes are the members */
    tr_type on;           /* only the nodes whose parent is of this type; default all */
    const char *position; /* a tr_vec2 field for a 2D index, or a tr_vec3 field for a 3D one */

    /* Members are points, unless one of these four makes them circles (spheres in 3D) or axis-aligned boxes, centred on
     * their positions. A negative size in a node's value counts as 0. */
    const char *radius_field;    /* a tr_fix field */
    const char *half_size_field; /* a field of the same kind as the position */
    tr_fix radius;               /* one radius for all members */
    tr_vec3 half_size;           /* one box for all members; z stays 0 in 2D */

    const char *layers_field; /* a uint8_t, uint16_t or uint32_t field with a bit for each layer; default all layers */
    tr_fix cell_size;         /* a hint for speed that never changes a result; by default it follows the members */
    uint64_t reserved[6];
} tr_space_desc;

/* One member that a query found. */
typedef struct tr_hit {
    tr_id node;   /* of the index's type; an ordinary system may have disposed it since it began */
    tr_id parent; /* the entity, if the node is a component */
    union {
        tr_vec2 at;  /* the position, in 2D */
        tr_vec3 at3; /* and in 3D */
    };
    tr_fix distance; /* to the shape, rounded down; 0 from inside it, and in box and radius queries */
    /* The node's value, under the pointer rule in node.h. Unlike the members above, it shows what an ordinary system
     * has written since it began. */
    const void *value;
} tr_hit;

/* Adds a spatial index, and returns its handle, or null on failure. Call this before the first step, and before adding
 * the systems that list it. An index is derived from the nodes, so it is in no checksum or snapshot. */
TR_API tr_space tr_add_space(tr_world *world, const tr_space_desc *desc);

/* Finds the members that touch the box from `low` to `high`, in order of node id. */
TR_API uint32_t tr_space_box2(tr_world *world, tr_space space, tr_vec2 low, tr_vec2 high, uint32_t layers, tr_hit *hits,
                              uint32_t capacity);
TR_API uint32_t tr_space_box3(tr_world *world, tr_space space, tr_vec3 low, tr_vec3 high, uint32_t layers, tr_hit *hits,
                              uint32_t capacity);

/* Finds the members that come within `radius` of `centre`, in order of node id. */
TR_API uint32_t tr_space_radius2(tr_world *world, tr_space space, tr_vec2 centre, tr_fix radius, uint32_t layers,
                                 tr_hit *hits, uint32_t capacity);
TR_API uint32_t tr_space_radius3(tr_world *world, tr_space space, tr_vec3 centre, tr_fix radius, uint32_t layers,
                                 tr_hit *hits, uint32_t capacity);

/* Finds the `capacity` nearest members within `max_distance` of `centre`, in order of distance and then node id. */
TR_API uint32_t tr_space_nearest2(tr_world *world, tr_space space, tr_vec2 centre, tr_fix max_distance, uint32_t layers,
                                  tr_hit *hits, uint32_t capacity);
TR_API uint32_t tr_space_nearest3(tr_world *world, tr_space space, tr_vec3 centre, tr_fix max_distance, uint32_t layers,
                                  tr_hit *hits, uint32_t capacity);

/* Finds the members that a ray meets within `max_distance` of `origin`, in order of distance along the ray and then
 * node id. `direction` may have any length but 0. */
TR_API uint32_t tr_space_ray2(tr_world *world, tr_space space, tr_vec2 origin, tr_vec2 direction, tr_fix max_distance,
                              uint32_t layers, tr_hit *hits, uint32_t capacity);
TR_API uint32_t tr_space_ray3(tr_world *world, tr_space space, tr_vec3 origin, tr_vec3 direction, tr_fix max_distance,
                              uint32_t layers, tr_hit *hits, uint32_t capacity);

TR_END_C
#endif
