/* Moves the mirrored nodes between the newest versions and those of the drawn time. */
#include "placement.h"

#include "sim/src/store/find.h"

enum { PREFETCH_DISTANCE = 4 };

/* Most versions differ from the one in place only in their value, which needs no look at the tree. */
static void move_on_to(tr_placement *placement, tr_slot *slot, const tr_version *version) {
    tr_node node = {tr_arena_at(placement->world, tr_id_type(slot->id)), slot->row};
    if (version && slot->exists && !slot->wanted && slot->moved <= TR_MIN(slot->placed, version->number)) {
        if (node.row >= node.arena->count || !tr_same(node.arena->ids[node.row], slot->id)) {
            node = tr_find_unchecked(placement->world, slot->id);
            slot->row = node.row;
        }
        if (tr_is_mirrored(node) && tr_same(slot->mirrored, slot->id) &&
            !tr_mirror_write(placement->world, node, tr_slot_value(slot, version))) {
            slot->placed = version->number;
            return;
        }
    }
    tr_replica_want(&placement->receiver->replica, slot);
}

/* The time goes to cache misses. So this prefetches a slot further along the list, and the versions of a nearer one. */
static tr_slot *slot_ahead(const tr_replica *replica, uint32_t i) {
    const uint32_t last = replica->ahead.count - 1;
    const tr_slot *far = &replica->slots.items[replica->ahead.items[TR_MIN(i + 2 * PREFETCH_DISTANCE, last)]];
    for (size_t at = 0; at < sizeof *far; at += 64) {
        tr_prefetch_beyond(far, at);
    }
    tr_slot_prefetch_versions(&replica->slots.items[replica->ahead.items[TR_MIN(i + PREFETCH_DISTANCE, last)]]);
    return &replica->slots.items[replica->ahead.items[i]];
}

tr_status tr_place_newest(tr_placement *placement) {
    tr_replica *replica = &placement->receiver->replica;
    placement->drawing = replica->has_news = false;
    for (uint32_t i = 0; i < replica->ahead.count; i++) {
        tr_slot *slot = slot_ahead(replica, i);
        if (slot->placed < slot->newest) {
            move_on_to(placement, slot, tr_slot_newest(slot));
        }
    }
    return tr_place_wanted(placement, NULL);
}

static void pin_ancestors(const tr_placement *placement, tr_node node) {
    for (node = tr_parent_node(placement->world, node); tr_is_mirrored(node);
         node = tr_parent_node(placement->world, node)) {
        tr_slot *slot = tr_replica_find(&placement->receiver->replica, node.arena->ids[node.row]);
        if (!slot || slot->pinned == placement->pin) {
            return;
        }
        slot->pinned = placement->pin;
    }
}

static void pin_ancestors_of_predicted(tr_placement *placement) {
    placement->pin++;
    TR_EACH_TYPE(type, &placement->predicted) {
        tr_arena *arena = tr_arena_at(placement->world, type);
        for (uint32_t row = 0; row < arena->count; row++) {
            if (!(arena->metas.items[row].flags & (TR_IS_EXTERNAL | TR_IS_DISPOSED))) {
                pin_ancestors(placement, (tr_node){arena, row});
            }
        }
    }
}

tr_status tr_place_drawn(tr_placement *placement, tr_tick tick) {
    tr_replica *replica = &placement->receiver->replica;
    if (placement->drawing && placement->drawn == tick) {
        return TR_OK;
    }
    if (!placement->drawing) {
        pin_ancestors_of_predicted(placement);
    }
    placement->drawing = true;
    placement->drawn = tick;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < replica->ahead.count; i++) {
        tr_slot *slot = slot_ahead(replica, i);
        const tr_version *version = tr_current_version(placement, slot);
        if (slot->placed != (version ? version->number : 0)) {
            move_on_to(placement, slot, version);
        }
        slot->ahead = !version || version->number < slot->newest || version->tick > tick;
        replica->ahead.items[kept] = replica->ahead.items[i];
        kept += slot->ahead;
    }
    replica->ahead.count = kept;
    return tr_place_wanted(placement, NULL);
}
