#include "stream.h"

/* A sender's backlog passes its limit by at most one message, and one more may have arrived in part. */
enum { MAX_AHEAD = TR_MAX_BACKLOG + 2 * (TR_STREAM_PREFIX + TR_MAX_RELIABLE + TR_MAX_OVERHEAD) };

/* Merges a range into those that have arrived. Returns false if that would make too many gaps. */
static bool add_range(tr_stream_receiver *receiver, tr_stream_range added) {
    tr_stream_range *ranges = receiver->ranges;
    uint32_t first = 0;
    while (first < receiver->range_count && ranges[first].end < added.begin) {
        first++;
    }
    uint32_t after = first;
    for (; after < receiver->range_count && ranges[after].begin <= added.end; after++) {
        added = (tr_stream_range){TR_MIN(added.begin, ranges[after].begin), TR_MAX(added.end, ranges[after].end)};
    }
    const bool leaves_gap = added.begin > receiver->complete;
    const uint32_t count = first + leaves_gap + (receiver->range_count - after);
    if (count > TR_MAX_RANGES) {
        return false;
    }
    memmove(ranges + first + leaves_gap, ranges + after, (receiver->range_count - after) * sizeof *ranges);
    receiver->range_count = count;
    if (leaves_gap) {
        ranges[first] = added;
    } else {
        receiver->complete = added.end;
    }
    return true;
}

bool tr_stream_store(tr_stream_receiver *receiver, const tr_allocator *allocator, uint16_t stamp, uint64_t offset,
                     tr_reader bytes) {
    const size_t size = tr_reader_left(&bytes);
    if (size == 0 || offset > receiver->delivered + MAX_AHEAD - size) {
        return false;
    }
    const tr_stream_range fresh = {TR_MAX(offset, receiver->complete), offset + size};
    if (fresh.begin < fresh.end) {
        const uint32_t reach = (uint32_t)(fresh.end - receiver->base);
        if (!TR_RESERVE(allocator, receiver->buffer, reach) || !add_range(receiver, fresh)) {
            return true;
        }
        memcpy(receiver->buffer.items + (fresh.begin - receiver->base), bytes.at + (fresh.begin - offset),
               (size_t)(fresh.end - fresh.begin));
        receiver->buffer.count = TR_MAX(receiver->buffer.count, reach);
    }
    if (!receiver->ack_due || (uint16_t)(stamp - receiver->echo) <= INT16_MAX) {
        receiver->echo = stamp;
    }
    receiver->ack_due = true;
    return true;
}

static void drop_delivered(tr_stream_receiver *receiver, const tr_allocator *allocator) {
    const uint32_t size = (uint32_t)(receiver->delivered - receiver->base);
    if (size > 0 && size >= receiver->buffer.count - size) {
        tr_bytes_drop_front(&receiver->buffer, size);
        receiver->base = receiver->delivered;
    }
    if (receiver->buffer.count == 0 && receiver->buffer.capacity > TR_IDLE_BUFFER) {
        tr_free(allocator, receiver->buffer.items);
        receiver->buffer = (tr_bytes){0};
    }
}

tr_stream_result tr_stream_read_message(tr_stream_receiver *receiver, const tr_allocator *allocator, size_t most,
                                        tr_reader *message) {
    drop_delivered(receiver, allocator);
    const uint64_t waiting = receiver->complete - receiver->delivered;
    if (!receiver->buffer.items || waiting < TR_STREAM_PREFIX) {
        return TR_STREAM_WAITING;
    }
    const uint8_t *prefix = receiver->buffer.items + (receiver->delivered - receiver->base);
    const size_t size = (size_t)tr_load_le(prefix, TR_STREAM_PREFIX);
    if (size > most) {
        return TR_STREAM_INVALID;
    }
    if (waiting < TR_STREAM_PREFIX + size) {
        return TR_STREAM_WAITING;
    }
    *message = tr_reader_of(prefix + TR_STREAM_PREFIX, size);
    receiver->delivered += TR_STREAM_PREFIX + size;
    return TR_STREAM_MESSAGE;
}

void tr_stream_write_ack(tr_stream_receiver *receiver, uint64_t now_ms, tr_writer *writer) {
    uint64_t end = receiver->complete;
    tr_put_number(writer, receiver->echo, 2);
    tr_put_number(writer, now_ms, 2);
    tr_put_varint(writer, end);
    tr_put_varint(writer, receiver->range_count);
    for (uint32_t i = 0; i < receiver->range_count; i++) {
        tr_put_varint(writer, receiver->ranges[i].begin - end);
        end = receiver->ranges[i].end;
        tr_put_varint(writer, end - receiver->ranges[i].begin);
    }
    receiver->ack_due = false;
}
