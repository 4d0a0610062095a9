/* Authenticates and reads the packets of an established connection, and follows the other side to a new address. */
#include "packet.h"

static bool is_genuine(tr_udp *udp, const tr_link *link, uint64_t number, size_t size) {
    uint8_t *packet = udp->datagram;
    return udp->encryption ? udp->encryption->open(&link->keys.receive, number, packet, TR_PACKET_HEADER, size)
                           : tr_packet_checksum(&link->keys.receive, number, packet, size) ==
                                 tr_load_le(packet + size, TR_CHECKSUM_SIZE);
}

/* Only the newest packet says where the other side is, since an older one may have been on its way before a move. */
static void note_route(tr_link *link, tr_route from, uint64_t number, size_t size) {
    const bool newest = number >= link->received.next;
    tr_path_probe *probe = &link->probe;
    if (link->outgoing) {
        from.local = (tr_address){{0}}; /* a caller follows its system's routes */
    }
    if (tr_same_address(&from.remote, &link->route.remote)) {
        link->route = newest ? from : link->route;
    } else if (probe->active && tr_same_address(&from.remote, &probe->route.remote)) {
        probe->credit += size;
    } else if (newest) {
        *probe = (tr_path_probe){.active = true, .route = from, .first_number = number, .credit = size};
        tr_crypto_random(&probe->token, sizeof probe->token);
    }
}

/* Returns whether a packet shows that the other side has not moved. One that has arrived before does too: someone who
 * sees packets could otherwise take over the route, by sending copies that arrive first. */
static bool disproves_move(const tr_link *link, const tr_route *from, uint64_t number) {
    return link->probe.active && number >= link->probe.first_number &&
           tr_same_address(&from->remote, &link->route.remote);
}

/* Other callers may have taken the last place since this one was accepted. */
static void complete_handshake(tr_udp *udp, tr_link *link) {
    link->announce = udp->count < udp->max_connections;
    if (!link->announce) {
        tr_link_send_closed(udp, link);
    }
    tr_link_set_state(udp, link, link->announce ? TR_LINK_OPEN : TR_LINK_ENDED);
}

tr_link *tr_packet_open(tr_udp *udp, const tr_route *from, size_t size) {
    const size_t trailer = tr_packet_trailer(udp);
    tr_link *link =
        size >= TR_PACKET_HEADER + trailer ? tr_link_of_id(udp, (uint32_t)tr_load_le(udp->datagram, TR_ID_SIZE)) : NULL;
    if (!link || link->state == TR_LINK_CALLING || link->state == TR_LINK_ENDED) {
        return NULL;
    }
    const uint64_t number = tr_widen_number(tr_load_le(udp->datagram + TR_ID_SIZE, TR_NUMBER_SIZE), 8 * TR_NUMBER_SIZE,
                                            link->received.next);
    const bool fresh = tr_replay_window_is_fresh(&link->received, number);
    const bool stays = disproves_move(link, from, number);
    if ((!fresh && !stays) || !is_genuine(udp, link, number, size - trailer)) {
        return NULL;
    }
    link->probe.active &= !stays;
    if (!fresh) {
        return NULL;
    }
    note_route(link, *from, number, size);
    tr_replay_window_mark(&link->received, number);
    link->heard_ms = udp->now_ms;
    if (link->state == TR_LINK_ACCEPTED) {
        complete_handshake(udp, link);
    }
    udp->current_number = number;
    udp->frames = tr_reader_of(udp->datagram + TR_PACKET_HEADER, size - TR_PACKET_HEADER - trailer);
    return link;
}

static void read_segment(tr_udp *udp, tr_link *link, tr_reader *frames) {
    const uint16_t stamp = (uint16_t)tr_get_number(frames, 2);
    const uint64_t offset = tr_get_varint(frames);
    const tr_reader bytes = tr_get_blob(frames, TR_MAX_DATAGRAM);
    if (!frames->failed && link->state == TR_LINK_OPEN) {
        frames->failed = !tr_stream_store(&link->receiver, &udp->allocator, stamp, offset, bytes);
    }
}

