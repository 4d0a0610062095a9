#include "placement.h"

#include "sim/src/store/find.h"
#include "sim/src/store/guard.h"

enum { MAX_ROUNDS = 8 };

typedef struct pass {
    tr_placement *placement;
    const tr_typeset *types; /* whose predicted nodes are being put right, or NULL */
    bool progressed;
} pass;

static bool is_mirrored(tr_node node) {
    return node.arena && tr_node_meta(node)->flags & TR_IS_EXTERNAL;
}

bool tr_is_for_mirroring(const tr_placement *placement, const tr_slot *slot) {
    const tr_version *newest = tr_slot_newest(slot);
    return tr_version_exists(newest) && !tr_is_ours_to_predict(placement, slot->id, newest->record.meta.owner);
}

const tr_version *tr_predicted_version(const tr_placement *placement, const tr_slot *slot) {
    if (!slot || !tr_typeset_has(&placement->predicted, tr_id_type(slot->id))) {
        return NULL;
    }
    const tr_version *version = tr_slot_version(slot, placement->receiver->complete.number);
    return tr_version_exists(version) && tr_is_ours_to_predict(placement, slot->id, version->record.meta.owner) &&
                   !tr_is_for_mirroring(placement, slot)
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

/* A node that has become predicted stays mirrored until a rollback starts it from a complete state. */
static const tr_version *version_to_place(const pass *p, const tr_slot *slot, bool *mirrored) {
    const tr_version *predicted =
        p->types && tr_typeset_has(p->types, tr_id_type(slot->id)) ? tr_predicted_version(p->placement, slot) : NULL;
    const tr_version *newest = tr_slot_newest(slot);
    *mirrored = !predicted;
    if (predicted) {
        return predicted;
    }
    const bool stays = tr_version_exists(newest) && tr_same(slot->mirrored, slot->id);
    return stays || tr_is_for_mirroring(p->placement, slot) ? newest : NULL;
}

/* The newer version wins. A predicted occupant is left for the comparison to judge. */
static bool outranks(const pass *p, const tr_version *version, bool mirrored, tr_node occupant) {
    const tr_slot *slot = tr_replica_find(&p->placement->receiver->replica, occupant.arena->ids[occupant.row]);
    return !mirrored ||
           (is_mirrored(occupant) && (!slot || slot->wanted || tr_slot_newest(slot)->number < version->number));
}

/* Leaves `*node` without an arena if it does not fit yet. */
static tr_status attach(pass *p, const tr_version *version, bool mirrored, tr_node *node) {
    tr_world *world = p->placement->world;
    const tr_record record = mirrored ? tr_mirrored_record(version) : version->record;
    *node = tr_find_unchecked(world, record.id);
    if (node->arena && tr_mirror_is_placed(*node, &record)) {
        return TR_OK;
    }
    *node = (tr_node){0};
    tr_node occupant;
    tr_node parent = tr_find_unchecked(world, record.parent);
    if (!parent.arena || !tr_mirror_fits(world, &record, parent, &occupant) ||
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
    if (!slot->mirrored.bits || (tr_same(slot->mirrored, slot->id) && tr_version_exists(tr_slot_newest(slot)))) {
        return TR_OK;
    }
    const tr_node node = tr_find_unchecked(placement->world, slot->mirrored);
    tr_slot *successor = tr_replica_find(&placement->receiver->replica, slot->mirrored);
    if (is_mirrored(node) && tr_version_exists(tr_slot_newest(successor))) {
        successor->mirrored = slot->mirrored;
        tr_replica_want(&placement->receiver->replica, successor);
    } else if (is_mirrored(node) && tr_evict(placement, node)) {
        return tr_world_error(placement->world)->status;
    }
    slot->mirrored = (tr_id){0};
    return TR_OK;
}

static tr_status place(pass *p, tr_slot *slot) {
    tr_world *world = p->placement->world;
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

/* Its parent's slot, if that is still to be placed in this round. */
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

static tr_status place_wanted(pass *p) {
    tr_replica *replica = &p->placement->receiver->replica;
    tr_status status = TR_OK;
    p->progressed = true;
    for (int round = 0; round < MAX_ROUNDS && p->progressed && replica->wanted.count > 0 && !status; round++) {
        p->progressed = false;
        p->placement->round++;
        for (uint32_t i = 0; i < replica->wanted.count && !status; i++) {
            tr_slot *slot = &replica->slots.items[replica->wanted.items[i]];
            status = slot->wanted && slot->round != p->placement->round ? place_with_ancestors(p, slot) : TR_OK;
        }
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

/* Removing one moves rows of this type, and of others, so it looks at each row again until it keeps it. */
static tr_status evict_rows(tr_placement *placement, tr_arena *arena, bool all) {
    for (uint32_t row = arena->count; row-- > 0;) {
        while (row < arena->count) {
            const tr_node node = {arena, row};
            const tr_slot *slot = tr_replica_find(&placement->receiver->replica, arena->ids[row]);
            if (!all && (is_mirrored(node) || tr_predicted_version(placement, slot))) {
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

tr_status tr_place_predicted(const tr_typeset *types, void *user) {
    tr_placement *placement = user;
    tr_status status = TR_OK;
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
