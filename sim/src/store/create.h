/* Creating the nodes that users cannot create themselves. */
#ifndef TR_CREATE_H
#define TR_CREATE_H

#include "find.h"

/* tr_create under a parent that has been found, without asking whether the type may be placed. */
tr_id tr_create_under(tr_world *world, const tr_node_desc *desc, tr_node parent);

/* Grows an arena that is full. */
TR_COLD tr_status tr_make_room(tr_world *world, tr_arena *arena);

/* Finds the parent for a local node that is being attached: a simulated parent must be alive, and gets a proxy. */
tr_node tr_find_local_place(tr_world *world, tr_id parent);

static TR_INLINE tr_node tr_find_place(tr_world *world, const tr_arena *arena, tr_id parent) {
    return TR_LIKELY(!tr_is_local(arena)) ? tr_find(world, parent, TR_MAY_READ) : tr_find_local_place(world, parent);
}

#endif
