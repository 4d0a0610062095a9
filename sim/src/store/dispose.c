#include "attach.h"
#include "call.h"
#include "derive_id.h"
#include "hook.h"
#include "subtree.h"

TR_NOINLINE static bool reserve_removal(tr_world *world, tr_arena *arena) {
    tr_request_compaction(world, arena);
    return tr_journal_open(world, arena) && tr_delta_reserve_values(arena, 1) && tr_delta_reserve_records(arena, 1) &&
           TR_RESERVE(arena->allocator, arena->dead, arena->removing) &&
           (!arena->has_children || tr_delta_reserve_splices(arena, 0));
}

/* Saves a row and keeps room for all that its removal will add to the journal, so that nothing can fail once
 * the first node has gone. */
static inline bool prepare_removal(tr_world *world, tr_node node) {
    tr_arena *arena = node.arena;
    const tr_delta *delta = arena->open;
    const uint32_t removing = ++arena->removing;
    const bool ready = removing > 1 && delta && !arena->has_children && removing <= arena->dead.capacity &&
                       delta->records.count + removing < delta->records.capacity && tr_delta_has_room(arena, 1);
    if (!TR_LIKELY(ready) && !reserve_removal(world, arena)) {
        return false;
    }
    if (arena->dead.count > 0 && arena->dead.items[arena->dead.count - 1] + 1 == node.row) {
        tr_arena_prefetch_onward(arena, node.row);
    }
    tr_delta_add_row(arena, node.row);
    return true;
}

static TR_INLINE void remove_node(tr_node node) {
    tr_node_meta(node)->flags |= TR_IS_DISPOSED;
    node.arena->dead.items[node.arena->dead.count++] = node.row;
    tr_detach(node);
}

static void run_destroy_hook(tr_world *world, tr_node node) {
    const tr_type_info *info = node.arena->info;
    tr_node_meta(node)->flags |= TR_DESTROY_RAN;
    const tr_caller_frame outer = tr_hook_enter(world, info, node.arena->ids[node.row]);
    info->destroy(world, world->run.cause, tr_arena_value(node.arena, node.row), info->user);
    tr_hook_leave(world, outer);
}

/* A hook may dispose an ancestor, which finishes the rest of this subtree first. So each stage checks whether it
 * has been done. */
static inline void finish(tr_world *world, tr_node node) {
    if (node.arena->info->destroy && !(tr_node_meta(node)->flags & (TR_DESTROY_RAN | TR_IS_EXTERNAL))) {
        run_destroy_hook(world, node);
    }
    if (!(tr_node_meta(node)->flags & TR_IS_DISPOSED)) {
        remove_node(node);
    }
}

TR_NOINLINE static void finish_with_hooks(tr_world *world, uint32_t base, uint32_t end) {
    for (uint32_t at = base; at < end; at++) {
        tr_node_meta(world->store.walk.items[at])->flags |= TR_IS_DISPOSING;
    }
    for (uint32_t at = end; at-- > base;) {
        finish(world, world->store.walk.items[at]);
    }
}

static tr_status dispose_walk(tr_world *world, uint32_t base, tr_edit *edit) {
    /* Only a hook can reallocate the walk stack, so these pointers are valid until one runs. */
    const tr_node *first = world->store.walk.items + base;
    const tr_node *end = world->store.walk.items + world->store.walk.count;
    const tr_type_info *hooked = NULL;
    for (const tr_node *node = end; node > first && !hooked; node--) {
        hooked = node[-1].arena->info->destroy ? node[-1].arena->info : NULL;
    }
    if (hooked && tr_edit_begin_hooked(world, edit, hooked)) {
        return world->run.error.status;
    }
    for (const tr_node *node = first; node < end; node++) {
        if (!prepare_removal(world, *node)) {
            return tr_out_of_memory(world);
        }
    }
    tr_forget_newborn(world, *first);
    if (hooked) {
        finish_with_hooks(world, base, world->store.walk.count);
        return TR_OK;
    }
    while (end > first) {
        remove_node(*--end);
    }
    return TR_OK;
}

static tr_status queue_disposal(tr_world *world, tr_id node) {
    if (!tr_same(node, world->run.call->entity)) {
        return tr_refuse_deferred(world, "disposes of another", tr_id_type(node));
    }
    return tr_call_queue(world->run.call, (tr_request){.kind = TR_REQUEST_DISPOSE}, NULL, 0) ? TR_OK
                                                                                             : tr_out_of_memory(world);
}

tr_status tr_dispose(tr_world *world, tr_id node) {
    if (world->run.call) {
        return queue_disposal(world, node);
    }
    const tr_node root = tr_find(world, node, TR_MAY_WRITE);
    if (!root.arena) {
        return world->run.error.status;
    }
    if (tr_node_meta(root)->flags & TR_IS_DISPOSING) {
        return tr_miss(world, TR_ERR_GONE, node, 0);
    }
    /* Nodes are often disposed in the order that a query gave them. */
    tr_arena_prefetch_id(root.arena, root.arena->ids[TR_MIN(root.row + 1, root.arena->count - 1)]);
    const uint32_t base = world->store.walk.count;
    if (!tr_may(world, tr_id_type(root.arena->parents[root.row]), TR_MAY_READ) || tr_push_subtree(world, root)) {
        return world->run.error.status;
    }
    tr_edit edit = {0};
    const tr_status status = dispose_walk(world, base, &edit);
    world->store.walk.count = base;
    const tr_status ending = tr_edit_end(world, &edit);
    return status ? status : ending;
}
