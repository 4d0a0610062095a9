/* Implements the functions of transport.h with ENet. */
#include "state.h"

enum {
    LOOP_BUDGET = 4096, /* datagrams in one poll loop */
    SERVICE_COST = 8,   /* charged to that budget per call, since ENet does not count an oversized datagram */
    TIMEOUT_MS = 10000,
    STALLED_MS = 30000, /* timeout for a side that sends, but acknowledges nothing */
    MAX_RETRY_MS = 500
};

static void lose_peer(tr_udp *udp, ENetPeer *peer, const char *how) {
    const tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    char address[sizeof "255.255.255.255:65535"];
    if (at->outgoing && at->connection.number && tr_udp_format_address(&peer->address, address, sizeof address)) {
        tr_error_set(&udp->error, TR_ERR_TRANSPORT, "the connection to %s %s", address, how);
    }
    tr_udp_end_peer(udp, peer);
}

/* Moves ENet's counters into the totals, because the counters have only 32 bits. */
static void collect_stats(tr_udp *udp) {
    ENetHost *host = udp->host;
    udp->stats = tr_udp_get_stats(udp);
    host->totalSentData = host->totalSentPackets = host->totalReceivedData = host->totalReceivedPackets = 0;
}

static tr_status udp_connect(void *user, const char *text, tr_connection *connection) {
    tr_udp *udp = user;
    ENetAddress address = {0};
    if (tr_udp_parse_address(text ? text : "", &address, &udp->error)) {
        return udp->error.status;
    }
    if (udp->admitted_count == udp->max_connections) {
        return tr_error_set(&udp->error, TR_ERR_LIMIT, "all %" PRIu32 " of max_connections are in use",
                            udp->max_connections);
    }
    udp->host->serviceTime = enet_time_get();
    tr_udp_make_room(udp);
    ENetPeer *peer = enet_host_connect(udp->host, &address, 1, 0);
    if (!peer) {
        return tr_error_set(&udp->error, TR_ERR_NO_MEMORY, "out of memory for a connection");
    }
    enet_peer_timeout(peer, 0, STALLED_MS, STALLED_MS);
    tr_udp_slot_of(udp, peer)->outgoing = tr_udp_admit_slot(udp, tr_udp_slot_of(udp, peer));
    *connection = tr_udp_assign_connection(udp, peer);
    return TR_OK;
}

static void udp_disconnect(void *user, tr_connection connection) {
    tr_udp *udp = user;
    ENetPeer *peer = tr_udp_peer_of(udp, connection);
    if (peer) {
        tr_udp_close_peer(udp, peer);
    }
    for (uint32_t i = udp->ended_count; i-- > 0;) {
        if (udp->ended[i].number == connection.number) {
            udp->ended[i] = udp->ended[--udp->ended_count];
        }
    }
}

static bool open_peer(tr_udp *udp, ENetPeer *peer) {
    tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    enet_peer_timeout(peer, 0, STALLED_MS, STALLED_MS);
    /* Otherwise ENet drops unreliable packets whenever the round trip grows. */
    peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    peer->packetThrottleDeceleration = 0;
    if (!udp->secure && !tr_udp_admit_slot(udp, at)) {
        tr_udp_close_peer(udp, peer);
        return false;
    }
    if (!at->outgoing) {
        tr_udp_assign_connection(udp, peer);
    }
    return true;
}

/* Turns an ENet event into a transport event. Returns false if there is nothing to report. */
static bool translate(tr_udp *udp, const ENetEvent *given, tr_transport_event *event) {
    const tr_udp_slot *at = tr_udp_slot_of(udp, given->peer);
    if (given->type == ENET_EVENT_TYPE_DISCONNECT) {
        lose_peer(udp, given->peer, "ended");
        return false;
    }
    if (given->type == ENET_EVENT_TYPE_CONNECT) {
        const bool open = open_peer(udp, given->peer);
        *event = (tr_transport_event){.kind = TR_TRANSPORT_CONNECTED, .connection = at->connection};
        return open;
    }
    udp->delivered = given->packet;
    *event = (tr_transport_event){.kind = TR_TRANSPORT_RECEIVED,
                                  .connection = at->connection,
                                  .data = given->packet->data,
                                  .size = given->packet->dataLength};
    return at->connection.number != 0;
}

/* ENet doubles its wait with each retry, so after an outage it would stay silent for as long again. */
static void cap_retry_timeouts(ENetPeer *peer) {
    const uint32_t most = MAX_RETRY_MS + 2 * peer->roundTripTime;
    ENetList *sent = &peer->sentReliableCommands;
    for (ENetListIterator each = enet_list_begin(sent); each != enet_list_end(sent); each = enet_list_next(each)) {
        ENetOutgoingCommand *command = (ENetOutgoingCommand *)each;
        if (command->roundTripTimeout > most) {
            command->roundTripTimeout = most;
            peer->nextTimeout = peer->host->serviceTime;
        }
    }
}

/* Ends the connections that have timed out or were closed. ENet notices its own timeout only at a retry, which can be
 * seconds late. */
