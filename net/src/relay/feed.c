#include "feed.h"

enum {
    MIN_REPEATED = 64, /* bytes, which in a small match are all that is unacknowledged */
    PACKET_ROOM = TR_MAX_PACKET - 80,
    MAX_UNRELIABLE = 4 * PACKET_ROOM, /* bytes in one send */
    RELIABLE_ROOM = 8000,
    MAX_RELIABLE_PACKETS = 32 /* in one send, which is more than a tick's commands from every seat */
};

void tr_feed_begin(tr_feed *feed, uint64_t offset) {
    *feed = (tr_feed){.start = offset, .acknowledged = offset};
    for (size_t i = 0; i < TR_COUNT_OF(feed->sent); i++) {
        feed->sent[i] = offset;
    }
}

bool tr_feed_is_plausible(const tr_feed *feed, const tr_progress *progress) {
    return progress->received <= feed->sent[0] - feed->start;
}

void tr_feed_acknowledge(tr_feed *feed, const tr_progress *progress) {
    const uint64_t received = feed->start + progress->received;
    if (received >= feed->acknowledged) {
        feed->acknowledged = received;
        feed->lossy = progress->lossy;
        feed->repair_until = progress->has_gap && received >= feed->repair_until ? feed->sent[0] : feed->repair_until;
    }
}

/* Writes the offset, and then as many bytes from there towards `end` as `room` allows. Returns where they end. */
static uint64_t put_part(tr_writer *writer, const tr_feed *feed, const tr_tick_log *log, uint64_t from, uint64_t end,
                         uint32_t room) {
    const size_t size = (size_t)TR_MIN(end - from, room);
    tr_put_varint(writer, from - feed->start);
    if (size > 0) {
        tr_put_bytes(writer, log->bytes.items + (from - log->start), size);
    }
    return from + size;
}

/* Returns how far the transport took the bytes. */
static uint64_t send_rest(const tr_feed *feed, tr_session *session, tr_channel *channel, const tr_tick_log *log,
                          uint64_t from, uint64_t end, bool reliable) {
    for (uint32_t i = 0; i < MAX_RELIABLE_PACKETS && from < end; i++) {
        tr_packet packet;
        const uint64_t next = put_part(tr_packet_begin(&packet, TR_PACKET_MORE_TICKS, reliable), feed, log, from, end,
                                       reliable ? RELIABLE_ROOM : PACKET_ROOM);
        if (!tr_channel_send(session, channel, &packet)) {
            break;
        }
        from = next;
    }
    return from;
}

static uint64_t first_to_send(const tr_feed *feed, uint64_t end) {
    if (feed->acknowledged < feed->repair_until) {
        return feed->acknowledged;
    }
    const uint64_t repeated = TR_MIN(feed->sent[feed->lossy ? TR_LOSSY_REPEATED_SENDS : TR_REPEATED_SENDS],
                                     feed->sent[0] - TR_MIN(feed->sent[0], MIN_REPEATED));
    const uint64_t fitting = TR_MIN(end - TR_MIN(end, MAX_UNRELIABLE), feed->sent[0]);
    return TR_MAX(TR_MAX(repeated, fitting), feed->acknowledged);
}

void tr_feed_send(tr_feed *feed, tr_session *session, tr_channel *channel, const tr_tick_log *log, uint64_t end,
                  const tr_ticks_header *header) {
    const uint64_t from = first_to_send(feed, end);
    const bool reliable = end - from > MAX_UNRELIABLE;
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_TICKS, false);
    tr_meter_write(session, channel, writer);
    tr_put_ticks_header(writer, header);
    const uint64_t next = put_part(writer, feed, log, from, end, reliable ? 0 : PACKET_ROOM);
    tr_channel_send(session, channel, &packet);
    if (reliable) {
        /* Later bytes follow these on the same way, or they would overtake them. */
        feed->repair_until = feed->acknowledged < feed->repair_until ? feed->repair_until : end;
        feed->sent_reliably =
            send_rest(feed, session, channel, log, TR_MAX(feed->acknowledged, feed->sent_reliably), end, true);
    } else {
        send_rest(feed, session, channel, log, next, end, false);
    }
    memmove(feed->sent + 1, feed->sent, sizeof feed->sent - sizeof *feed->sent);
    feed->sent[0] = end;
}
