/* Walking down the tree without recursion. */
#ifndef TR_SUBTREE_H
#define TR_SUBTREE_H

#include "guard.h"

/* What hangs by `link` on the node in `slot`: a component's row, the first child's slot, or TR_NONE.
 *
 * During a selective rollback, a type that was left ahead has the links of a later time. If the parent's type is
 * influenced, those links cannot have changed in between, so they are valid. Otherwise the parent's slot may belong to
 * another node at that later time. The first run found nothing attached then, or the type would have been rewound. */
static inline uint32_t tr_first_attached(const tr_world *world, const tr_link *link, uint32_t slot) {
    const uint32_t first = tr_link_get(link, slot);
    if (first != TR_NONE && tr_typeset_has(&world->store.ahead, link->type) &&
        !tr_typeset_has(&world->store.influenced, link->parent_type)) {
        return TR_NONE;
    }
    return first;
}

/* Pushes `root` and all beneath it onto world->store.walk, level by level, checking that each may be written. On
 * failure it pushes nothing. */
tr_status tr_push_subtree(tr_world *world, tr_node root);
/* The same, and saves their rows, so that their records can be changed. */
tr_status tr_push_saved_subtree(tr_world *world, tr_node root);

#endif
