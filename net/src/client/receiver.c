/* A packet is read to its end before any of it counts. */
#include "receiver.h"

enum { PREFETCH_DISTANCE = 4, MAX_ARRIVING_EFFECTS = 16 * TR_MAX_STATE_EFFECTS };

typedef enum verdict { VALID, OUTDATED, INVALID, NO_MEMORY } verdict;

static verdict read_value(tr_receiver *receiver, tr_bit_reader *bits, tr_received *item) {
    const uint64_t number = item->number;
    const tr_replica *replica = &receiver->replica;
    tr_update *update = &item->update;
    const uint8_t *baseline = NULL;
    if (update->kind <= TR_UPDATE_RECORD) {
        const tr_slot *slot = tr_replica_at(replica, update->handle);
        /* Updates mostly come in the order of their handles. */
        if (slot && replica->slots.items + replica->slots.count - slot > PREFETCH_DISTANCE) {
            tr_slot_prefetch_versions(slot + PREFETCH_DISTANCE);
        }
        const tr_version *version = tr_slot_version(slot, number - update->age);
        if (!slot || !tr_version_exists(version) || version->number != number - update->age) {
            return slot && tr_slot_newest(slot) && tr_slot_newest(slot)->number >= number ? OUTDATED : INVALID;
        }
        update->record = update->kind == TR_UPDATE_VALUE ? version->record : update->record;
        baseline = tr_slot_value(slot, version);
        bits->bytes.failed |= !tr_same(update->record.id, slot->id);
    }
    const tr_layout *layout = tr_layout_of_update(receiver->driver->world, update);
    if (!layout || !tr_is_sent(tr_type_info_at(receiver->driver->world, tr_id_type(update->record.id))) ||
        bits->bytes.failed) {
        return INVALID;
    }
    tr_bytes *values = &receiver->values;
    item->size = layout->packed_size;
    if (!TR_RESERVE(&receiver->driver->session->allocator, *values, values->count + item->size)) {
        return NO_MEMORY;
    }
    memset(values->items + values->count, 0, item->size);
    tr_copy(values->items + values->count, baseline, baseline ? item->size : 0);
    tr_get_value(bits, layout,
                 tr_type_info_at(receiver->driver->world, tr_id_type(update->record.id))->replication.rules,
                 values->items + values->count);
    values->count += item->size;
    return VALID;
}

static verdict read_items(tr_receiver *receiver, const tr_state_header *header, tr_reader reader) {
    tr_bit_reader bits = {.bytes = reader};
    tr_update_context context = {.tick = receiver->driver->first_tick + header->tick,
                                 .location = tr_location_of(tr_scene(receiver->driver->world))};
    receiver->items.count = receiver->values.count = 0;
    verdict result = TR_RESERVE(&receiver->driver->session->allocator, receiver->values, 1) ? VALID : NO_MEMORY;
    bool has_effect = false;
    tr_received item;
    item.number = header->number;
    item.tick = header->tick;
    while (result == VALID && tr_get_update(&bits, &context, &item.update)) {
        if (item.update.kind == TR_UPDATE_EARLIER) {
            result = item.update.age < header->number && item.update.moved_for <= header->tick ? VALID : INVALID;
            item.number = header->number - item.update.age;
            item.tick = header->tick - item.update.moved_for;
            continue;
        }
        if (item.update.kind == TR_UPDATE_EFFECT && !has_effect) {
            receiver->first_effect = tr_get_small(&bits);
            has_effect = true;
        }
        item.value = receiver->values.count;
        item.size = 0;
        result = item.update.kind < TR_UPDATE_GONE ? read_value(receiver, &bits, &item) : VALID;
        if (!TR_RESERVE(&receiver->driver->session->allocator, receiver->items, receiver->items.count + 1)) {
            return NO_MEMORY;
        }
        receiver->items.items[receiver->items.count++] = item;
        item.number = header->number;
        item.tick = header->tick;
    }
    return result == VALID && (bits.bytes.failed || tr_reader_left(&bits.bytes) > 0) ? INVALID : result;
}

