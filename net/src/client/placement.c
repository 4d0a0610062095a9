#include "placement.h"

#include "sim/src/store/find.h"
#include "sim/src/store/guard.h"
#include "snapshot/src/rollback/as_of.h"

enum { MAX_ROUNDS = 8, PREFETCH_DISTANCE = 4 };

typedef struct pass {
    tr_placement *placement;
    const tr_typeset *types; /* whose predicted nodes are being put right, or NULL */
    bool progressed;
} pass;

static bool is_mirrored(tr_node node) {
    return node.arena && tr_node_meta(node)->flags & TR_IS_EXTERNAL;
}

bool tr_is_for_mirroring(const tr_placement *placement, const tr_slot *slot) {
    return slot && slot->exists && !tr_is_ours_to_predict(placement, slot->id, slot->owner);
}

static bool is_held_back(const tr_placement *placement, const tr_record *record) {
    return tr_is_awaited(placement, record->parent) && !tr_find_unchecked(placement->world, record->parent).arena;
}

/* A new unit is held back until all of it is here, since systems take its components for granted. */
tr_status tr_list_awaited(tr_placement *placement) {
    const tr_receiver *receiver = placement->receiver;
    const tr_allocator *allocator = tr_world_allocator(placement->world);
    tr_map_clear(&placement->awaited);
    for (uint32_t i = 0; i < receiver->awaited.count; i++) {
        const tr_awaited *awaited = &receiver->awaited.items[i];
        const tr_version *version =
            tr_slot_version(tr_replica_find(&receiver->replica, awaited->node), receiver->complete.number);
        /* With no prediction to keep, an outdated value is better than none. */
        const tr_node node = tr_find_unchecked(placement->world, awaited->node);
        if (tr_version_exists(version) && (version->number >= awaited->changed || !node.arena || is_mirrored(node))) {
            continue;
        }
        const bool is_new = !tr_version_exists(version) && !tr_find_unchecked(placement->world, awaited->unit).arena;
        if (!tr_map_put(&placement->awaited, allocator, awaited->node.bits) ||
            (is_new && !tr_map_put(&placement->awaited, allocator, awaited->unit.bits))) {
            return tr_out_of_memory(placement->world);
        }
    }
    return TR_OK;
}

const tr_version *tr_predicted_version(const tr_placement *placement, const tr_slot *slot) {
    if (!slot || !tr_typeset_has(&placement->predicted, tr_id_type(slot->id)) || tr_is_for_mirroring(placement, slot) ||
        tr_is_awaited(placement, slot->id)) {
        return NULL;
    }
    const tr_version *version = tr_slot_version(slot, placement->receiver->complete.number);
    return tr_version_exists(version) && tr_is_ours_to_predict(placement, slot->id, version->record.meta.owner) &&
                   !is_held_back(placement, &version->record)
               ? version
               : NULL;
}

static void note_loss(tr_id node, bool mirrored, void *user) {
    tr_placement *placement = user;
    tr_slot *slot = tr_replica_find(&placement->receiver->replica, node);
    if (slot && mirrored) {
        tr_replica_want(&placement->receiver->replica, slot);
    } else if (tr_predicted_version(placement, slot)) {
        tr_typeset_add(&placement->doubted, tr_id_type(node));
    }
}

tr_status tr_evict(tr_placement *placement, tr_node root) {
    return tr_dispose_without_hooks(placement->world, root, note_loss, placement);
}

static bool is_pinned(const tr_placement *placement, const tr_slot *slot) {
    return placement->drawing && slot->pinned == placement->pin;
}

/* A component that came with a predicted or pinned node appears with it, so that a unit is never seen in part. */
static bool appears_early(const tr_placement *placement, const tr_slot *slot) {
    const tr_replica *replica = &placement->receiver->replica;
    for (uint32_t depth = 0; !is_pinned(placement, slot); depth++) {
        const tr_version *newest = tr_slot_newest(slot);
        const bool is_component = tr_version_exists(newest) && newest->record.meta.flags & TR_IS_COMPONENT;
        const tr_slot *parent = is_component ? tr_replica_find(replica, newest->record.parent) : NULL;
        if (!parent || parent->appeared < slot->appeared || depth == replica->slots.count) {
            return false;
        }
        if (tr_predicted_version(placement, parent)) {
            return true;
        }
        slot = parent;
    }
    return true;
}

