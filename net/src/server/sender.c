/* Packing one state into packets, within the budget. */
#include "replicator.h"

typedef struct sender {
    tr_replicator *replicator;
    const tr_view *view;
    tr_visit *visits;
    const tr_world *world;
    tr_session *session;
    tr_channel *channel;
    tr_state_header header;
    bool open, empty;
    bool stopped; /* the state has all the packets that it may, or memory has run out */
    bool out_of_memory;
    bool partial;            /* it leaves out a node whose oversize value is on its way, or was not taken */
    uint32_t values_start;   /* where the open packet's values begin in the replicator's `sent` */
    tr_effect_range effects; /* in the open packet */
    tr_bit_writer bits;
    tr_update_context context;
    tr_packet packet;
} sender;

/* A point in the open packet to go back to. */
typedef struct mark {
    tr_bit_writer bits;
    tr_update_context context;
    uint32_t sent;
} mark;

static bool require_memory(sender *s, bool granted) {
    s->out_of_memory |= !granted;
    s->stopped |= !granted;
    return granted;
}

static bool begin_packet(sender *s) {
    s->stopped = s->header.index == TR_MAX_STATE_PACKETS;
    if (s->stopped || !require_memory(s, tr_in_flight_open(s->replicator, &s->session->allocator))) {
        return false;
    }
    tr_writer *writer = tr_packet_begin(&s->packet, TR_PACKET_STATE, false);
    s->header.sequence = s->replicator->sequence + 1;
    tr_put_state_header(writer, &s->header);
    if (s->header.index == 0) {
        tr_meter_write(s->session, s->channel, writer);
    }
    /* The last byte is kept for the end mark. */
    s->bits = (tr_bit_writer){writer->at, writer->end - 1, 0, 0, false};
    s->context = (tr_update_context){.tick = tr_now(s->world), .location = tr_location_of(tr_scene(s->world))};
    s->values_start = s->replicator->sent.count;
    s->effects = (tr_effect_range){0};
    s->open = s->empty = true;
    return true;
}

static bool open_packet(sender *s) {
    return !s->stopped && (s->open || begin_packet(s));
}

static int64_t bytes_written(const sender *s) {
    return s->open ? s->bits.at - s->packet.bytes + 1 + TR_SEAL_SIZE : 0;
}

/* One that the transport does not take counts as lost. */
static bool close_packet(sender *s) {
    if (!s->open) {
        return false;
    }
    s->replicator->allowance -= bytes_written(s);
    *s->bits.at = (uint8_t)s->bits.held;
    s->packet.writer.at = s->bits.at + 1;
    s->open = false;
    s->header.index++;
    tr_in_flight_close(s->replicator, s->values_start, s->effects);
    return tr_channel_send(s->session, s->channel, &s->packet);
}

/* Nothing more is sent of a node until its oversize value has arrived. A client must know not to compare it. */
static void put_awaited(sender *s, const tr_entry *entry) {
    s->partial = true;
    if (entry->due_as_core) {
        const uint64_t age = s->replicator->number - entry->changed;
        tr_put_update(&s->bits, &s->context, &(tr_update){TR_UPDATE_AWAITED, .age = age, .record = entry->record});
    }
}

/* tr_recall moves a node from one of its turns to the next, so its client must start it from a turn too. */
static tr_tick still_until(const sender *s, const tr_entry *entry) {
    return tr_is_recalled(s->view, &entry->record)
               ? tr_rotation_last_turn(&s->replicator->rotation, entry->record.id, entry->still)
               : entry->still;
}

/* From the baseline to the state in which the node got the value that it rested at. */
static uint64_t states_to_rest(const tr_entry *entry) {
    const uint64_t number = entry->scanned - (entry->scanned - entry->rest_number) % (1U << TR_REST_NUMBER_BITS);
    return entry->rests_unacknowledged && number > entry->baseline ? number - entry->baseline : 0;
}

