/* Which of a node's versions belongs in the world. */
#include "placement.h"

#include "sim/src/store/find.h"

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
        if (tr_version_exists(version) &&
            (version->number >= awaited->changed || !node.arena || tr_is_mirrored(node))) {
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

/* A component that came with a predicted or pinned node appears with it, so that a unit is never seen in part. */
static bool appears_early(const tr_placement *placement, const tr_slot *slot) {
    const tr_replica *replica = &placement->receiver->replica;
    for (uint32_t depth = 0; !tr_is_pinned(placement, slot); depth++) {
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

const tr_version *tr_current_version(const tr_placement *placement, const tr_slot *slot) {
    if (!placement->drawing || !slot) {
        return tr_slot_newest(slot);
    }
    const tr_version *version = tr_slot_version_at(slot, placement->drawn);
    return !tr_version_exists(version) && appears_early(placement, slot) ? tr_slot_version_from(slot, placement->drawn)
                                                                         : version;
}
