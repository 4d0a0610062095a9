/* Packing one state into packets, within the budget. */
#include "replicator.h"

#include <stdlib.h>

typedef struct sender {
    tr_replicator *replicator;
    const tr_world *world;
    tr_session *session;
    tr_channel *channel;
    tr_state_header header;
    bool open, empty;
    bool stopped; /* the state has all the packets that it may, or memory has run out */
    bool out_of_memory;
    uint32_t values_start; /* where the open packet's values begin in the replicator's `sent` */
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
    /* The flag that all has been delivered must not overtake an oversize value. */
    tr_writer *writer = tr_packet_begin(&s->packet, TR_PACKET_STATE, s->header.flags & TR_IS_SETTLED);
    s->header.sequence = s->replicator->sequence + 1;
    tr_put_state_header(writer, &s->header);
    if (s->header.index == 0) {
        tr_meter_write(s->session, s->channel, writer);
    }
    /* The last byte is kept for the end mark. */
    s->bits = (tr_bit_writer){writer->at, writer->end - 1, 0, 0, false};
    s->context = (tr_update_context){.tick = tr_now(s->world), .location = tr_location_of(tr_scene(s->world))};
    s->values_start = s->replicator->sent.count;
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
    tr_in_flight_close(s->replicator, s->values_start);
    return tr_channel_send(s->session, s->channel, &s->packet);
}

static void put_entry(sender *s, uint32_t handle) {
    const tr_entry *entry = &s->replicator->entries.items[handle];
    tr_update update = {.kind = TR_UPDATE_WHOLE, .handle = handle, .record = entry->record};
    if (!entry->present) {
        update.kind = entry->alive ? TR_UPDATE_UNSEEN : TR_UPDATE_GONE;
    } else if (entry->baseline && entry->sends - entry->baseline_sends < TR_MAX_VERSIONS - 1) {
        update.kind = entry->record_changed > entry->baseline ? TR_UPDATE_RECORD : TR_UPDATE_VALUE;
        update.age = s->replicator->number - entry->baseline;
        update.moved_for = entry->still ? tr_now(s->world) - entry->still : 0;
    }
    tr_put_update(&s->bits, &s->context, &update);
    if (entry->present) {
        tr_put_value(&s->bits, &tr_type_info_at(s->world, tr_id_type(entry->record.id))->layout, entry->values,
                     update.kind == TR_UPDATE_WHOLE ? NULL : entry->values + entry->size);
    }
    s->bits.failed |= !require_memory(s, tr_in_flight_add(s->replicator, &s->session->allocator, handle));
}

static void put_unit(sender *s, uint32_t first) {
    for (uint32_t at = first; at != TR_NONE && !s->bits.failed; at = s->replicator->entries.items[at].next_dirty) {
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
    tr_put_value(&s->bits, layout, packed, NULL);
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

/* A value that no packet holds goes reliably, in the place of the empty packet that it did not fit. */
static void add_oversize(sender *s, uint32_t handle) {
    s->packet.reliable = true;
    s->packet.writer.end = s->packet.bytes + sizeof s->packet.bytes - TR_SEAL_SIZE;
    s->bits.end = s->packet.writer.end - 1;
    const bool fitted = fit(s, put_entry, handle);
    if (close_packet(s) && fitted) {
        tr_entry *entry = &s->replicator->entries.items[handle];
        entry->delivered = s->replicator->number;
        if (entry->due_as_core) {
            s->replicator->oversize_tick = s->header.tick;
            s->replicator->oversize_in_core = true;
        }
    }
}

static void add_unit(sender *s, const tr_unit *unit) {
    tr_entry *entries = s->replicator->entries.items;
    for (uint32_t at = add(s, put_unit, unit->first) ? TR_NONE : unit->first; at != TR_NONE && !s->stopped;
         at = entries[at].next_dirty) {
        if (!add(s, put_entry, at) && !s->stopped) {
            add_oversize(s, at);
        }
    }
    entries[unit->handle].urgency = s->stopped ? unit->urgency : 0;
}

static int most_urgent_first(const void *a, const void *b) {
    const tr_unit *x = a;
    const tr_unit *y = b;
    if (x->urgency != y->urgency) {
        return x->urgency > y->urgency ? -1 : 1;
    }
    return (x->handle > y->handle) - (x->handle < y->handle);
}

static void add_core(sender *s, const tr_view *view) {
    for (uint32_t i = 0; i < s->replicator->effects.count; i++) {
        add(s, put_effect, i);
    }
    for (uint32_t i = 0; i < view->units.count; i++) {
        if (view->units.items[i].core) {
            add_unit(s, &view->units.items[i]);
        }
    }
    if (open_packet(s)) {
        s->packet.bytes[1] |= TR_ENDS_CORE;
        /* Later states leave an oversize value out, so they must not be complete before it has arrived. */
        if (s->replicator->oversize_in_core && s->replicator->oversize_tick < s->header.tick) {
            s->packet.reliable = true;
            close_packet(s);
        }
    }
}

/* Handles cost the fewest bits in their own order, which serves while everything fits. */
static void add_rest(sender *s, tr_view *view) {
    tr_replicator *replicator = s->replicator;
    if ((replicator->starved || replicator->number == 1) && view->units.count > 1) {
        qsort(view->units.items, view->units.count, sizeof(tr_unit), most_urgent_first);
    }
    replicator->starved = false;
    for (uint32_t i = 0; i < view->units.count && !replicator->starved; i++) {
        if (!view->units.items[i].core) {
            replicator->starved =
                s->stopped || bytes_written(s) >= replicator->allowance || replicator->in_flight >= TR_CONGESTED;
            if (!replicator->starved) {
                add_unit(s, &view->units.items[i]);
            }
        }
    }
}

bool tr_replicator_send(tr_replicator *replicator, tr_view *view, tr_session *session, tr_channel *channel,
                        tr_state_header header, uint32_t budget) {
    /* Not initialized as a whole, which would clear the packet's 16 KiB. */
    sender s;
    s.replicator = replicator;
    s.world = view->world;
    s.session = session;
    s.channel = channel;
    s.header = header;
    s.header.number = replicator->number;
    s.header.flags &= view->units.count == 0 ? UINT8_MAX : UINT8_MAX - TR_IS_SETTLED;
    s.open = s.empty = s.stopped = s.out_of_memory = false;
    replicator->allowance = TR_MIN(TR_MAX(replicator->allowance, -TR_MAX_RELIABLE), 0) + budget;
    /* A core that is too large is not held against the rest, which would then never be sent. */
    const int64_t reserved = replicator->allowance - budget + (budget + 3) / 4;
    add_core(&s, view);
    replicator->allowance = TR_MAX(replicator->allowance, reserved + bytes_written(&s));
    add_rest(&s, view);
    close_packet(&s);
    return !s.out_of_memory;
}
