/* Deriving a new node's id from why it is born. The result is part of the file format. */
#ifndef TR_BIRTH_H
#define TR_BIRTH_H

#include "find.h"

/* Whether the node was created in the run that is in progress, and has not moved. */
bool tr_is_newborn(const tr_world *world, tr_node node);

/* Sets the id of the record for `desc`, and marks it if it is implied. False if memory runs out. */
bool tr_derive_id(tr_world *world, const tr_node_desc *desc, tr_node parent, tr_record *record);

/* Call before a node leaves its parent. A component added in its place must not get the same id. */
static inline void tr_birth_forget(tr_world *world, tr_node node) {
    if (tr_node_meta(node)->flags & TR_IS_COMPONENT && tr_is_newborn(world, node)) {
        world->sequence->newborn_from = world->sequence->ordinal;
    }
}

#endif
