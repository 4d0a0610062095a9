/* Fits the wanted nodes into the tree. */
#include "placement.h"

#include "sim/src/store/find.h"
#include "sim/src/store/guard.h"

typedef struct pass {
    tr_placement *placement;
    const tr_typeset *types; /* whose predicted nodes are being put right, or NULL */
    bool progressed;
} pass;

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

/* A node that has become predicted stays mirrored until a rollback starts it from a complete state. */
static const tr_version *version_to_place(const pass *p, const tr_slot *slot, bool *mirrored) {
    const tr_placement *placement = p->placement;
    const tr_version *predicted =
        p->types && tr_typeset_has(p->types, tr_id_type(slot->id)) ? tr_predicted_version(placement, slot) : NULL;
    *mirrored = !predicted;
    if (predicted) {
        return predicted;
    }
    const tr_version *current = tr_current_version(placement, slot);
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
    if (!mirrored || !tr_is_mirrored(occupant) || !slot) {
        return !mirrored || tr_is_mirrored(occupant);
    }
    const tr_version *held = tr_current_version(p->placement, slot);
    return !tr_is_pinned(p->placement, slot) && (slot->wanted || !held || held->number < version->number);
}

/* Leaves `*node` without an arena if it does not fit yet. */
static tr_status attach(pass *p, const tr_version *version, bool mirrored, tr_node *node) {
    tr_world *world = p->placement->world;
    const tr_record record = mirrored ? tr_mirrored_record(version) : version->record;
    *node = tr_find_unchecked(world, record.id);
    if (node->arena && tr_mirror_is_placed(*node, &record)) {
        return TR_OK;
    }
    const bool stays = p->placement->drawing && node->arena && !tr_is_mirrored(*node);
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
        (tr_same(slot->mirrored, slot->id) && tr_version_exists(tr_current_version(placement, slot)))) {
        return TR_OK;
    }
    const tr_node node = tr_find_unchecked(placement->world, slot->mirrored);
    tr_slot *successor = tr_replica_find(&placement->receiver->replica, slot->mirrored);
    if (tr_is_mirrored(node) && tr_version_exists(tr_current_version(placement, successor))) {
        successor->mirrored = slot->mirrored;
        tr_replica_want(&placement->receiver->replica, successor);
    } else if (tr_is_mirrored(node) && tr_evict(placement, node)) {
        return tr_world_error(placement->world)->status;
    }
    slot->mirrored = (tr_id){0};
    return TR_OK;
}

/* A pinned node takes only its value, since to move or remove it would do the same to a predicted node beneath it. Its
 * slot stays wanted. */
static tr_status place_pinned(const pass *p, const tr_slot *slot, const tr_version *version) {
    const tr_node node = tr_find_unchecked(p->placement->world, slot->id);
    return tr_version_exists(version) && tr_is_mirrored(node)
               ? tr_mirror_write(p->placement->world, node, tr_slot_value(slot, version))
               : TR_OK;
}

static tr_status place(pass *p, tr_slot *slot) {
    tr_world *world = p->placement->world;
    const tr_version *current = tr_current_version(p->placement, slot);
    slot->placed = current ? current->number : 0;
    if (tr_is_pinned(p->placement, slot)) {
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
    if (node.arena && (done || tr_is_mirrored(node)) && tr_mirror_write(world, node, tr_slot_value(slot, version))) {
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
            (removals || tr_version_exists(tr_current_version(p->placement, slot)))) {
            status = place_with_ancestors(p, slot);
        }
    }
    return status;
}

tr_status tr_place_wanted(tr_placement *placement, const tr_typeset *types) {
    tr_replica *replica = &placement->receiver->replica;
    pass *p = &(pass){placement, types, true};
    tr_status status = TR_OK;
    for (int round = 0; round < TR_PLACEMENT_ROUNDS && p->progressed && replica->wanted.count > 0 && !status; round++) {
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
