/* A world's shapes and tile maps. They are fixed before the first step, so any thread may read them. */
#ifndef TR_SHAPES_H
#define TR_SHAPES_H

#include "hull.h"
#include "sim/src/store/extension.h"

typedef struct tr_shapes {
    tr_extension extension;
    TR_LIST(tr_hull) hulls;                      /* by number; the first is a point */
    struct tr_tile_map *maps[TR_MAX_SPACES + 1]; /* by spatial index; each is one block */
    uint64_t hash;                               /* of the shapes */
} tr_shapes;

/* Adds them on first use. NULL, with the world's error set, if memory runs out. */
tr_shapes *tr_shapes_get(tr_world *world);
/* NULL if the world has none. */
const tr_shapes *tr_shapes_find(const tr_world *world);

/* A node's value may come from a file or a packet, where nothing could refuse it. So these two accept anything. */
static inline const tr_hull *tr_hull_of(const tr_shapes *shapes, uint32_t number) {
    return &shapes->hulls.items[number < shapes->hulls.count ? number : 0];
}

static inline tr_fix tr_radius_of(const tr_collider *collider) {
    return tr_fix_clamp(collider->radius, 0, TR_MAX_SHAPE_SIZE * TR_FIX_ONE);
}

#endif
