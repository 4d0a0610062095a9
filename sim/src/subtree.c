#include "subtree.h"

#include "find.h"
#include "journal.h"

static inline tr_status push(tr_world *world, tr_arena *arena, uint32_t row) {
    if (!TR_RESERVE(&world->allocator, world->walk, world->walk.count + 1)) {
        return tr_out_of_memory(world);
    }
    tr_arena_prefetch_record(arena, row);
    tr_arena_prefetch_value(arena, row);
    world->walk.items[world->walk.count++] = (tr_node){arena, row};
    return TR_OK;
}

static inline tr_status push_linked(tr_world *world, const tr_link *link, uint32_t parent_slot) {
    const uint32_t first = tr_hanging(world, link, parent_slot);
    if (first == TR_NONE) {
        return TR_OK;
    }
    if (!tr_may(world, link->type, TR_MAY_WRITE)) {
        return world->error.status;
    }
    tr_arena *arena = world->arenas[link->type];
    if (link->role == TR_COMPONENT) {
        return push(world, arena, first);
    }
    tr_status status = TR_OK;
    uint32_t slot = first;
    do {
        status = push(world, arena, arena->slot_rows.items[slot]);
        slot = arena->siblings.items[slot].next;
    } while (slot != first && !status);
    return status;
}

tr_status tr_push_subtree(tr_world *world, tr_node root) {
    const uint32_t base = world->walk.count;
    tr_status status = push(world, root.arena, root.row);
    for (uint32_t at = base; at < world->walk.count && !status; at++) {
        const tr_node node = world->walk.items[at];
        for (uint32_t i = 0; i < node.arena->beneath.count; i++) {
            tr_link_prefetch(node.arena->beneath.items[i], tr_node_meta(node)->slot);
        }
        for (uint32_t i = 0; i < node.arena->beneath.count && !status; i++) {
            status = push_linked(world, node.arena->beneath.items[i], tr_node_meta(node)->slot);
        }
    }
    if (status) {
        world->walk.count = base;
    }
    return status;
}

tr_status tr_push_saved_subtree(tr_world *world, tr_node root) {
    const uint32_t base = world->walk.count;
    const tr_status status = tr_push_subtree(world, root);
    for (uint32_t at = base; at < world->walk.count; at++) {
        if (!tr_journal_save_row(world, world->walk.items[at].arena, world->walk.items[at].row)) {
            world->walk.count = base;
            return tr_out_of_memory(world);
        }
    }
    return status;
}

tr_status tr_set_owner(tr_world *world, tr_id node, tr_seat owner) {
    if (owner > TR_MAX_SEATS && owner != TR_UNOWNED) {
        return tr_refuse(world, TR_ERR_INVALID, "there is no seat %d to own a node", owner);
    }
    const uint32_t base = world->walk.count;
    const tr_node root = tr_find(world, node, TR_MAY_WRITE);
    if (!root.arena || tr_push_saved_subtree(world, root)) {
        return world->error.status;
    }
    while (world->walk.count > base) {
        tr_node_meta(world->walk.items[--world->walk.count])->owner = owner == TR_UNOWNED ? 0 : owner;
    }
    return TR_OK;
}
