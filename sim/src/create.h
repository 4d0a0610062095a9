/* Creating the nodes that users cannot create themselves. */
#ifndef TR_CREATE_H
#define TR_CREATE_H

#include "world.h"

/* tr_create under a parent that has been found, without asking whether the type may be placed. */
tr_id tr_create_under(tr_world *world, const tr_node_desc *desc, tr_node parent);

/* Grows an arena that is full. */
TR_COLD tr_status tr_make_room(tr_world *world, tr_arena *arena);

#endif