/* The version that a mirrored node is to have now. It may be NULL, or say that the node has left. */
static const tr_version *current_version(const tr_placement *placement, const tr_slot *slot) {
    if (!placement->drawing || !slot) {
        return tr_slot_newest(slot);
    }
    const tr_version *version = tr_slot_version_at(slot, placement->drawn);
    return !tr_version_exists(version) && appears_early(placement, slot) ? tr_slot_version_from(slot, placement->drawn)
                                                                         : version;
}

/* A node that has become predicted stays mirrored until a rollback starts it from a complete state. */
static const tr_version *version_to_place(const pass *p, const tr_slot *slot, bool *mirrored) {
    const tr_placement *placement = p->placement;
    const tr_version *predicted =
        p->types && tr_typeset_has(p->types, tr_id_type(slot->id)) ? tr_predicted_version(placement, slot) : NULL;
    *mirrored = !predicted;
    if (predicted) {
        return predicted;
    }
    const tr_version *current = current_version(placement, slot);
    if (!tr_version_exists(current) || tr_same(slot->mirrored, slot->id)) {
        return tr_version_exists(current) ? current : NULL;
    }
    /* A node that has left may be back under another handle. */
    const tr_version *last = tr_slot_last_alive(slot);
    const bool superseded =
        last != tr_slot_newest(slot) && tr_replica_find(&placement->receiver->replica, slot->id) != slot;
    return !last || superseded || tr_is_ours_to_predict(placement, slot->id, last->record.meta.owner) ? NULL : current;
}

/* The newer version wins. A predicted occupant is left for the comparison to judge. */
static bool outranks(const pass *p, const tr_version *version, bool mirrored, tr_node occupant) {
    const tr_slot *slot = tr_replica_find(&p->placement->receiver->replica, occupant.arena->ids[occupant.row]);
    if (!mirrored || !is_mirrored(occupant) || !slot) {
        return !mirrored || is_mirrored(occupant);
    }
    const tr_version *held = current_version(p->placement, slot);
    return !is_pinned(p->placement, slot) && (slot->wanted || !held || held->number < version->number);
}

/* Leaves `*node` without an arena if it does not fit yet. */
static tr_status attach(pass *p, const tr_version *version, bool mirrored, tr_node *node) {
    tr_world *world = p->placement->world;
    const tr_record record = mirrored ? tr_mirrored_record(version) : version->record;
    *node = tr_find_unchecked(world, record.id);
    if (node->arena && tr_mirror_is_placed(*node, &record)) {
        return TR_OK;
    }
    const bool stays = p->placement->drawing && node->arena && !is_mirrored(*node);
    *node = (tr_node){0};
    tr_node occupant;
    tr_node parent = tr_find_unchecked(world, record.parent);
    if (stays || !parent.arena || !tr_mirror_fits(world, &record, parent, &occupant) ||
        (occupant.arena && !outranks(p, version, mirrored, occupant))) {
        return TR_OK;
    }
    if (occupant.arena && tr_evict(p->placement, occupant)) {
        return tr_world_error(world)->status;
    }
    return tr_mirror_place(world, &record, tr_find_unchecked(world, record.parent), node);
}

/* The node that the slot has put in the world may have left, or given up the handle. */
static tr_status clear_departed(const pass *p, tr_slot *slot) {
    tr_placement *placement = p->placement;
    if (!slot->mirrored.bits ||
        (tr_same(slot->mirrored, slot->id) && tr_version_exists(current_version(placement, slot)))) {
        return TR_OK;
    }
    const tr_node node = tr_find_unchecked(placement->world, slot->mirrored);
    tr_slot *successor = tr_replica_find(&placement->receiver->replica, slot->mirrored);
    if (is_mirrored(node) && tr_version_exists(current_version(placement, successor))) {
        successor->mirrored = slot->mirrored;
        tr_replica_want(&placement->receiver->replica, successor);
    } else if (is_mirrored(node) && tr_evict(placement, node)) {
        return tr_world_error(placement->world)->status;
    }
    slot->mirrored = (tr_id){0};
    return TR_OK;
}

/* A pinned node takes only its value, since to move or remove it would do the same to a predicted node beneath it. Its
 * slot stays wanted. */
static tr_status place_pinned(const pass *p, const tr_slot *slot, const tr_version *version) {
    const tr_node node = tr_find_unchecked(p->placement->world, slot->id);
    return tr_version_exists(version) && is_mirrored(node)
               ? tr_mirror_write(p->placement->world, node, tr_slot_value(slot, version))
               : TR_OK;
}