static bool take_version(tr_receiver *receiver, const tr_received *item) {
    tr_replica *replica = &receiver->replica;
    const tr_update *update = &item->update;
    const tr_version version = {item->number, receiver->driver->first_tick + item->tick, 0, update->record,
                                update->kind};
    tr_slot *slot = tr_replica_at(replica, update->handle);
    if (update->kind <= TR_UPDATE_RECORD) {
        slot->baseline = TR_MAX(slot->baseline, item->number - update->age);
        /* Whatever has come since the node came to rest was the same, up to that tick. */
        for (uint32_t i = 0; update->moved_for && i < slot->versions.count; i++) {
            tr_version *earlier = &slot->versions.items[i];
            const bool same = earlier->number >= item->number - update->age + update->rest_after;
            earlier->still = same ? TR_MAX(earlier->still, version.tick - update->moved_for) : earlier->still;
        }
    }
    /* A whole state that did not have the node says that it had not changed. */
    if (slot && slot->versions.count > 0 && slot->newest < TR_MIN(receiver->whole.number, item->number)) {
        tr_version *previous = &slot->versions.items[slot->versions.count - 1];
        previous->still = TR_MAX(previous->still, receiver->whole.tick);
    }
    return tr_replica_add(replica, &receiver->driver->session->allocator, update->handle, &version,
                          receiver->values.items + item->value, item->size);
}

/* An effect is not sent again once its packet is acknowledged, so it is kept whatever becomes of that state. */
static void take_effect(tr_receiver *receiver, uint64_t number, const tr_received *item) {
    const tr_record *effect = &item->update.record;
    const uint32_t type = tr_id_type(effect->id);
    tr_outbox_entry *entries = receiver->arriving_effects.items;
    const uint32_t count = receiver->arriving_effects.count;
    uint32_t at = count;
    while (at > 0 && entries[at - 1].sequence >= number) {
        at--;
    }
    const bool known =
        (at < count && entries[at].sequence == number) ||
        (receiver->complete.number > 0 && effect->place.tick <= receiver->driver->first_tick + receiver->complete.tick);
    if (known || count == MAX_ARRIVING_EFFECTS ||
        !tr_typeset_has(&tr_outboxes_of(receiver->driver->world)->wanted_effects, type)) {
        return;
    }
    memmove(entries + at + 1, entries + at, (count - at) * sizeof *entries);
    receiver->arriving_effects.count++;
    entries[at] = (tr_outbox_entry){.tick = effect->place.tick,
                                    .sequence = number,
                                    .id = effect->id,
                                    .node = effect->parent,
                                    .type = (uint16_t)type,
                                    .stamped = effect->meta.flags != 0};
    tr_layout_unpack(&tr_type_info_at(receiver->driver->world, type)->payload, entries[at].payload,
                     receiver->values.items + item->value, 1);
}

static void take_effects(tr_receiver *receiver) {
    uint64_t number = receiver->first_effect;
    for (uint32_t i = 0; i < receiver->items.count; i++) {
        if (receiver->items.items[i].update.kind == TR_UPDATE_EFFECT) {
            take_effect(receiver, number++, &receiver->items.items[i]);
        }
    }
}

static void take_awaited(tr_receiver *receiver, uint64_t number, const tr_update *update) {
    const tr_record *record = &update->record;
    receiver->arriving_awaited.items[receiver->arriving_awaited.count++] =
        (tr_awaited){record->id, record->meta.flags & TR_IS_COMPONENT ? record->parent : record->id,
                     number - TR_MIN(update->age, number)};
}

static bool has_packet(const tr_arrival *arrival, uint32_t index) {
    return arrival->packets[index / 64] >> index % 64 & 1;
}

/* False for none. */
static bool has_first_packets(const tr_arrival *arrival, uint32_t count) {
    uint32_t index = 0;
    while (index < count && has_packet(arrival, index)) {
        index++;
    }
    return count > 0 && index == count;
}

static void note_progress(tr_receiver *receiver) {
    const tr_arrival *arrival = &receiver->arriving;
    if (arrival->number != receiver->complete.number && has_first_packets(arrival, arrival->core_count)) {
        for (uint32_t i = 0; i < receiver->arriving_effects.count; i++) {
            receiver->effects.items[receiver->effects.count++] = receiver->arriving_effects.items[i];
        }
        receiver->arriving_effects.count = receiver->awaited.count = 0;
        for (uint32_t i = 0; i < receiver->arriving_awaited.count; i++) {
            receiver->awaited.items[receiver->awaited.count++] = receiver->arriving_awaited.items[i];
        }
        receiver->complete = *arrival;
    }
    tr_heard_state *heard = &receiver->heard[arrival->number % TR_COUNT_OF(receiver->heard)];
    *heard = (tr_heard_state){arrival->number, receiver->driver->first_tick + arrival->tick,
                              has_first_packets(arrival, arrival->count)};
    receiver->whole = heard->whole ? *heard : receiver->whole;
}

