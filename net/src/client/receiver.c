/* Reading a state's packets into the replica. A packet is read to its end before any of it counts. */
#include "state.h"

typedef enum verdict { SOUND, OUTDATED, SENSELESS, NO_MEMORY } verdict;

static const tr_layout *layout_for(const tr_world *world, const tr_update *update) {
    const tr_type_info *info = world->registry.types[tr_id_type(update->record.id)];
    const bool effect = update->kind == TR_UPDATE_EFFECT;
    if (!info || tr_id_type(update->record.id) == TR_SCENE_TYPE || !tr_is_sent(info) ||
        effect != (info->category == TR_EFFECT)) {
        return NULL;
    }
    return effect ? &info->payload : &info->layout;
}

static verdict read_value(tr_client *client, tr_bit_reader *bits, uint64_t number, tr_received *item) {
    const tr_replica *replica = &client->stay.replica;
    tr_update *update = &item->update;
    const uint8_t *baseline = NULL;
    if (update->kind <= TR_UPDATE_RECORD) {
        const tr_slot *slot = tr_replica_at(replica, update->handle);
        const tr_version *version = tr_slot_version(slot, number - update->age);
        if (!slot || !tr_version_exists(version) || version->number != number - update->age) {
            return slot && tr_slot_newest(slot) && tr_slot_newest(slot)->number >= number ? OUTDATED : SENSELESS;
        }
        update->record = update->kind == TR_UPDATE_VALUE ? version->record : update->record;
        baseline = tr_slot_value(slot, version);
        bits->bytes.failed |= !tr_same(update->record.id, slot->id);
    }
    const tr_layout *layout = layout_for(client->world, update);
    if (!layout || bits->bytes.failed) {
        return SENSELESS;
    }
    tr_bytes *values = &client->received_values;
    item->size = layout->packed_size;
    if (!TR_RESERVE(&client->port.allocator, *values, values->count + item->size)) {
        return NO_MEMORY;
    }
    memset(values->items + values->count, 0, item->size);
    tr_copy(values->items + values->count, baseline, baseline ? item->size : 0);
    tr_get_value(bits, layout, values->items + values->count);
    values->count += item->size;
    return SOUND;
}

static verdict read_items(tr_client *client, const tr_state_header *header, tr_reader reader) {
    tr_bit_reader bits = {.bytes = reader};
    tr_update_context context = {.tick = tr_client_tick(client, header->tick),
                                 .location = client->world->store.location};
    client->received.count = client->received_values.count = 0;
    verdict result = TR_RESERVE(&client->port.allocator, client->received_values, 1) ? SOUND : NO_MEMORY;
    for (tr_received item; result == SOUND && tr_get_update(&bits, &context, &item.update);) {
        item.value = client->received_values.count;
        item.size = 0;
        result = item.update.kind < TR_UPDATE_GONE ? read_value(client, &bits, header->number, &item) : SOUND;
        if (!TR_RESERVE(&client->port.allocator, client->received, client->received.count + 1)) {
            return NO_MEMORY;
        }
        client->received.items[client->received.count++] = item;
    }
    return result == SOUND && (bits.bytes.failed || tr_reader_left(&bits.bytes) > 0) ? SENSELESS : result;
}

static bool take_version(tr_client *client, const tr_state_header *header, const tr_received *item) {
    tr_replica *replica = &client->stay.replica;
    const tr_update *update = &item->update;
    const tr_version version = {header->number, tr_client_tick(client, header->tick), 0, update->record, update->kind};
    if (update->kind <= TR_UPDATE_RECORD) {
        tr_slot *slot = tr_replica_at(replica, update->handle);
        slot->baseline = TR_MAX(slot->baseline, header->number - update->age);
        /* Whatever has come since the baseline was the same, up to that tick. */
        for (uint32_t i = 0; update->moved_for && i < slot->versions.count; i++) {
            tr_version *earlier = &slot->versions.items[i];
            earlier->still =
                earlier->number >= header->number - update->age ? version.tick - update->moved_for : earlier->still;
        }
    }
    return tr_replica_add(replica, &client->port.allocator, update->handle, &version,
                          client->received_values.items + item->value, item->size);
}

