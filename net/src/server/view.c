/* The subtrees that a game, or a view by distance, picks for a seat. */
#include "replicator.h"

#include "sim/src/store/find.h"

void tr_view_add(tr_view *view, tr_id node, uint32_t priority) {
    tr_arena *arena = tr_arena_of(view->world, node);
    if (!TR_RESERVE(tr_world_allocator(view->world), view->picks, view->picks.count + 1)) {
        view->status = TR_ERR_NO_MEMORY;
    } else if (arena) {
        tr_index_prefetch(tr_arena_id_index(arena, node), node.bits);
        view->picks.items[view->picks.count++] = (tr_pick){node, TR_MAX(priority, 1)};
    }
}