static void sweep(tr_udp *udp) {
    const uint32_t now = enet_time_get();
    for (size_t i = 0; i < udp->host->peerCount; i++) {
        ENetPeer *peer = &udp->host->peers[i];
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) {
            continue;
        }
        tr_udp_slot *at = &udp->slots[i];
        const int32_t silence = (int32_t)(now - at->last_received_ms);
        tr_udp_release_acknowledged(at);
        if (at->remote_closed || silence >= TIMEOUT_MS) {
            lose_peer(udp, peer, at->remote_closed ? "ended" : "timed out");
        } else if (at->trusted && silence >= MAX_RETRY_MS) {
            cap_retry_timeouts(peer);
        }
    }
}

/* Sends, and reads a batch of datagrams. A failure concerns one datagram, and the host goes on working. */
static bool service(tr_udp *udp, ENetEvent *event) {
    const uint32_t before = udp->host->totalReceivedPackets;
    const int result = enet_host_service(udp->host, event, 0);
    const uint32_t received = udp->host->totalReceivedPackets - before;
    udp->spent = result == 0 && received == 0 ? LOOP_BUDGET : udp->spent + SERVICE_COST + received;
    return result > 0;
}

void tr_udp_release_delivered(tr_udp *udp) {
    if (udp->delivered) {
        enet_packet_destroy(udp->delivered);
        udp->delivered = NULL;
    }
}

static bool udp_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    tr_udp *udp = user;
    (void)now_ns; /* ENet has its own clock */
    for (;;) {
        ENetEvent given;
        tr_udp_release_delivered(udp);
        if (udp->ended_count > 0) {
            *event =
                (tr_transport_event){.kind = TR_TRANSPORT_DISCONNECTED, .connection = udp->ended[--udp->ended_count]};
            return true;
        }
        const bool waiting = enet_host_check_events(udp->host, &given) > 0;
        if (waiting || udp->spent < LOOP_BUDGET) {
            if ((waiting || service(udp, &given)) && translate(udp, &given, event)) {
                return true;
            }
        } else if (!udp->swept) {
            sweep(udp);
            udp->swept = true;
        } else {
            collect_stats(udp);
            udp->spent = 0;
            udp->swept = false;
            return false;
        }
    }
}

static tr_status send_packet(tr_udp *udp, tr_connection connection, bool reliable, const void *data, size_t size) {
    ENetPeer *peer = tr_udp_peer_of(udp, connection);
    const bool open = peer && peer->state == ENET_PEER_STATE_CONNECTED;
    if (tr_transport_check_send(open, reliable, size, TR_MAX_OVERHEAD, &udp->error) || !open) {
        return TR_ERR_TRANSPORT;
    }
    tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    tr_udp_release_acknowledged(at);
    if (reliable && tr_backlog_check(at->backlog, &udp->error)) {
        return TR_ERR_LIMIT;
    }
    /* ENet drops a sequenced packet that comes late, and makes one reliable if the other side's MTU splits it. */
    const uint32_t flags =
        reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED | ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT;
    ENetPacket *packet = enet_packet_create(size ? data : NULL, size, flags);
    if (!packet || enet_peer_send(peer, 0, packet) < 0) {
        if (packet) {
            enet_packet_destroy(packet);
        }
        return tr_error_set(&udp->error, TR_ERR_NO_MEMORY, "out of memory for a message");
    }
    if (reliable) {
        packet->referenceCount++;
        if (at->oldest) {
            at->newest->userData = packet;
        } else {
            at->oldest = packet;
        }
        at->newest = packet;
        at->backlog += tr_backlog_cost(size);
    }
    return TR_OK;
}

static tr_status udp_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    return send_packet(user, connection, true, data, size);
}

static tr_status udp_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    return send_packet(user, connection, false, data, size);
}

static void udp_flush(void *user) {
    enet_host_flush(((tr_udp *)user)->host);
}

static bool udp_address(void *user, tr_connection connection, char *text, size_t size) {
    const ENetPeer *peer = tr_udp_peer_of(user, connection);
    return peer && tr_udp_format_address(&peer->address, text, size);
}

tr_transport tr_udp_plain_transport(tr_udp *udp) {
    return (tr_transport){.connect = udp_connect,
                          .disconnect = udp_disconnect,
                          .poll = udp_poll,
                          .send_reliable = udp_send_reliable,
                          .send_unreliable = udp_send_unreliable,
                          .user = udp,
                          .flush = udp_flush,
                          .address = udp_address};
}

tr_udp_stats tr_udp_get_stats(const tr_udp *udp) {
    const ENetHost *host = udp->host;
    return (tr_udp_stats){.bytes_sent = udp->stats.bytes_sent + host->totalSentData,
                          .bytes_received = udp->stats.bytes_received + host->totalReceivedData,
                          .datagrams_sent = udp->stats.datagrams_sent + host->totalSentPackets,
                          .datagrams_received = udp->stats.datagrams_received + host->totalReceivedPackets};
}