static void take_effect(tr_client *client, uint64_t order, const tr_received *item) {
    tr_stay *stay = &client->stay;
    const tr_record *effect = &item->update.record;
    const uint32_t type = tr_id_type(effect->id);
    if (tr_typeset_has(&client->world->outboxes.wanted_effects, type) &&
        stay->arriving_effects.count < TR_MAX_STATE_EFFECTS &&
        (stay->complete.number == 0 || effect->place.tick > tr_client_tick(client, stay->complete.tick))) {
        tr_outbox_entry *post = &stay->arriving_effects.items[stay->arriving_effects.count++];
        *post = (tr_outbox_entry){.tick = effect->place.tick,
                                  .sequence = order,
                                  .id = effect->id,
                                  .node = effect->parent,
                                  .type = (uint16_t)type,
                                  .stamped = effect->meta.flags != 0};
        tr_layout_unpack(&client->world->registry.types[type]->payload, post->payload,
                         client->received_values.items + item->value, 1);
    }
}

static bool has_packet(const tr_arrival *arrival, uint32_t index) {
    return arrival->packets[index / 64] >> index % 64 & 1;
}

static void complete_if_whole(tr_stay *stay) {
    const tr_arrival *arrival = &stay->arriving;
    bool whole = arrival->core_count > 0 && arrival->number != stay->complete.number;
    for (uint32_t index = 0; whole && index < arrival->core_count; index++) {
        whole = has_packet(arrival, index);
    }
    for (uint32_t i = 0; whole && i < stay->arriving_effects.count; i++) {
        stay->effects.items[stay->effects.count++] = stay->arriving_effects.items[i];
    }
    stay->complete = whole ? *arrival : stay->complete;
}

/* Only the newest state can become complete: the versions of an older one may have been ignored. */
static void count_packet(tr_client *client, const tr_state_header *header) {
    tr_stay *stay = &client->stay;
    tr_arrival *arrival = &stay->arriving;
    if (header->number > arrival->number) {
        tr_client_clock_hear(client, header);
        *arrival =
            (tr_arrival){.number = header->number, .tick = header->tick, .settled = header->flags & TR_IS_SETTLED};
        stay->arriving_effects.count = 0;
    }
    if (header->number < arrival->number || has_packet(arrival, header->index)) {
        return;
    }
    for (uint32_t i = 0; i < client->received.count; i++) {
        if (client->received.items[i].update.kind == TR_UPDATE_EFFECT) {
            take_effect(client, (uint64_t)header->index << 32 | i, &client->received.items[i]);
        }
    }
    arrival->packets[header->index / 64] |= UINT64_C(1) << header->index % 64;
    arrival->core_count = header->flags & TR_ENDS_CORE ? header->index + 1 : arrival->core_count;
    complete_if_whole(stay);
}

/* If memory runs out, the packet is offered again, and what was taken in is ignored then. */
static bool take_items(tr_client *client, const tr_state_header *header) {
    tr_stay *stay = &client->stay;
    uint32_t effects = stay->arriving_effects.count;
    for (uint32_t i = 0; i < client->received.count; i++) {
        const tr_received *item = &client->received.items[i];
        effects += item->update.kind == TR_UPDATE_EFFECT;
        if (item->update.kind != TR_UPDATE_EFFECT && !take_version(client, header, item)) {
            return false;
        }
    }
    return TR_RESERVE(&client->port.allocator, stay->arriving_effects, effects) &&
           TR_RESERVE(&client->port.allocator, stay->effects, stay->effects.count + effects);
}

static bool is_in_order(const tr_client *client, const tr_state_header *header) {
    const tr_arrival *newest = &client->stay.arriving;
    return header->tick <= TR_MIN(client->last_tick, TR_MAX_SERVED_TICKS) &&
           header->tick <= UINT64_MAX - client->world->registry.origin.first_tick &&
           (header->number < newest->number || header->tick >= newest->tick) &&
           (header->number > newest->number || header->tick <= newest->tick);
}

tr_status tr_receive_state(tr_client *client, tr_reader *reader) {
    tr_state_header header;
    tr_get_state_header(reader, &header);
    const uint8_t *reading = header.index == 0 ? tr_get_bytes(reader, TR_READING_SIZE) : NULL;
    const verdict result =
        reader->failed || !is_in_order(client, &header) ? SENSELESS : read_items(client, &header, *reader);
    if (result != SOUND) {
        return (const tr_status[]){
            [OUTDATED] = TR_OK, [SENSELESS] = TR_ERR_DAMAGED, [NO_MEMORY] = TR_ERR_NO_MEMORY}[result];
    }
    if (!take_items(client, &header)) {
        return TR_ERR_NO_MEMORY;
    }
    tr_acks_add(&client->stay.acks, header.sequence);
    count_packet(client, &header);
    if (reading && tr_meter_read(&client->port, &client->channel, reading)) {
        client->stay.newest_input = header.newest_input;
        tr_client_clock_steer(client, &header);
    }
    return TR_OK;
}