/* Only the newest state can become complete: the versions of an older one may have been ignored. */
static void count_packet(tr_receiver *receiver, const tr_state_header *header) {
    tr_arrival *arrival = &receiver->arriving;
    if (header->number > arrival->number) {
        tr_client_clock_time_state(receiver->clock, header);
        *arrival = (tr_arrival){.number = header->number,
                                .tick = header->tick,
                                .settled = header->flags & TR_IS_SETTLED,
                                .loaded = header->flags & TR_IS_LOADED};
        receiver->arriving_awaited.count = 0;
    }
    if (header->number < arrival->number || has_packet(arrival, header->index)) {
        return;
    }
    if (header->index == 0) {
        tr_client_clock_take_backlog(receiver->clock, header->backlog);
    }
    for (uint32_t i = 0; i < receiver->items.count; i++) {
        if (receiver->items.items[i].update.kind == TR_UPDATE_AWAITED) {
            take_awaited(receiver, header->number, &receiver->items.items[i].update);
        }
    }
    arrival->packets[header->index / 64] |= UINT64_C(1) << header->index % 64;
    arrival->core_count = header->flags & TR_ENDS_CORE ? header->index + 1 : arrival->core_count;
    arrival->count = header->flags & TR_ENDS_WHOLE ? header->index + 1 : arrival->count;
    note_progress(receiver);
}

/* If memory runs out, the packet is offered again, and what was taken in is ignored then. */
static bool take_items(tr_receiver *receiver) {
    const tr_allocator *allocator = &receiver->driver->session->allocator;
    uint32_t effects = receiver->arriving_effects.count;
    uint32_t awaited = receiver->arriving_awaited.count;
    for (uint32_t i = 0; i < receiver->items.count; i++) {
        const tr_received *item = &receiver->items.items[i];
        effects += item->update.kind == TR_UPDATE_EFFECT;
        awaited += item->update.kind == TR_UPDATE_AWAITED;
        if (item->update.kind != TR_UPDATE_EFFECT && item->update.kind != TR_UPDATE_AWAITED &&
            !take_version(receiver, item)) {
            return false;
        }
    }
    return TR_RESERVE(allocator, receiver->arriving_effects, effects) &&
           TR_RESERVE(allocator, receiver->effects, receiver->effects.count + effects) &&
           TR_RESERVE(allocator, receiver->arriving_awaited, awaited) &&
           TR_RESERVE(allocator, receiver->awaited, awaited);
}

static bool is_in_order(const tr_receiver *receiver, const tr_state_header *header) {
    const tr_arrival *newest = &receiver->arriving;
    return header->tick <= TR_MIN(receiver->driver->last_tick, TR_MAX_SERVED_TICKS) &&
           header->tick <= UINT64_MAX - receiver->driver->first_tick &&
           (header->number < newest->number || header->tick >= newest->tick) &&
           (header->number > newest->number || header->tick <= newest->tick);
}

tr_status tr_receiver_read(tr_receiver *receiver, tr_channel *channel, tr_reader *reader) {
    tr_state_header header;
    tr_get_state_header(reader, &header);
    const uint8_t *reading = header.index == 0 ? tr_get_bytes(reader, TR_READING_SIZE) : NULL;
    const verdict result =
        reader->failed || !is_in_order(receiver, &header) ? INVALID : read_items(receiver, &header, *reader);
    if (result == INVALID) {
        return TR_ERR_DAMAGED;
    }
    if (result == NO_MEMORY || (result == VALID && !take_items(receiver))) {
        return TR_ERR_NO_MEMORY;
    }
    receiver->oversize = header.flags & TR_IS_OVERSIZE ? header.sequence : receiver->oversize;
    if (result == OUTDATED) {
        return TR_OK;
    }
    tr_acks_add(&receiver->acks, header.sequence);
    take_effects(receiver);
    count_packet(receiver, &header);
    if (reading && tr_meter_read(receiver->driver->session, channel, reading)) {
        receiver->newest_input = header.newest_input;
        tr_input_clock_steer(&receiver->clock->input, channel, header.flags & TR_HAS_OFFSET, header.offset,
                             header.late_inputs);
    }
    return TR_OK;
}

void tr_receiver_reset(tr_receiver *receiver) {
    const tr_allocator *allocator = &receiver->driver->session->allocator;
    tr_client_clock *clock = receiver->clock;
    tr_replica_release(&receiver->replica, allocator);
    tr_free(allocator, receiver->arriving_effects.items);
    tr_free(allocator, receiver->effects.items);
    tr_free(allocator, receiver->delayed_effects.items);
    tr_free(allocator, receiver->arriving_awaited.items);
    tr_free(allocator, receiver->awaited.items);
    tr_free(allocator, receiver->items.items);
    tr_free(allocator, receiver->values.items);
    *clock = (tr_client_clock){.driver = clock->driver,
                               .input.driver = clock->driver,
                               .interpolation_ms = clock->interpolation_ms,
                               .judged_depth = clock->judged_depth};
    *receiver = (tr_receiver){.driver = receiver->driver, .clock = clock, .seat = receiver->seat};
}
