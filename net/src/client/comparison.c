/* Comparing a complete state with what was predicted for its tick, by id and field. */
#include "state.h"

#include "sim/src/store/guard.h"

static void report(const tr_client *client, tr_id node, const char *field, const void *predicted,
                   const uint8_t *actual) {
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t value[TR_MAX_SENT_VALUE];
    if (!client->on_misprediction) {
        return;
    }
    if (actual) {
        tr_layout_unpack(&client->world->registry.types[tr_id_type(node)]->layout, value, actual, 1);
    }
    const tr_misprediction misprediction = {.tick = tr_client_tick(client, client->stay.complete.tick),
                                            .node = node,
                                            .type = tr_type_of(node),
                                            .field = field,
                                            .predicted = predicted,
                                            .actual = actual ? value : NULL};
    client->on_misprediction(&misprediction, client->user);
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

static bool agrees(tr_client *client, const tr_slot *slot, const tr_version *version) {
    const tr_as_of past = client->pasts[tr_id_type(slot->id)];
    const uint32_t row = tr_as_of_row(client->world, &past, slot->id);
    const uint8_t *predicted = row == TR_NONE ? NULL : tr_as_of_value(&past, row);
    const char *field = "(exists)";
    if (predicted) {
        tr_record record;
        uint8_t packed[TR_MAX_SENT_VALUE];
        tr_as_of_record(&past, row, &record);
        tr_pack_for_seat(past.arena->info, packed, predicted, version->record.meta.owner == client->seat);
        /* Nothing comes after the last tick to make up for a tolerance. */
        const char *in_value = tr_first_disagreement(past.arena->info, packed, tr_slot_value(slot, version),
                                                     client->stay.complete.tick == client->last_tick);
        field = difference_in_records(&record, &version->record);
        field = field ? field : in_value;
        client->misordered |= !field && record.place.ordinal != version->record.place.ordinal;
    }
    if (field) {
        report(client, slot->id, field, predicted, tr_slot_value(slot, version));
    }
    return !field;
}

static bool has_strays(const tr_client *client, const tr_as_of *past) {
    bool strays = false;
    for (uint32_t row = 0; row < past->count; row++) {
        tr_record record;
        tr_as_of_record(past, row, &record);
        const tr_slot *slot =
            record.meta.flags & TR_IS_EXTERNAL ? NULL : tr_replica_find(&client->stay.replica, record.id);
        if (!(record.meta.flags & TR_IS_EXTERNAL) && !tr_predicted_version(client, slot) &&
            !tr_is_for_mirroring(client, slot)) {
            report(client, record.id, "(exists)", tr_as_of_value(past, row), NULL);
            strays = true;
        }
    }
    return strays;
}

tr_status tr_compare_prediction(tr_client *client, tr_typeset *wrong) {
    tr_world *world = client->world;
    const tr_replica *replica = &client->stay.replica;
    const tr_tick tick = tr_client_tick(client, client->stay.complete.tick);
    TR_EACH_TYPE(type, &client->mirror.predicted) {
        const tr_as_of past = client->pasts[type] = tr_arena_as_of(world->store.arenas[type], tick);
        if (!tr_as_of_index_records(&past) || !tr_as_of_index_values(&past)) {
            return tr_out_of_memory(world);
        }
        if (has_strays(client, &past)) {
            tr_typeset_add(wrong, type);
        }
    }
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        const tr_slot *slot = &replica->slots.items[i];
        const tr_version *version = tr_predicted_version(client, slot);
        if (version && !agrees(client, slot, version)) {
            tr_typeset_add(wrong, tr_id_type(slot->id));
        }
    }
    return TR_OK;
}
