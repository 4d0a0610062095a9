#include "subtree.h"

#include "find.h"
#include "journal.h"

static inline tr_status push(tr_world *world, tr_arena *arena, uint32_t row) {
    if (!TR_RESERVE(&world->allocator, world->store.walk, world->store.walk.count + 1)) {
        return tr_out_of_memory(world);
    }
    world->store.walk.items[world->store.walk.count++] = (tr_node){arena, row};
    return TR_OK;
}

TR_NOINLINE static tr_status push_children(tr_world *world, tr_arena *arena, uint32_t first) {
    tr_status status = TR_OK;
    uint32_t slot = first;
    do {
        status = push(world, arena, arena->slot_rows.items[slot]);
        slot = arena->siblings.items[slot].next;
    } while (slot != first && !status);
    return status;
}

static inline tr_status push_beneath(tr_world *world, tr_node node) {
    const uint32_t slot = tr_node_meta(node)->slot;
    tr_link *const *links = node.arena->child_links.items;
    for (tr_link *const *end = links + node.arena->child_links.count; links < end; links++) {
        const tr_link *link = *links;
        const uint32_t first = tr_first_attached(world, link, slot);
        if (first == TR_NONE) {
            continue;
        }
        tr_arena *arena = world->store.arenas[link->type];
        if (!tr_may(world, link->type, TR_MAY_WRITE) ||
            (link->role == TR_COMPONENT ? push(world, arena, first) : push_children(world, arena, first))) {
            return world->run.error.status;
        }
    }
    return TR_OK;
}

tr_status tr_push_subtree(tr_world *world, tr_node root) {
    const uint32_t base = world->store.walk.count;
    if (push(world, root.arena, root.row)) {
        return world->run.error.status;
    }
    for (uint32_t at = base; at < world->store.walk.count; at++) {
        if (world->store.walk.items[at].arena->child_links.count > 0 &&
            push_beneath(world, world->store.walk.items[at])) {
            world->store.walk.count = base;
            return world->run.error.status;
        }
    }
    return TR_OK;
}

tr_status tr_push_saved_subtree(tr_world *world, tr_node root) {
    const uint32_t base = world->store.walk.count;
    const tr_status status = tr_push_subtree(world, root);
    for (uint32_t at = base; at < world->store.walk.count; at++) {
        if (!tr_journal_save_row(world, world->store.walk.items[at].arena, world->store.walk.items[at].row)) {
            world->store.walk.count = base;
            return tr_out_of_memory(world);
        }
    }
    return status;
}

tr_status tr_set_owner(tr_world *world, tr_id node, tr_seat owner) {
    if (tr_require_owner(world, owner)) {
        return TR_ERR_INVALID;
    }
    const uint32_t base = world->store.walk.count;
    const tr_node root = tr_find(world, node, TR_MAY_WRITE);
    if (!root.arena || tr_push_saved_subtree(world, root)) {
        return world->run.error.status;
    }
    while (world->store.walk.count > base) {
        tr_node_meta(world->store.walk.items[--world->store.walk.count])->owner = owner == TR_UNOWNED ? 0 : owner;
    }
    return TR_OK;
}
