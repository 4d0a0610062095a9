/* Implements the functions of transport.h. */
#include "state.h"

#include "net/src/transport/contract.h"

enum { STALLED_MS = 30000 /* timeout for a side that sends, but acknowledges nothing */ };

static tr_status udp_connect(void *user, const char *address, tr_connection *connection) {
    tr_udp *udp = user;
    address = address ? address : "";
    if (udp->per_seat) {
        return tr_error_set(&udp->error, TR_ERR_INVALID, "a side with per_seat keys only accepts connections");
    }
    if (strlen(address) > TR_MAX_ADDRESS) {
        return tr_error_set(&udp->error, TR_ERR_INVALID, "the address '%.32s...' is longer than %d bytes", address,
                            TR_MAX_ADDRESS);
    }
    if (udp->count == udp->max_connections) {
        return tr_error_set(&udp->error, TR_ERR_LIMIT, "all %" PRIu32 " of max_connections are in use",
                            udp->max_connections);
    }
    tr_link *link = tr_link_create(udp, TR_LINK_CALLING, 0);
    if (!link) {
        return tr_error_set(&udp->error, TR_ERR_NO_MEMORY, "out of memory for a connection");
    }
    const tr_status status = tr_call_begin(udp, link, address);
    if (status) {
        tr_link_destroy(udp, link);
        return status;
    }
    link->has_news = true;
    *connection = link->connection;
    return TR_OK;
}

/* The connection is freed by a later poll, since the user may still be reading its latest message. */
void tr_link_close(tr_udp *udp, tr_link *link) {
    link->known = link->announce = false;
    if (link->state != TR_LINK_CLOSING) {
        tr_link_set_state(udp, link, link->state == TR_LINK_OPEN ? TR_LINK_CLOSING : TR_LINK_ENDED);
        link->since_ms = udp->now_ms;
        link->has_news = link->sender.ending = true;
    }
}

static void udp_disconnect(void *user, tr_connection connection) {
    tr_link *link = tr_link_of_connection(user, connection);
    if (link) {
        tr_link_close(user, link);
    }
}

static bool is_sending(const tr_link *link) {
    return link->state == TR_LINK_OPEN || link->state == TR_LINK_CLOSING;
}

static void transmit(tr_udp *udp, tr_link *link) {
    if (link->state == TR_LINK_CALLING) {
        link->has_news = false;
        tr_call_update(udp, link);
    } else if (is_sending(link)) {
        tr_link_transmit(udp, link);
    }
}

/* All connections leave through this machine's uplink, so long streams go after the inputs of every one. */
static void transmit_streams(tr_udp *udp) {
    for (uint32_t i = 0; i < udp->slot_end; i++) {
        if (udp->slots[i] && is_sending(udp->slots[i])) {
            tr_link_transmit_stream(udp, udp->slots[i]);
        }
    }
}

static void udp_flush(void *user) {
    tr_udp *udp = user;
    for (uint32_t i = 0; i < udp->slot_end; i++) {
        if (udp->slots[i]) {
            transmit(udp, udp->slots[i]);
        }
    }
    transmit_streams(udp);
    udp->flushed = true;
}

static void run_timers(tr_udp *udp, tr_link *link) {
    if (link->state == TR_LINK_CALLING) {
        /* The time of the last poll before `connect` may be long past, so the call is timed from the next. */
        tr_call_update(udp, link);
        link->handshake.started_ms = link->handshake.started ? link->handshake.started_ms : udp->now_ms;
        link->handshake.started = true;
        return;
    }
    tr_stream_detect_loss(&link->sender, udp->now_ms);
    if (udp->now_ms - (link->state == TR_LINK_CLOSING ? link->since_ms : link->heard_ms) >= TR_SILENCE_MS) {
        tr_link_end(udp, link, TR_ERR_TRANSPORT, "timed out");
    } else if (udp->now_ms - link->sender.progress_ms >= STALLED_MS) {
        tr_link_send_closed(udp, link);
        tr_link_end(udp, link, TR_ERR_TRANSPORT, "timed out, since the other side acknowledges nothing");
    } else if (link->has_news || !udp->flushed) {
        /* For a user who flushes, the rest waits for that. It can then share a datagram with the frame's messages, and
         * the stream stays behind them. */
        transmit(udp, link);
    }
}

/* Frees a connection that has ended. Returns whether the user should get `event`. */
static bool remove_if_ended(tr_udp *udp, tr_link *link, tr_transport_event *event) {
    if (link->state != TR_LINK_ENDED) {
        return false;
    }
    const bool known = link->known;
    *event = (tr_transport_event){.kind = TR_TRANSPORT_DISCONNECTED, .connection = link->connection};
    tr_link_destroy(udp, link);
    return known;
}

