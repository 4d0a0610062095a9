#include "attach.h"
#include "create.h"
#include "derive_id.h"
#include "hook.h"
#include "local.h"

/* Up to this depth, walking up to the scene is cheaper than proving that the walk can stop early. */
enum { SHORT_WALK = 64 };

static bool is_leaf(tr_node node) {
    for (uint32_t i = 0; i < node.arena->child_links.count; i++) {
        if (tr_link_get(node.arena->child_links.items[i], tr_node_meta(node)->slot) != TR_NONE) {
            return false;
        }
    }
    return true;
}

/* Whether the running code can read every type that a node of `type` could have as an ancestor. */
static bool can_read_all_above(const tr_world *world, uint32_t type) {
    tr_typeset seen = {0};
    tr_typeset waiting = {0};
    for (; type != TR_NONE; type = tr_typeset_next(&waiting, 0)) {
        if (!(world->run.access[type] & TR_MAY_READ)) {
            return false;
        }
        tr_typeset_add(&seen, type);
        tr_typeset_remove(&waiting, type);
        const tr_arena *arena = world->store.arenas[type];
        for (uint32_t i = 0; i < arena->links.capacity; i++) {
            const tr_link *link = arena->links.items[i];
            if (link && !tr_typeset_has(&seen, link->parent_type)) {
                tr_typeset_add(&waiting, link->parent_type);
            }
        }
    }
    return true;
}

/* Refuses a cycle, and an ancestor whose type is not declared. The walk ends early only if the rest of it can find
 * neither. So it does not matter that links differ between machines, or that a selective rollback leaves some at a
 * later tick: a cycle would run through readable types, which are never left there. */
static tr_status check_ancestors(tr_world *world, tr_node node, tr_node parent) {
    uint32_t depth = 0;
    bool deep_leaf = false;
    for (tr_node at = parent; at.arena->type != TR_SCENE_TYPE; at = tr_parent_node(world, at)) {
        if (at.arena == node.arena && at.row == node.row) {
            return tr_refuse(world, TR_ERR_CYCLE, "%s %016" PRIx64 " cannot move under itself", node.arena->info->name,
                             node.arena->ids[node.row].bits);
        }
        if (!tr_may(world, tr_id_type(at.arena->parents[at.row]), TR_MAY_READ)) {
            return world->run.error.status;
        }
        if (++depth == SHORT_WALK) {
            deep_leaf = is_leaf(node);
            if (deep_leaf && can_read_all_above(world, at.arena->type)) {
                break;
            }
        }
        /* Rows do not move during a system's run, so the ancestors that an earlier move checked need no second check.
         */
        if (deep_leaf && world->run.system) {
            uint32_t *walks =
                tr_map_put(&world->run.walked, &world->allocator, (uint64_t)at.arena->type << 32 | at.row);
            if (!walks) {
                return tr_out_of_memory(world);
            }
            if ((*walks)++ > 0) {
                break;
            }
        }
    }
    return TR_OK;
}

static tr_status move(tr_world *world, tr_node node, tr_id parent_id, tr_role role, uint64_t key) {
    tr_arena *arena = node.arena;
    tr_record record;
    tr_arena_load(arena, node.row, &record);
    if (record.meta.flags & TR_IS_DISPOSING) {
        return tr_miss(world, TR_ERR_GONE, record.id, 0);
    }
    const tr_node parent =
        tr_may(world, tr_id_type(record.parent), TR_MAY_READ) ? tr_find_place(world, arena, parent_id) : (tr_node){0};
    record.meta.flags =
        TR_WAS_MOVED | (record.meta.flags & (TR_AWAITS_START | TR_IS_UNSIMULATED | TR_IS_PARKED | TR_IS_EXTERNAL));
    if (!parent.arena || check_ancestors(world, node, parent) ||
        tr_attach_check(world, arena, node.row, parent, role, key, &record)) {
        return world->run.error.status;
    }
    if (!tr_attach_reserve(world, arena, parent.arena, &record) || !tr_journal_save_row(world, arena, node.row)) {
        return tr_out_of_memory(world);
    }
    if ((record.meta.flags ^ tr_node_meta(parent)->flags) & TR_IS_PARKED) {
        record.meta.flags ^= TR_IS_PARKED;
        if (tr_park(world, node, record.meta.flags & TR_IS_PARKED)) {
            return world->run.error.status;
        }
    }
    tr_forget_newborn(world, node);
    tr_detach(node);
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
        return world->run.error.status;
    }
    const tr_role role = tr_node_meta(found)->flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD;
    return move(world, found, parent, role, tr_arena_key(found.arena, found.row));
}

tr_status tr_move_as(tr_world *world, tr_id node, tr_id parent, tr_role role, uint64_t key) {
    const tr_node found = tr_find(world, node, TR_MAY_PLACE);
    return found.arena ? move(world, found, parent, role, key) : world->run.error.status;
}