static tr_status place(pass *p, tr_slot *slot) {
    tr_world *world = p->placement->world;
    const tr_version *current = current_version(p->placement, slot);
    slot->placed = current ? current->number : 0;
    if (is_pinned(p->placement, slot)) {
        return place_pinned(p, slot, current);
    }
    bool mirrored;
    if (clear_departed(p, slot)) {
        return tr_world_error(world)->status;
    }
    const tr_version *version = version_to_place(p, slot, &mirrored);
    tr_node node = {0};
    if (version && attach(p, version, mirrored, &node)) {
        return tr_world_error(world)->status;
    }
    const bool done = !version || node.arena;
    if (node.arena) {
        slot->mirrored = mirrored ? slot->id : (tr_id){0};
    } else if (version) {
        /* It cannot move yet, but its value need not wait. */
        node = tr_find_unchecked(world, slot->id);
    }
    if (node.arena && (done || is_mirrored(node)) && tr_mirror_write(world, node, tr_slot_value(slot, version))) {
        return tr_world_error(world)->status;
    }
    slot->wanted = !done;
    p->progressed |= done;
    return TR_OK;
}

/* Returns the slot of the parent, if that is still to be placed in this round. */
static tr_slot *waiting_parent(const pass *p, const tr_slot *slot) {
    bool mirrored;
    const tr_version *version = version_to_place(p, slot, &mirrored);
    tr_slot *parent = version ? tr_replica_find(&p->placement->receiver->replica, version->record.parent) : NULL;
    return parent && parent->wanted && parent->round != p->placement->round ? parent : NULL;
}

static tr_status place_with_ancestors(pass *p, tr_slot *slot) {
    tr_replica *replica = &p->placement->receiver->replica;
    tr_status status = TR_OK;
    for (; slot; slot = waiting_parent(p, slot)) {
        slot->round = p->placement->round;
        replica->stack.items[replica->stack.count++] = (uint32_t)(slot - replica->slots.items);
    }
    while (replica->stack.count > 0) {
        slot = &replica->slots.items[replica->stack.items[--replica->stack.count]];
        status = status ? status : place(p, slot);
    }
    return status;
}

static tr_status place_listed(pass *p, bool removals) {
    tr_replica *replica = &p->placement->receiver->replica;
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < replica->wanted.count && !status; i++) {
        tr_slot *slot = &replica->slots.items[replica->wanted.items[i]];
        if (slot->wanted && slot->round != p->placement->round &&
            (removals || tr_version_exists(current_version(p->placement, slot)))) {
            status = place_with_ancestors(p, slot);
        }
    }
    return status;
}

static tr_status place_wanted(pass *p) {
    tr_replica *replica = &p->placement->receiver->replica;
    tr_status status = TR_OK;
    p->progressed = true;
    for (int round = 0; round < MAX_ROUNDS && p->progressed && replica->wanted.count > 0 && !status; round++) {
        p->progressed = false;
        p->placement->round++;
        /* Removals come last, so that they take along nothing that moves away. */
        status = place_listed(p, false);
        status = status ? status : place_listed(p, true);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < replica->wanted.count; i++) {
            tr_slot *slot = &replica->slots.items[replica->wanted.items[i]];
            slot->listed = slot->wanted;
            replica->wanted.items[kept] = replica->wanted.items[i];
            kept += slot->wanted;
        }
        replica->wanted.count = kept;
    }
    return status;
}

tr_status tr_place_mirrored(tr_placement *placement) {
    return place_wanted(&(pass){.placement = placement});
}

