#include "stream.h"

enum {
    MAX_SEGMENTS = 4096, /* bounds the work for one acknowledgement */
    IDLE_MS = 1000       /* after which the congestion window says nothing about the path */
};

bool tr_stream_write_message(tr_stream_sender *sender, const tr_allocator *allocator, const void *data, size_t size) {
    tr_writer writer = tr_writer_onto(&sender->buffer, allocator, TR_STREAM_PREFIX + size);
    tr_put_number(&writer, size, TR_STREAM_PREFIX);
    tr_put_bytes(&writer, data, size);
    return tr_writer_commit(&writer, &sender->buffer);
}

static tr_segment *first_in_state(const tr_stream_sender *sender, tr_segment_state state) {
    for (uint32_t i = 0; i < sender->segments.count; i++) {
        if (sender->segments.items[i].state == state) {
            return &sender->segments.items[i];
        }
    }
    return NULL;
}

static void set_state(tr_stream_sender *sender, tr_segment *segment, tr_segment_state state) {
    sender->in_flight -= segment->state == TR_SEGMENT_IN_FLIGHT ? segment->size : 0;
    sender->lost_count -= segment->state == TR_SEGMENT_LOST;
    segment->state = state;
    sender->in_flight += state == TR_SEGMENT_IN_FLIGHT ? segment->size : 0;
    sender->lost_count += state == TR_SEGMENT_LOST;
}

/* A side that ends may not stay for an answer, so a message of the largest size then leaves at once. */
static uint32_t allowance(tr_stream_sender *sender, uint64_t now_ms) {
    const uint32_t exempt = sender->ending ? TR_MIN(sender->in_flight, TR_MAX_RELIABLE + TR_SEGMENT_SIZE) : 0;
    return tr_congestion_allowance(&sender->congestion, now_ms, sender->in_flight - exempt);
}

const tr_segment *tr_stream_next_segment(tr_stream_sender *sender, const tr_allocator *allocator, uint64_t now_ms) {
    tr_segment *segment = sender->lost_count ? first_in_state(sender, TR_SEGMENT_LOST) : NULL;
    uint32_t size = segment ? segment->size : (uint32_t)TR_MIN(tr_stream_end(sender) - sender->sent, TR_SEGMENT_SIZE);
    if (size == 0) {
        tr_congestion_on_idle(&sender->congestion, now_ms);
        return NULL;
    }
    if (!segment && (sender->segments.count == MAX_SEGMENTS ||
                     !TR_RESERVE(allocator, sender->segments, sender->segments.count + 1))) {
        return NULL;
    }
    if (sender->segments.count == 0 && now_ms - sender->timer_ms >= IDLE_MS) {
        tr_congestion_restart(&sender->congestion, now_ms);
    }
    const uint32_t allowed = sender->probe_due ? size : allowance(sender, now_ms);
    if (allowed == 0) {
        return NULL;
    }
    size = segment ? size : TR_MIN(size, allowed);
    tr_congestion_on_send(&sender->congestion, size);
    if (!segment) {
        segment = &sender->segments.items[sender->segments.count++];
        *segment = (tr_segment){.offset = sender->sent, .size = size, .state = TR_SEGMENT_ACKED};
        sender->sent += size;
    }
    set_state(sender, segment, TR_SEGMENT_IN_FLIGHT);
    segment->sent_ms = sender->timer_ms = now_ms;
    sender->probe_due = false;
    return segment;
}

/* Marks the segments within a range, from `*index` on. Returns how many bytes are newly acknowledged. */
static uint32_t acknowledge(tr_stream_sender *sender, uint32_t *index, tr_stream_range range) {
    uint32_t size = 0;
    for (; *index < sender->segments.count; ++*index) {
        tr_segment *segment = &sender->segments.items[*index];
        if (segment->offset + segment->size > range.end) {
            break;
        }
        if (segment->offset >= range.begin && segment->state != TR_SEGMENT_ACKED) {
            set_state(sender, segment, TR_SEGMENT_ACKED);
            sender->highest_acked = TR_MAX(sender->highest_acked, segment->offset + segment->size);
            size += segment->size;
        }
    }
    return size;
}