static void read_response(const tr_udp *udp, tr_link *link, tr_reader *frames) {
    const uint64_t token = tr_get_number(frames, TR_TOKEN_SIZE);
    if (!frames->failed && link->probe.active && token == link->probe.token) {
        link->route = link->probe.route;
        link->probe.active = false;
        link->close_retry_ms = 0;
        tr_stream_change_path(&link->sender, udp->now_ms);
    }
}

static void read_head(const tr_udp *udp, tr_link *link, tr_reader *frames) {
    const uint8_t *bytes = tr_get_bytes(frames, sizeof link->head);
    if (bytes) {
        memcpy(link->head, bytes, sizeof link->head);
        link->tail_number = udp->current_number + 1;
    }
}

static bool read_tail(tr_udp *udp, tr_link *link, tr_reader *frames, tr_reader *message) {
    const tr_reader tail = tr_get_blob(frames, (uint32_t)(TR_MAX_PACKET + tr_udp_extra_size(udp) - sizeof link->head));
    if (frames->failed || link->tail_number == 0 || link->tail_number != udp->current_number) {
        return false;
    }
    link->tail_number = 0;
    memcpy(udp->joined, link->head, sizeof link->head);
    memcpy(udp->joined + sizeof link->head, tail.at, tr_reader_left(&tail));
    *message = tr_reader_of(udp->joined, sizeof link->head + tr_reader_left(&tail));
    return true;
}

/* Returns whether the frame gives an unreliable message. */
static bool read_frame(tr_udp *udp, tr_link *link, tr_reader *message) {
    tr_reader *frames = &udp->frames;
    const uint32_t kind = tr_get_up_to(frames, (uint32_t)(TR_FRAME_MESSAGE + TR_MAX_PACKET + tr_udp_extra_size(udp)));
    switch (kind) {
    case TR_FRAME_STREAM:
        read_segment(udp, link, frames);
        return false;
    case TR_FRAME_ACK:
        tr_stream_read_ack(&link->sender, &udp->allocator, udp->now_ms, frames);
        return false;
    case TR_FRAME_CLOSE:
        link->remote_end = tr_get_varint(frames);
        link->remote_closed = true;
        return false;
    case TR_FRAME_CLOSED:
        tr_link_end(udp, link, TR_ERR_TRANSPORT, "ended");
        return false;
    case TR_FRAME_CHALLENGE:
        link->challenge = tr_get_number(frames, TR_TOKEN_SIZE);
        link->response_due = true;
        return false;
    case TR_FRAME_RESPONSE:
        read_response(udp, link, frames);
        return false;
    case TR_FRAME_HEAD:
        read_head(udp, link, frames);
        return false;
    case TR_FRAME_TAIL:
        return read_tail(udp, link, frames, message);
    default: {
        const size_t size = kind - TR_FRAME_MESSAGE;
        const uint8_t *bytes = tr_get_bytes(frames, size);
        *message = tr_reader_of(bytes, bytes ? size : 0);
        return bytes != NULL;
    }
    }
}

bool tr_link_next_message(tr_udp *udp, tr_link *link, tr_reader *message) {
    while (link->state != TR_LINK_ENDED) {
        const bool open = link->state == TR_LINK_OPEN;
        const tr_stream_result result = open ? tr_stream_read_message(&link->receiver, &udp->allocator,
                                                                      TR_MAX_RELIABLE + tr_udp_extra_size(udp), message)
                                             : TR_STREAM_WAITING;
        if (result == TR_STREAM_MESSAGE) {
            return true;
        }
        const bool invalid = result == TR_STREAM_INVALID || udp->frames.failed;
        if (!invalid && tr_reader_has_more(&udp->frames)) {
            if (read_frame(udp, link, message) && open) {
                return true;
            }
        } else if (invalid || (link->remote_closed && (!open || link->receiver.complete >= link->remote_end))) {
            tr_link_send_closed(udp, link);
            tr_link_end(udp, link, TR_ERR_TRANSPORT,
                        invalid ? "ended, since the other side broke the protocol" : "ended");
        } else {
            break;
        }
    }
    return false;
}
