/* Builds, seals and sends the packets of an established connection. */
#include "packet.h"

enum {
    KEEPALIVE_MS = 250,
    CHALLENGE_RETRY_MS = 100,
    UNPINNED_AFTER_MS = 500,
    MAX_STREAM_HEADER = 1 + 2 + TR_MAX_VARINT + 2
};
_Static_assert(TR_PACKET_HEADER + MAX_STREAM_HEADER + TR_SEGMENT_SIZE + TR_MAC_SIZE <= TR_MAX_DATAGRAM &&
                   TR_PACKET_HEADER + 2 + TR_MAX_PACKET + TR_MAC_SIZE <= TR_MAX_DATAGRAM,
               "a segment, and the largest encrypted message, each fit in a datagram");

/* `packet` has `size` bytes of frames after room for the header, and room for the trailer. */
static void seal_and_send(tr_udp *udp, tr_link *link, const tr_route *route, uint8_t *packet, size_t size) {
    const uint64_t number = link->next_number++;
    tr_store_le(tr_store_le(packet, link->remote_id, TR_ID_SIZE), number, TR_NUMBER_SIZE);
    size += TR_PACKET_HEADER;
    if (udp->encryption) {
        udp->encryption->seal(&link->keys.send, number, packet, TR_PACKET_HEADER, size);
    } else {
        tr_store_le(packet + size, tr_packet_checksum(&link->keys.send, number, packet, size), TR_CHECKSUM_SIZE);
    }
    tr_udp_send_datagram(udp, route, packet, size + tr_packet_trailer(udp));
}

static void send_packet(tr_udp *udp, tr_link *link) {
    tr_route route = link->route;
    /* A listener answers from the address that it was called at. Silence may mean that this address no longer leads
     * anywhere, so every other packet then leaves from the one that the system chooses. */
    if (udp->now_ms - link->heard_ms >= UNPINNED_AFTER_MS && link->next_number % 2 == 1) {
        route.local = (tr_address){{0}};
    }
    seal_and_send(udp, link, &route, link->packet, link->filled);
    link->filled = 0;
    link->packet_due = false;
    link->sent_ms = udp->now_ms;
}

static size_t capacity(const tr_udp *udp) {
    return TR_MAX_DATAGRAM - TR_PACKET_HEADER - tr_packet_trailer(udp);
}

/* Adds a frame of a header and a body to the packet, and first sends the packet if the frame would not fit. */
static void add_frame(tr_udp *udp, tr_link *link, const uint8_t *header, const uint8_t *header_end, const uint8_t *body,
                      size_t size) {
    const size_t header_size = (size_t)(header_end - header);
    if (link->filled + header_size + size > capacity(udp)) {
        send_packet(udp, link);
    }
    uint8_t *at = link->packet + TR_PACKET_HEADER + link->filled;
    memcpy(at, header, header_size);
    if (size > 0) {
        memcpy(at + header_size, body, size);
    }
    link->filled += (uint32_t)(header_size + size);
}

/* Adds a frame that is one or two varints, and then the body. */
static void add_simple_frame(tr_udp *udp, tr_link *link, uint64_t kind, const uint64_t *number, const uint8_t *body,
                             size_t size) {
    uint8_t header[2 * TR_MAX_VARINT];
    tr_writer writer = {header, header + sizeof header, false};
    tr_put_varint(&writer, kind);
    if (number) {
        tr_put_varint(&writer, *number);
    }
    add_frame(udp, link, header, writer.at, body, size);
}

void tr_link_queue_message(tr_udp *udp, tr_link *link, const uint8_t *data, size_t size) {
    if (2 + size <= capacity(udp)) {
        add_simple_frame(udp, link, TR_FRAME_MESSAGE + size, NULL, data, size);
        return;
    }
    /* Only an unencrypted message that uses most of TR_MAX_OVERHEAD is too large for one datagram. */
    const uint64_t rest = size - sizeof link->head;
    add_simple_frame(udp, link, TR_FRAME_HEAD, NULL, data, sizeof link->head);
    send_packet(udp, link);
    add_simple_frame(udp, link, TR_FRAME_TAIL, &rest, data + sizeof link->head, (size_t)rest);
    send_packet(udp, link);
}