/* Most versions differ from the one in place only in their value, which needs no look at the tree. */
static void move_on_to(tr_placement *placement, tr_slot *slot, const tr_version *version) {
    tr_node node = {tr_arena_at(placement->world, tr_id_type(slot->id)), slot->row};
    if (version && slot->exists && !slot->wanted && slot->moved <= TR_MIN(slot->placed, version->number)) {
        if (node.row >= node.arena->count || !tr_same(node.arena->ids[node.row], slot->id)) {
            node = tr_find_unchecked(placement->world, slot->id);
            slot->row = node.row;
        }
        if (is_mirrored(node) && tr_same(slot->mirrored, slot->id) &&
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
    return tr_place_mirrored(placement);
}

static void pin_ancestors(const tr_placement *placement, tr_node node) {
    for (node = tr_parent_node(placement->world, node); is_mirrored(node);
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
        const tr_version *version = current_version(placement, slot);
        if (slot->placed != (version ? version->number : 0)) {
            move_on_to(placement, slot, version);
        }
        slot->ahead = !version || version->number < slot->newest || version->tick > tick;
        replica->ahead.items[kept] = replica->ahead.items[i];
        kept += slot->ahead;
    }
    replica->ahead.count = kept;
    return tr_place_mirrored(placement);
}

tr_status tr_place_in_order(tr_placement *placement) {
    tr_world *world = placement->world;
    const tr_replica *replica = &placement->receiver->replica;
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        const tr_version *version = tr_predicted_version(placement, &replica->slots.items[i]);
        tr_node node = version ? tr_find_unchecked(world, version->record.id) : (tr_node){0};
        if (!node.arena) {
            continue;
        }
        tr_record record;
        tr_arena_load(node.arena, node.row, &record);
        const tr_place *place = &version->record.place;
        const bool differs = record.place.tick == place->tick && record.place.rank == place->rank &&
                             record.place.ordinal != place->ordinal && !(record.meta.flags & TR_IS_COMPONENT);
        record.place.ordinal = place->ordinal;
        if (differs && tr_mirror_place(world, &record, tr_find_unchecked(world, record.parent), &node)) {
            return tr_world_error(world)->status;
        }
    }
    return TR_OK;
}

/* Removing a node moves rows of this type and of others, so each row is checked again until its node stays. */
static tr_status evict_rows(tr_placement *placement, tr_arena *arena, bool all) {
    for (uint32_t row = arena->count; row-- > 0;) {
        while (row < arena->count) {
            const tr_node node = {arena, row};
            const tr_slot *slot = tr_replica_find(&placement->receiver->replica, arena->ids[row]);
            if (!all && (is_mirrored(node) || tr_predicted_version(placement, slot) ||
                         tr_is_awaited(placement, arena->ids[row]))) {
                break;
            }
            if (tr_evict(placement, node)) {
                return tr_world_error(placement->world)->status;
            }
        }
    }
    return TR_OK;
}

tr_status tr_evict_all(tr_placement *placement) {
    tr_status status = TR_OK;
    TR_EACH_TYPE(type, tr_stateful_types(placement->world)) {
        tr_arena *arena = tr_arena_at(placement->world, type);
        status = status || arena->info->category == TR_FOREIGN ? status : evict_rows(placement, arena, true);
    }
    return status;
}

static void want_predicted(tr_placement *placement, const tr_typeset *types) {
    tr_replica *replica = &placement->receiver->replica;
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        tr_slot *slot = &replica->slots.items[i];
        if (placement->broken || tr_typeset_has(types, tr_id_type(slot->id))) {
            tr_replica_want(replica, slot);
        }
    }
}

/* An awaited node is re-run from the value that was predicted for the state's tick. */
static tr_status rewind_awaited(tr_placement *placement, tr_id id) {
    tr_world *world = placement->world;
    const tr_node node = tr_find_unchecked(world, id);
    if (!node.arena || is_mirrored(node)) {
        return TR_OK;
    }
    const tr_receiver *receiver = placement->receiver;
    const tr_as_of past = tr_arena_as_of(node.arena, receiver->driver->first_tick + receiver->complete.tick);
    if (!tr_as_of_index_records(&past) || !tr_as_of_index_values(&past)) {
        return tr_out_of_memory(world);
    }
    const uint32_t row = tr_as_of_row(world, &past, id);
    if (row == TR_NONE) {
        return tr_evict(placement, node);
    }
    uint8_t packed[TR_MAX_SENT_VALUE];
    tr_layout_pack(&node.arena->info->layout, packed, tr_as_of_value(&past, row), 1);
    return tr_mirror_write(world, node, packed);
}

tr_status tr_place_predicted(const tr_typeset *types, void *user) {
    tr_placement *placement = user;
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < placement->receiver->awaited.count && !status; i++) {
        const tr_id id = placement->receiver->awaited.items[i].node;
        status = tr_typeset_has(types, tr_id_type(id)) && tr_is_awaited(placement, id) ? rewind_awaited(placement, id)
                                                                                       : TR_OK;
    }
    TR_EACH_TYPE(type, types) {
        status = status ? status : evict_rows(placement, tr_arena_at(placement->world, type), false);
    }
    /* An occupant that is evicted takes nodes with it that were in place. */
    for (int round = 0; round == 0 || (round < MAX_ROUNDS && tr_typeset_common(&placement->doubted, types) != TR_NONE);
         round++) {
        TR_EACH_TYPE(type, types) {
            tr_typeset_remove(&placement->doubted, type);
        }
        want_predicted(placement, types);
        status = status ? status : place_wanted(&(pass){placement, types, false});
    }
    return status;
}
