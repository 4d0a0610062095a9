/* Local nodes. They cannot hang on a simulated node itself, whose slot a rewind may give to another. They hang on
 * its *anchor*: a hidden local child of the scene, whose key is that node's id. Users never see an anchor. */
#ifndef TR_LOCAL_H
#define TR_LOCAL_H

#include "find.h"

/* False if memory runs out. */
bool tr_anchors_create(tr_world *world);
/* Runs the Destroy hook of every local node, for a world that is about to go. */
void tr_locals_destroy(tr_world *world);

/* The arena is NULL if the node has no anchor. */
tr_node tr_anchor_of(const tr_world *world, tr_id node);
/* An id as users know it: for an anchor, that of its node. */
tr_id tr_public_id(const tr_world *world, tr_id id);

/* tr_find for the parent of a local node. It gives a simulated node's anchor if there is one. */
tr_node tr_find_local_holder(tr_world *world, tr_id parent);
/* The same for attaching a node: a simulated parent must be alive, and gets an anchor. */
tr_node tr_find_local_place(tr_world *world, tr_id parent);

static inline tr_node tr_find_holder(tr_world *world, const tr_arena *arena, tr_id parent) {
    return tr_is_local(arena) ? tr_find_local_holder(world, parent) : tr_find(world, parent, TR_MAY_READ);
}

static TR_INLINE tr_node tr_find_place(tr_world *world, const tr_arena *arena, tr_id parent) {
    return TR_LIKELY(!tr_is_local(arena)) ? tr_find(world, parent, TR_MAY_READ) : tr_find_local_place(world, parent);
}

/* Parks a local subtree, or brings it back. */
tr_status tr_park(tr_world *world, tr_node root, bool parked);

#endif