static void drop_acknowledged(tr_stream_sender *sender, const tr_allocator *allocator, uint64_t now_ms) {
    uint32_t count = 0;
    while (count < sender->segments.count && sender->segments.items[count].state == TR_SEGMENT_ACKED) {
        sender->acked += sender->segments.items[count++].size;
    }
    if (count == 0) {
        return;
    }
    sender->progress_ms = now_ms;
    sender->segments.count -= count;
    memmove(sender->segments.items, sender->segments.items + count, sender->segments.count * sizeof(tr_segment));
    /* Moving the rest only once it is the smaller part keeps the cost for each byte constant. */
    if (sender->acked - sender->base >= tr_stream_backlog(sender)) {
        tr_bytes_drop_front(&sender->buffer, (size_t)(sender->acked - sender->base));
        sender->base = sender->acked;
    }
    if (sender->buffer.count == 0 && sender->buffer.capacity > TR_IDLE_BUFFER) {
        tr_stream_sender_release(sender, allocator);
    }
}

void tr_stream_read_ack(tr_stream_sender *sender, const tr_allocator *allocator, uint64_t now_ms, tr_reader *reader) {
    const uint16_t age = (uint16_t)(now_ms - tr_get_number(reader, 2));
    const uint16_t receiver_ms = (uint16_t)tr_get_number(reader, 2);
    tr_stream_range range = {0, tr_get_varint(reader)};
    uint32_t index = 0;
    uint32_t size = 0;
    for (uint32_t left = tr_get_up_to(reader, TR_MAX_RANGES);; left--) {
        reader->failed |= range.end > sender->sent;
        if (reader->failed) {
            return;
        }
        size += acknowledge(sender, &index, range);
        if (left == 0) {
            break;
        }
        range.begin = range.end + tr_get_up_to(reader, UINT32_MAX);
        range.end = range.begin + tr_get_up_to(reader, UINT32_MAX);
    }
    const uint64_t sent_ms = now_ms - TR_MIN(age, now_ms);
    sender->echoed_ms = TR_MAX(sender->echoed_ms, sent_ms);
    tr_round_trip_add(&sender->trip, (uint32_t)TR_MAX(now_ms - sent_ms, 1));
    tr_congestion_on_ack(&sender->congestion, now_ms, &(tr_ack){sent_ms, receiver_ms, size});
    if (size > 0) {
        sender->timer_ms = now_ms;
        sender->timeouts = 0;
        drop_acknowledged(sender, allocator, now_ms);
    }
}

static bool is_overtaken(const tr_stream_sender *sender, const tr_segment *segment) {
    return segment->sent_ms < sender->echoed_ms ||
           (segment->sent_ms == sender->echoed_ms && segment->offset < sender->highest_acked);
}

void tr_stream_detect_loss(tr_stream_sender *sender, uint64_t now_ms) {
    if (sender->segments.count == 0) {
        sender->progress_ms = now_ms;
        return;
    }
    const uint32_t delay = tr_round_trip_loss_delay(&sender->trip);
    for (uint32_t i = 0; i < sender->segments.count; i++) {
        tr_segment *segment = &sender->segments.items[i];
        if (segment->state == TR_SEGMENT_IN_FLIGHT && is_overtaken(sender, segment) &&
            now_ms - segment->sent_ms >= delay) {
            set_state(sender, segment, TR_SEGMENT_LOST);
            tr_congestion_on_loss(&sender->congestion, segment->size);
        }
    }
    /* With no acknowledgement at all, one segment is sent again as a probe. The answer shows what else is missing. */
    if (sender->in_flight > 0 && now_ms - sender->timer_ms >= tr_round_trip_timeout(&sender->trip, sender->timeouts)) {
        set_state(sender, first_in_state(sender, TR_SEGMENT_IN_FLIGHT), TR_SEGMENT_LOST);
        sender->probe_due = true;
        sender->timer_ms = now_ms;
        if (++sender->timeouts >= 3) {
            tr_congestion_restart(&sender->congestion, now_ms);
        }
    }
}

void tr_stream_change_path(tr_stream_sender *sender, uint64_t now_ms) {
    for (uint32_t i = 0; i < sender->segments.count; i++) {
        if (sender->segments.items[i].state == TR_SEGMENT_IN_FLIGHT) {
            set_state(sender, &sender->segments.items[i], TR_SEGMENT_LOST);
        }
    }
    sender->timeouts = 0;
    tr_congestion_restart(&sender->congestion, now_ms);
}

void tr_stream_sender_release(tr_stream_sender *sender, const tr_allocator *allocator) {
    tr_free(allocator, sender->buffer.items);
    tr_free(allocator, sender->segments.items);
    sender->buffer = (tr_bytes){0};
    memset(&sender->segments, 0, sizeof sender->segments);
}