static void add_ack(tr_udp *udp, tr_link *link) {
    uint8_t frame[1 + TR_MAX_ACK_SIZE] = {TR_FRAME_ACK};
    tr_writer writer = {frame + 1, frame + sizeof frame, false};
    tr_stream_write_ack(&link->receiver, udp->now_ms, &writer);
    add_frame(udp, link, frame, writer.at, NULL, 0);
}

static void add_segments(tr_udp *udp, tr_link *link) {
    for (const tr_segment *segment; (segment = tr_stream_next_segment(&link->sender, &udp->allocator, udp->now_ms));) {
        uint8_t header[MAX_STREAM_HEADER] = {TR_FRAME_STREAM};
        tr_writer writer = {header + 1, header + sizeof header, false};
        tr_put_number(&writer, udp->now_ms, 2);
        tr_put_varint(&writer, segment->offset);
        tr_put_varint(&writer, segment->size);
        add_frame(udp, link, header, writer.at, tr_segment_bytes(&link->sender, segment), segment->size);
    }
}

/* The close names the stream's end, so it need not wait for the stream to be acknowledged. */
static void add_close(tr_udp *udp, tr_link *link) {
    const uint64_t end = tr_stream_end(&link->sender);
    if (link->sender.sent == end && udp->now_ms >= link->close_retry_ms) {
        add_simple_frame(udp, link, TR_FRAME_CLOSE, &end, NULL, 0);
        link->close_retry_ms = udp->now_ms + tr_round_trip_timeout(&link->sender.trip, link->closes_sent++);
    }
}

static void add_stream(tr_udp *udp, tr_link *link) {
    add_segments(udp, link);
    if (link->state == TR_LINK_CLOSING) {
        add_close(udp, link);
    }
}

/* The source address of a packet can be forged, so the new address gets no more bytes than have come from it. */
static void send_challenge(tr_udp *udp, tr_link *link) {
    tr_path_probe *probe = &link->probe;
    const size_t size = TR_PACKET_HEADER + 1 + TR_TOKEN_SIZE + tr_packet_trailer(udp);
    if (probe->credit >= size && udp->now_ms >= probe->retry_ms) {
        uint8_t packet[TR_PACKET_HEADER + 1 + TR_TOKEN_SIZE + TR_MAC_SIZE] = {[TR_PACKET_HEADER] = TR_FRAME_CHALLENGE};
        tr_store_le(packet + TR_PACKET_HEADER + 1, probe->token, TR_TOKEN_SIZE);
        seal_and_send(udp, link, &probe->route, packet, 1 + TR_TOKEN_SIZE);
        probe->credit -= size;
        probe->retry_ms = udp->now_ms + CHALLENGE_RETRY_MS;
    }
}

/* Unreliable messages are in the packet already. A short stream shares it, which saves a datagram. */
void tr_link_transmit(tr_udp *udp, tr_link *link) {
    if (link->response_due) {
        uint8_t token[TR_TOKEN_SIZE];
        tr_store_le(token, link->challenge, sizeof token);
        add_simple_frame(udp, link, TR_FRAME_RESPONSE, NULL, token, sizeof token);
    }
    if (link->receiver.ack_due) {
        add_ack(udp, link);
    }
    if (tr_stream_is_short(&link->sender)) {
        add_stream(udp, link);
    }
    if (link->filled > 0 || link->packet_due || udp->now_ms - link->sent_ms >= KEEPALIVE_MS) {
        send_packet(udp, link);
    }
    if (link->probe.active) {
        send_challenge(udp, link);
    }
    link->response_due = link->has_news = false;
}

void tr_link_transmit_stream(tr_udp *udp, tr_link *link) {
    if (!tr_stream_is_short(&link->sender)) {
        add_stream(udp, link);
    }
    if (link->filled > 0) {
        send_packet(udp, link);
    }
}

void tr_link_send_closed(tr_udp *udp, tr_link *link) {
    add_simple_frame(udp, link, TR_FRAME_CLOSED, NULL, NULL, 0);
    send_packet(udp, link);
}
