#include "comparison.h"

#include "sim/src/store/guard.h"

static tr_tick compared_tick(const tr_comparison *comparison) {
    const tr_receiver *receiver = comparison->placement->receiver;
    return receiver->driver->first_tick + receiver->complete.tick;
}

static void report(const tr_comparison *comparison, tr_id node, const char *field, const void *predicted,
                   const uint8_t *actual) {
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t value[TR_MAX_SENT_VALUE];
    if (!comparison->on_misprediction) {
        return;
    }
    if (actual) {
        tr_layout_unpack(&tr_type_info_at(comparison->placement->world, tr_id_type(node))->layout, value, actual, 1);
    }
    const tr_misprediction misprediction = {.tick = compared_tick(comparison),
                                            .node = node,
                                            .type = tr_type_of(node),
                                            .field = field,
                                            .predicted = predicted,
                                            .actual = actual ? value : NULL};
    comparison->on_misprediction(&misprediction, comparison->placement->receiver->driver->user);
}

/* Ordinals do not count: the client's systems attach fewer nodes than the server's. */
static const char *difference_in_records(const tr_record *predicted, const tr_record *actual) {
    const uint32_t flags = predicted->meta.flags ^ actual->meta.flags;
    if (flags & TR_IS_EXTERNAL) {
        return "(mirrored)";
    }
    if (!tr_same(predicted->parent, actual->parent) || flags & TR_IS_COMPONENT ||
        predicted->place.key != actual->place.key || predicted->place.tick != actual->place.tick ||
        predicted->place.rank != actual->place.rank) {
        return "(place)";
    }
    if (predicted->meta.owner != actual->meta.owner) {
        return "(owner)";
    }
    return flags & TR_AWAITS_START ? "(started)" : NULL;
}

static bool agrees(tr_comparison *comparison, const tr_slot *slot, const tr_version *version) {
    const tr_receiver *receiver = comparison->placement->receiver;
    const tr_as_of past = comparison->pasts[tr_id_type(slot->id)];
    const uint32_t row = tr_as_of_row(comparison->placement->world, &past, slot->id);
    const uint8_t *predicted = row == TR_NONE ? NULL : tr_as_of_value(&past, row);
    const char *field = "(exists)";
    if (predicted) {
        tr_record record;
        uint8_t packed[TR_MAX_SENT_VALUE];
        tr_as_of_record(&past, row, &record);
        tr_pack_for_seat(past.arena->info, packed, predicted, version->record.meta.owner == receiver->seat);
        /* Nothing comes after the last tick to make up for a tolerance. */
        const char *in_value = tr_first_disagreement(past.arena->info, packed, tr_slot_value(slot, version),
                                                     receiver->complete.tick == receiver->driver->last_tick);
        field = difference_in_records(&record, &version->record);
        field = field ? field : in_value;
        comparison->misordered |= !field && record.place.ordinal != version->record.place.ordinal;
    }
    if (field) {
        report(comparison, slot->id, field, predicted, tr_slot_value(slot, version));
    }
    return !field;
}

/* For a node that was predicted in that row. */
static bool is_extra(const tr_comparison *comparison, const tr_as_of *past, uint32_t row, tr_id node) {
    const tr_placement *placement = comparison->placement;
    const tr_slot *slot = tr_replica_find(&placement->receiver->replica, node);
    const bool extra = !tr_predicted_version(placement, slot) && !tr_is_for_mirroring(placement, slot) &&
                       !tr_is_awaited(placement, node);
    if (extra) {
        report(comparison, node, "(exists)", tr_as_of_value(past, row), NULL);
    }
    return extra;
}

/* Most rows are mirrored. A predicted one is either still there, or has an image, so no others are looked up. */
static bool has_extra_nodes(const tr_comparison *comparison, const tr_as_of *past) {
    const tr_arena *arena = past->arena;
    bool found = false;
    for (uint32_t row = 0; row < TR_MIN(past->count, arena->count); row++) {
        if (!(arena->metas.items[row].flags & TR_IS_EXTERNAL) && !tr_as_of_image(past, row)) {
            found |= is_extra(comparison, past, row, arena->ids[row]);
        }
    }
    for (const tr_delta *delta = past->oldest; delta; delta = delta->newer) {
        for (uint32_t i = 0; i < delta->records.count; i++) {
            const tr_record *image = &delta->records.items[i];
            if (!(image->meta.flags & TR_IS_EXTERNAL) && image->row < past->count &&
                tr_as_of_image(past, image->row) == image) {
                found |= is_extra(comparison, past, image->row, image->id);
            }
        }
    }
    return found;
}

tr_status tr_compare_prediction(tr_comparison *comparison, tr_typeset *wrong) {
    tr_world *world = comparison->placement->world;
    const tr_replica *replica = &comparison->placement->receiver->replica;
    const tr_tick tick = compared_tick(comparison);
    TR_EACH_TYPE(type, &comparison->placement->predicted) {
        const tr_as_of past = comparison->pasts[type] = tr_arena_as_of(tr_arena_at(world, type), tick);
        if (!tr_as_of_index_records(&past) || !tr_as_of_index_values(&past)) {
            return tr_out_of_memory(world);
        }
        if (has_extra_nodes(comparison, &past)) {
            tr_typeset_add(wrong, type);
        }
    }
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        const tr_slot *slot = &replica->slots.items[i];
        const tr_version *version = tr_predicted_version(comparison->placement, slot);
        if (version && !agrees(comparison, slot, version)) {
            tr_typeset_add(wrong, tr_id_type(slot->id));
        }
    }
    const tr_status status = comparison->misordered ? tr_place_in_order(comparison->placement) : TR_OK;
    comparison->misordered = status != TR_OK;
    return status;
}
