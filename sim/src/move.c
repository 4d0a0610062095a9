#include "attach.h"
#include "birth.h"
#include "hook.h"
#include "local.h"

static tr_status check_ancestors(tr_world *world, tr_node node, tr_node parent) {
    for (tr_node at = parent; at.arena->type != TR_SCENE_TYPE; at = tr_parent_node(world, at)) {
        if (at.arena == node.arena && at.row == node.row) {
            return tr_refuse(world, TR_ERR_CYCLE, "%s %016" PRIx64 " cannot move under itself", node.arena->info->name,
                             node.arena->ids[node.row].bits);
        }
        if (!tr_may(world, tr_id_type(at.arena->parents[at.row]), TR_MAY_READ)) {
            return world->error.status;
        }
    }
    return TR_OK;
}

static tr_status move(tr_world *world, tr_node node, tr_id parent_id, tr_role role, uint64_t key) {
    tr_arena *arena = node.arena;
    tr_record record;
    tr_arena_load(arena, node.row, &record);
    if (record.meta.flags & TR_IS_DYING) {
        return tr_miss(world, TR_ERR_GONE, record.id, 0);
    }
    const tr_node parent =
        tr_may(world, tr_id_type(record.parent), TR_MAY_READ) ? tr_find_place(world, arena, parent_id) : (tr_node){0};
    record.meta.flags =
        TR_WAS_MOVED | (record.meta.flags & (TR_IS_FRESH | TR_IS_ASIDE | TR_IS_PARKED | TR_IS_MIRRORED));
    if (!parent.arena || check_ancestors(world, node, parent) ||
        tr_attach_check(world, arena, node.row, parent, role, key, &record)) {
        return world->error.status;
    }
    if (!tr_attach_reserve(world, arena, parent.arena, &record) || !tr_journal_save_row(world, arena, node.row)) {
        return tr_out_of_memory(world);
    }
    if ((record.meta.flags ^ tr_node_meta(parent)->flags) & TR_IS_PARKED) {
        record.meta.flags ^= TR_IS_PARKED;
        if (tr_park(world, node, record.meta.flags & TR_IS_PARKED)) {
            return world->error.status;
        }
    }
    tr_birth_forget(world, node);
    tr_detach(world, node);
    tr_attach(world, arena, &record);
    /* Spans made before the arena grew must see the new parent too, or capacity would change a result. */
    for (tr_block *block = arena->block->older; block && node.row < block->capacity; block = block->older) {
        block->parents[node.row] = record.parent;
    }
    return tr_edit_end(world, &(tr_edit){0});
}

tr_status tr_move(tr_world *world, tr_id node, tr_id parent) {
    const tr_node found = tr_find(world, node, TR_MAY_PLACE);
    if (!found.arena) {
        return world->error.status;
    }
    const tr_role role = tr_node_meta(found)->flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD;
    return move(world, found, parent, role, tr_arena_key(found.arena, found.row));
}

tr_status tr_move_as(tr_world *world, tr_id node, tr_id parent, tr_role role, uint64_t key) {
    const tr_node found = tr_find(world, node, TR_MAY_PLACE);
    return found.arena ? move(world, found, parent, role, key) : world->error.status;
}