/* The node as it was in the last state that had it, which is at that tick. */
static void put_version(sender *s, uint32_t handle, tr_tick tick) {
    const tr_entry *entry = &s->replicator->entries.items[handle];
    tr_update update = {.kind = TR_UPDATE_WHOLE, .handle = handle, .record = entry->record};
    if (entry->baseline && entry->sends - entry->baseline_sends < TR_MAX_VERSIONS - 1) {
        update.kind = entry->record_changed > entry->baseline ? TR_UPDATE_RECORD : TR_UPDATE_VALUE;
        update.age = entry->scanned - entry->baseline;
        if (entry->still) {
            update.moved_for = tick - still_until(s, entry);
            update.rest_after = states_to_rest(entry);
        }
    }
    tr_put_update(&s->bits, &s->context, &update);
    const tr_type_info *info = tr_type_info_at(s->world, tr_id_type(entry->record.id));
    tr_put_value(&s->bits, &info->layout, info->replication.rules, entry->values,
                 update.kind == TR_UPDATE_WHOLE ? NULL : entry->values + entry->size);
}

static void put_removal(sender *s, uint32_t handle) {
    const tr_entry *entry = &s->replicator->entries.items[handle];
    if (entry->owes_value && entry->baseline < entry->scanned) {
        const uint32_t ticks_ago = (uint32_t)s->context.tick - entry->seen;
        tr_put_update(
            &s->bits, &s->context,
            &(tr_update){TR_UPDATE_EARLIER, .age = s->replicator->number - entry->scanned, .moved_for = ticks_ago});
        put_version(s, handle, s->context.tick - ticks_ago);
    }
    tr_put_update(&s->bits, &s->context,
                  &(tr_update){entry->alive ? TR_UPDATE_UNSEEN : TR_UPDATE_GONE, .handle = handle});
}

static void put_entry(sender *s, uint32_t handle) {
    const tr_entry *entry = &s->replicator->entries.items[handle];
    if (entry->present && entry->oversize) {
        put_awaited(s, entry);
        return;
    }
    if (entry->present) {
        put_version(s, handle, s->context.tick);
    } else {
        put_removal(s, handle);
    }
    s->bits.failed |= !require_memory(s, tr_in_flight_add(s->replicator, &s->session->allocator, handle));
}

static void put_unit(sender *s, uint32_t first) {
    for (uint32_t at = first; at != TR_NONE && !s->bits.failed; at = s->visits[at].next_dirty) {
        put_entry(s, at);
    }
}

static void put_effect(sender *s, uint32_t index) {
    const tr_outbox_entry *effect_entry = &s->replicator->effects.items[index];
    const tr_layout *layout = &tr_type_info_at(s->world, effect_entry->type)->payload;
    const tr_record effect = {effect_entry->id, effect_entry->node, .place.tick = effect_entry->tick,
                              .meta.flags = effect_entry->stamped ? TR_AWAITS_START : 0};
    uint8_t packed[TR_MAX_PAYLOAD];
    tr_layout_pack(layout, packed, effect_entry->payload, 1);
    tr_put_update(&s->bits, &s->context, &(tr_update){.kind = TR_UPDATE_EFFECT, .record = effect});
    const uint64_t number = s->replicator->first_effect + index;
    if (s->effects.end == 0) {
        tr_put_small(&s->bits, number);
    }
    tr_put_value(&s->bits, layout, NULL, packed, NULL);
    if (!s->bits.failed) {
        s->effects = (tr_effect_range){s->effects.end ? s->effects.first : number, number + 1};
    }
}

typedef void put_fn(sender *s, uint32_t what);

/* Writes all of it into the open packet, or nothing. */
static bool fit(sender *s, put_fn *put, uint32_t what) {
    const mark before = {s->bits, s->context, s->replicator->sent.count};
    put(s, what);
    const bool fitted = !s->bits.failed;
    if (!fitted) {
        s->bits = before.bits;
        s->context = before.context;
        s->replicator->sent.count = before.sent;
    }
    s->empty &= !fitted;
    return fitted;
}

/* False if it is too large for a packet of its own, or the state has stopped. */
static bool add(sender *s, put_fn *put, uint32_t what) {
    while (open_packet(s)) {
        if (fit(s, put, what)) {
            return true;
        }
        if (s->empty || s->stopped) {
            break;
        }
        close_packet(s);
    }
    return false;
}

/* A value that no packet holds goes reliably, in the place of the empty packet that it did not fit. It is sure to
 * arrive, so it is the baseline from now on. */
