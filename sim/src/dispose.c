#include "attach.h"
#include "birth.h"
#include "hook.h"
#include "subtree.h"

/* Saves a row and keeps room for all that its removal will add to the journal, so that nothing can fail once
 * the first node has gone. */
static inline bool doom(tr_world *world, tr_node node) {
    tr_arena *arena = node.arena;
    tr_unsettle(world, arena);
    arena->doomed++;
    return tr_journal_save_row(world, arena, node.row) && TR_RESERVE(arena->allocator, arena->dead, arena->doomed) &&
           (!arena->has_children || tr_delta_reserve_splices(arena, 0));
}

static void run_destroy_hook(tr_world *world, tr_node node) {
    const tr_type_info *info = node.arena->info;
    tr_node_meta(node)->flags |= TR_DESTROY_RAN;
    const tr_caller_frame outer = tr_hook_enter(world, info, node.arena->ids[node.row]);
    info->destroy(world, world->cause, tr_arena_value(node.arena, node.row), info->user);
    tr_hook_leave(world, outer);
}

/* A hook may dispose an ancestor, which finishes the rest of this subtree first. So each stage checks whether it
 * has been done. */
static inline void finish(tr_world *world, tr_node node) {
    if (node.arena->info->destroy && !(tr_node_meta(node)->flags & (TR_DESTROY_RAN | TR_IS_MIRRORED))) {
        run_destroy_hook(world, node);
    }
    if (!(tr_node_meta(node)->flags & TR_IS_DEAD)) {
        tr_detach(world, node);
        tr_node_meta(node)->flags |= TR_IS_DEAD;
        node.arena->dead.items[node.arena->dead.count++] = node.row;
    }
}

static tr_status dispose_walk(tr_world *world, uint32_t base, tr_edit *edit) {
    const uint32_t end = world->walk.count;
    const tr_arena *hooked = NULL;
    for (uint32_t at = base; at < end; at++) {
        hooked = world->walk.items[at].arena->info->destroy ? world->walk.items[at].arena : hooked;
    }
    if (hooked && tr_edit_begin_hooked(world, edit, hooked->info)) {
        return world->error.status;
    }
    for (uint32_t at = base; at < end; at++) {
        if (!doom(world, world->walk.items[at])) {
            return tr_out_of_memory(world);
        }
    }
    tr_birth_forget(world, world->walk.items[base]);
    for (uint32_t at = base; hooked && at < end; at++) {
        tr_node_meta(world->walk.items[at])->flags |= TR_IS_DYING;
    }
    for (uint32_t at = end; at-- > base;) {
        finish(world, world->walk.items[at]);
    }
    return TR_OK;
}

tr_status tr_dispose(tr_world *world, tr_id node) {
    const tr_node root = tr_find(world, node, TR_MAY_WRITE);
    if (!root.arena) {
        return world->error.status;
    }
    if (tr_node_meta(root)->flags & TR_IS_DYING) {
        return tr_miss(world, TR_ERR_GONE, node, 0);
    }
    const uint32_t base = world->walk.count;
    if (!tr_may(world, tr_id_type(root.arena->parents[root.row]), TR_MAY_READ) || tr_push_subtree(world, root)) {
        return world->error.status;
    }
    tr_edit edit = {0};
    const tr_status status = dispose_walk(world, base, &edit);
    world->walk.count = base;
    const tr_status ending = tr_edit_end(world, &edit);
    return status ? status : ending;
}