/* Gives the next event that the latest datagram has caused. */
static bool next_event(tr_udp *udp, tr_transport_event *event) {
    tr_link *link = udp->current;
    tr_reader message;
    if (link->announce) {
        link->announce = false;
        link->known = true;
        *event = (tr_transport_event){
            .kind = TR_TRANSPORT_CONNECTED, .connection = link->connection, .identity = link->identity};
        return true;
    }
    if (tr_link_next_message(udp, link, &message)) {
        *event = (tr_transport_event){.kind = TR_TRANSPORT_RECEIVED,
                                      .connection = link->connection,
                                      .data = message.at,
                                      .size = tr_reader_left(&message)};
        return true;
    }
    udp->current = NULL;
    return remove_if_ended(udp, link, event);
}

/* The first datagram of a call in version 1 of the protocol, which had no version number. */
static bool is_first_version_call(const uint8_t *bytes, size_t size) {
    return size == 56 && bytes[0] == 0x8F && bytes[1] == 0xFF && bytes[8] == 0x82 && bytes[9] == 0xFF;
}

static void read_datagram(tr_udp *udp) {
    tr_route from = {{{0}}, {{0}}};
    size_t size = 0;
    if (!udp->datagrams.receive(udp->datagrams.user, udp->caller_ns, &from, udp->datagram, &size)) {
        udp->read_count = TR_LOOP_BUDGET;
        return;
    }
    udp->read_count++;
    udp->stats.datagrams_received++;
    udp->stats.bytes_received += size;
    udp->frames = (tr_reader){0};
    if (size == 0 || size > TR_MAX_DATAGRAM) {
        return;
    }
    if (is_first_version_call(udp->datagram, size)) {
        udp->stats.calls_of_other_versions++;
    }
    udp->current =
        udp->datagram[0] & TR_IS_PACKET ? tr_packet_open(udp, &from, size) : tr_handshake_receive(udp, &from, size);
}

/* A loop of polls first reads what has arrived, and only then looks at the timers. So a pause of this process is not
 * taken for the other side's silence. */
static bool udp_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    tr_udp *udp = user;
    udp->now_ns += udp->has_time && now_ns > udp->caller_ns ? now_ns - udp->caller_ns : 0;
    udp->now_ms = udp->now_ns / 1000000;
    udp->caller_ns = now_ns;
    udp->has_time = true;
    while (udp->current || udp->read_count < TR_LOOP_BUDGET) {
        if (!udp->current) {
            read_datagram(udp);
        } else if (next_event(udp, event)) {
            return true;
        }
    }
    while (udp->swept < udp->slot_end) {
        tr_link *link = udp->slots[udp->swept++];
        if (link && link->state != TR_LINK_ENDED) {
            run_timers(udp, link);
        }
        if (link && remove_if_ended(udp, link, event)) {
            return true;
        }
    }
    if (!udp->flushed) {
        transmit_streams(udp);
    }
    udp->read_count = udp->swept = 0;
    udp->flushed = false;
    return false;
}

/* Returns the connection, or NULL if the message cannot be sent on it. */
static tr_link *link_for_message(tr_udp *udp, tr_connection connection, bool reliable, size_t size) {
    tr_link *link = tr_link_of_connection(udp, connection);
    const bool open = link && link->state == TR_LINK_OPEN;
    return tr_transport_check_send(open, reliable, size, tr_udp_extra_size(udp), &udp->error) ? NULL : link;
}

static tr_status udp_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_udp *udp = user;
    tr_link *link = link_for_message(udp, connection, true, size);
    if (!link || tr_backlog_check(tr_stream_backlog(&link->sender), &udp->error)) {
        return udp->error.status;
    }
    if (!tr_stream_write_message(&link->sender, &udp->allocator, data, size)) {
        return tr_error_set(&udp->error, TR_ERR_NO_MEMORY, "out of memory for a message");
    }
    link->has_news = true;
    return TR_OK;
}

static tr_status udp_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_udp *udp = user;
    tr_link *link = link_for_message(udp, connection, false, size);
    if (!link) {
        return udp->error.status;
    }
    tr_link_queue_message(udp, link, data, size);
    link->has_news = true;
    return TR_OK;
}

static bool udp_address(void *user, tr_connection connection, char *text, size_t size) {
    const tr_udp *udp = user;
    const tr_link *link = tr_link_of_connection(udp, connection);
    const bool resolved = link && !tr_same_address(&link->route.remote, &(tr_address){{0}});
    return link && (resolved || link->state == TR_LINK_OPEN) && udp->datagrams.format &&
           udp->datagrams.format(udp->datagrams.user, &link->route.remote, text, size);
}

tr_transport tr_udp_transport(tr_udp *udp) {
    return (tr_transport){.connect = udp_connect,
                          .disconnect = udp_disconnect,
                          .poll = udp_poll,
                          .send_reliable = udp_send_reliable,
                          .send_unreliable = udp_send_unreliable,
                          .user = udp,
                          .flush = udp_flush,
                          .address = udp_address};
}