static bool add_oversize(sender *s, uint32_t handle) {
    s->packet.reliable = true;
    s->packet.bytes[1] |= TR_IS_OVERSIZE;
    s->packet.writer.end = s->packet.bytes + sizeof s->packet.bytes - TR_SEAL_SIZE;
    s->bits.end = s->packet.writer.end - 1;
    const bool fitted = fit(s, put_entry, handle);
    if (!close_packet(s) || !fitted) {
        s->partial = true;
        return false;
    }
    tr_entry *entry = &s->replicator->entries.items[handle];
    entry->oversize = s->replicator->sequence;
    entry->baseline = s->replicator->number;
    entry->baseline_sends = entry->sends;
    entry->still = 0;
    tr_copy(entry->values + entry->size, entry->values, entry->size);
    return true;
}

static void add_unit(sender *s, const tr_unit *unit) {
    tr_entry *entries = s->replicator->entries.items;
    const uint32_t first = s->visits[unit->handle].first_dirty;
    const bool together = add(s, put_unit, first);
    for (uint32_t at = first; at != TR_NONE; at = s->visits[at].next_dirty) {
        tr_entry *entry = &entries[at];
        if (together || add(s, put_entry, at) || (!s->stopped && add_oversize(s, at))) {
            entry->sent = entry->present && entry->oversize ? 0 : s->replicator->number;
            entry->known = entry->known || entry->present;
            entry->removed = entry->present ? entry->removed : s->context.tick;
        }
    }
    s->visits[unit->handle].first_dirty = TR_NONE;
    entries[unit->handle].urgency = s->stopped ? entries[unit->handle].urgency : 0;
}

static void add_core(sender *s, const tr_view *view) {
    for (uint32_t i = 0; i < s->replicator->effects.count; i++) {
        add(s, put_effect, i);
    }
    for (uint32_t i = 0; i < view->units.count; i++) {
        if (view->units.items[i].queue == TR_CORE_QUEUE) {
            add_unit(s, &view->units.items[i]);
        }
    }
    if (open_packet(s)) {
        s->packet.bytes[1] |= TR_ENDS_CORE;
    }
}

static int64_t bytes_left(const sender *s) {
    return s->replicator->allowance - bytes_written(s);
}

static void add_rest(sender *s, tr_view *view) {
    tr_replicator *replicator = s->replicator;
    tr_queues queues = tr_queues_begin(replicator, view, bytes_left(s));
    const tr_unit *unit;
    while ((unit = tr_queues_next(&queues)) && !s->stopped && bytes_left(s) > 0 &&
           replicator->in_flight < TR_CONGESTED) {
        const int64_t left = bytes_left(s);
        add_unit(s, unit);
        tr_queues_charge(&queues, unit, (uint32_t)(left - bytes_left(s)));
    }
    tr_queues_end(&queues);
    replicator->starved = unit || s->stopped;
    if (!replicator->starved && !s->partial && open_packet(s)) {
        s->packet.bytes[1] |= TR_ENDS_WHOLE;
    }
}

bool tr_replicator_send(tr_replicator *replicator, tr_view *view, tr_session *session, tr_channel *channel,
                        tr_state_header header, uint32_t budget) {
    /* Not initialized as a whole, which would clear the packet's 16 KiB. */
    sender s;
    s.replicator = replicator;
    s.view = view;
    s.visits = view->visits.items;
    s.world = view->world;
    s.session = session;
    s.channel = channel;
    s.header = header;
    s.header.number = replicator->number;
    s.header.flags &= view->units.count == 0 ? UINT8_MAX : UINT8_MAX - TR_IS_SETTLED;
    s.header.flags |= (replicator->loaded ? TR_IS_LOADED : 0) | (replicator->backlog ? TR_HAS_BACKLOG : 0);
    s.header.backlog = replicator->backlog;
    s.open = s.empty = s.stopped = s.out_of_memory = s.partial = false;
    replicator->allowance = TR_MIN(TR_MAX(replicator->allowance, -TR_MAX_RELIABLE), 0) + budget;
    /* A core that is too large is not held against the rest, which would then never be sent. */
    const int64_t reserved = replicator->allowance - budget + (budget + 3) / 4;
    add_core(&s, view);
    replicator->allowance = TR_MAX(replicator->allowance, reserved + bytes_written(&s));
    add_rest(&s, view);
    close_packet(&s);
    return !s.out_of_memory;
}
