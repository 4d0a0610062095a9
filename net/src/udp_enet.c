#include "secure/embed.h"
#include "transport_rules.h"

#include "sim/src/cursor.h"
#include "sim/src/error.h"

#include <treering/udp.h>

#include <enet/enet.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_CONNECTIONS = 64,
    MAX_CONNECTIONS = 2048,
    SPARE_SLOTS = 256,     /* for strangers, who are callers not yet admitted, and for connections that are closing */
    STRANGER_BYTES = 2048, /* ample for a handshake and its retries */
    MAX_FRAGMENTS = 32,    /* of the largest message, at ENet's smallest MTU */
    SOCKET_BUFFER = 1 << 21,
    LOOP_BUDGET = 4096, /* datagrams in one poll loop */
    SERVICE_COST = 8,   /* of that budget for each try, since an oversized datagram is not counted */
    SLOT_BITS = 12,
    TIMEOUT_MS = 10000,
    STALLED_MS = 30000, /* for a side that talks, but acknowledges nothing */
    MAX_RETRY_MS = 500,
    FAREWELL_MS = 250
};

/* Our side of the ENet peer with the same index. */
typedef struct slot {
    tr_connection connection; /* null unless the layer above knows of it */
    bool admitted;            /* counts toward max_connections */
    bool trusted;             /* was admitted, though it may be closing */
    bool dialled, leaving;
    uint64_t serial;   /* orders the slots by age */
    uint32_t heard_ms; /* stands still unless admitted, so that others cannot stay by talking */
    uint32_t stranger_bytes;
    ENetPacket *oldest, *newest; /* reliable packets from the first unacknowledged one on, linked by userData */
    uint32_t backlog;
} slot;

struct tr_udp {
    tr_allocator allocator;
    ENetHost *host;
    tr_secure *secure; /* NULL if unencrypted */
    slot *slots;
    tr_connection *ended; /* yet to be reported; a poll empties it first, so one for each slot is enough */
    uint32_t ended_count, admitted_count, max_connections;
    uint64_t serial;
    uint32_t spent; /* of the budget, in this poll loop */
    bool swept;     /* in this poll loop */
    ENetPacket *delivered;
    tr_udp_stats stats;
    tr_error error;
};

/* Slots */

static slot *slot_of(const tr_udp *udp, const ENetPeer *peer) {
    return &udp->slots[peer - udp->host->peers];
}

static ENetPeer *peer_of(const tr_udp *udp, tr_connection connection) {
    const uint64_t index = connection.number % (1U << SLOT_BITS);
    const bool known =
        connection.number && index < udp->host->peerCount && udp->slots[index].connection.number == connection.number;
    return known ? &udp->host->peers[index] : NULL;
}

static tr_connection name_slot(tr_udp *udp, const ENetPeer *peer) {
    return slot_of(udp, peer)->connection = (tr_connection){++udp->serial << SLOT_BITS | peer->incomingPeerID};
}

/* In order only. ENet sends on past a lost packet, and a receiver that has filled up behind one never takes it. */
static void release_acknowledged(slot *at) {
    while (at->oldest && at->oldest->referenceCount == 1) {
        ENetPacket *packet = at->oldest;
        at->oldest = packet->userData;
        at->backlog -= tr_backlog_cost(packet->dataLength);
        enet_packet_destroy(packet);
    }
}

static bool admit_slot(tr_udp *udp, slot *at) {
    if (!at->admitted && udp->admitted_count < udp->max_connections) {
        at->admitted = at->trusted = true;
        at->heard_ms = udp->host->serviceTime;
        udp->admitted_count++;
    }
    return at->admitted;
}

static bool admit(void *user, tr_connection connection) {
    const ENetPeer *peer = peer_of(user, connection);
    return peer && admit_slot(user, slot_of(user, peer));
}

static void disown_slot(tr_udp *udp, slot *at) {
    udp->admitted_count -= at->admitted;
    at->admitted = false;
    at->connection.number = 0;
}

/* Without a word to the other side. */
static void end_peer(tr_udp *udp, ENetPeer *peer) {
    slot *at = slot_of(udp, peer);
    if (at->connection.number) {
        udp->ended[udp->ended_count++] = at->connection;
    }
    disown_slot(udp, at);
    enet_peer_reset(peer);
    release_acknowledged(at);
    *at = (slot){0};
}

/* The address that holds most of the slots that are not admitted, if any one does: Boyer and Moore's vote. */
static bool find_crowd(const tr_udp *udp, uint32_t *address) {
    const ENetPeer *peers = udp->host->peers;
    uint32_t lead = 0;
    for (size_t i = 0; i < udp->host->peerCount; i++) {
        if (!udp->slots[i].admitted) {
            *address = lead ? *address : peers[i].address.host;
            lead = *address == peers[i].address.host ? lead + 1 : lead - 1;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < udp->host->peerCount; i++) {
        count += !udp->slots[i].admitted && peers[i].address.host == *address;
    }
    return 2 * count > udp->host->peerCount - udp->admitted_count;
}

/* Readies the slot that ENet takes next, which is the first free one. If there is none, the oldest that is not admitted
 * gives way. A flood from one address thus only displaces itself, with no limit on players who share an address. */
static void make_room(tr_udp *udp) {
    ENetHost *host = udp->host;
    size_t chosen = 0;
    while (chosen < host->peerCount && host->peers[chosen].state != ENET_PEER_STATE_DISCONNECTED) {
        chosen++;
    }
    if (chosen == host->peerCount) {
        uint32_t crowd = 0;
        const bool crowded = find_crowd(udp, &crowd);
        uint64_t oldest = UINT64_MAX;
        for (size_t i = 0; i < host->peerCount; i++) {
            const slot *each = &udp->slots[i];
            if (!each->admitted && each->serial < oldest && (!crowded || host->peers[i].address.host == crowd)) {
                oldest = each->serial;
                chosen = i;
            }
        }
    }
    end_peer(udp, &host->peers[chosen]);
    udp->slots[chosen] = (slot){.serial = ++udp->serial, .heard_ms = host->serviceTime};
}

/* Screening datagrams before ENet sees them */

typedef struct contents {
    uint32_t fragments; /* the most that any packet claims to have */
    bool connects, disconnects;
} contents;

static contents read_commands(tr_reader reader) {
    static const uint8_t sizes[ENET_PROTOCOL_COMMAND_MASK + 1] = {
        [ENET_PROTOCOL_COMMAND_ACKNOWLEDGE] = sizeof(ENetProtocolAcknowledge),
        [ENET_PROTOCOL_COMMAND_CONNECT] = sizeof(ENetProtocolConnect),
        [ENET_PROTOCOL_COMMAND_VERIFY_CONNECT] = sizeof(ENetProtocolVerifyConnect),
        [ENET_PROTOCOL_COMMAND_DISCONNECT] = sizeof(ENetProtocolDisconnect),
        [ENET_PROTOCOL_COMMAND_PING] = sizeof(ENetProtocolPing),
        [ENET_PROTOCOL_COMMAND_SEND_RELIABLE] = sizeof(ENetProtocolSendReliable),
        [ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE] = sizeof(ENetProtocolSendUnreliable),
        [ENET_PROTOCOL_COMMAND_SEND_FRAGMENT] = sizeof(ENetProtocolSendFragment),
        [ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED] = sizeof(ENetProtocolSendUnsequenced),
        [ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT] = sizeof(ENetProtocolBandwidthLimit),
        [ENET_PROTOCOL_COMMAND_THROTTLE_CONFIGURE] = sizeof(ENetProtocolThrottleConfigure),
        [ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT] = sizeof(ENetProtocolSendFragment)};
    contents found = {0};
    while (tr_reader_has_more(&reader)) {
        const uint32_t kind = *reader.at & ENET_PROTOCOL_COMMAND_MASK;
        const uint8_t *bytes = tr_get_bytes(&reader, sizes[kind]);
        if (!bytes || sizes[kind] == 0) {
            break;
        }
        ENetProtocol command = {0};
        uint16_t payload = 0;
        memcpy(&command, bytes, sizes[kind]);
        found.connects |= kind == ENET_PROTOCOL_COMMAND_CONNECT;
        found.disconnects |= kind == ENET_PROTOCOL_COMMAND_DISCONNECT;
        if (kind == ENET_PROTOCOL_COMMAND_SEND_RELIABLE) {
            payload = command.sendReliable.dataLength;
        } else if (kind == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE) {
            payload = command.sendUnreliable.dataLength;
        } else if (kind == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED) {
            payload = command.sendUnsequenced.dataLength;
        } else if (kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT ||
                   kind == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT) {
            const uint32_t claimed = ENET_NET_TO_HOST_32(command.sendFragment.fragmentCount);
            payload = command.sendFragment.dataLength;
            found.fragments = TR_MAX(found.fragments, claimed);
        }
        (void)tr_get_bytes(&reader, ENET_NET_TO_HOST_16(payload));
    }
    return found;
}

/* The same tests as ENet makes. */
static bool is_from(const ENetHost *host, const ENetPeer *peer, uint32_t header) {
    const uint32_t session = (header & ENET_PROTOCOL_HEADER_SESSION_MASK) >> ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    return peer->state != ENET_PEER_STATE_DISCONNECTED && peer->address.host == host->receivedAddress.host &&
           peer->address.port == host->receivedAddress.port &&
           (peer->outgoingPeerID == ENET_PROTOCOL_MAXIMUM_PEER_ID || session == peer->incomingSessionID);
}

static bool may_enter(tr_udp *udp) {
    ENetHost *host = udp->host;
    tr_reader reader = tr_reader_of(host->receivedData, host->receivedDataLength);
    const uint32_t high = (uint32_t)tr_get_number(&reader, 1);
    const uint32_t header = high << 8 | (uint32_t)tr_get_number(&reader, 1);
    const uint32_t index = header & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    (void)tr_get_bytes(&reader, header & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME ? 2 : 0);
    const contents found = read_commands(reader);
    if (index == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        const bool call = found.connects && tr_reader_left(&reader) == sizeof(ENetProtocolConnect);
        if (call) {
            make_room(udp);
        }
        return call;
    }
    if (index >= host->peerCount || !is_from(host, &host->peers[index], header)) {
        return false;
    }
    slot *at = &udp->slots[index];
    if (udp->secure && !at->trusted) {
        at->stranger_bytes = TR_MIN(at->stranger_bytes + (uint32_t)host->receivedDataLength, STRANGER_BYTES);
        /* ENet allocates a whole packet for its first fragment. */
        if (at->stranger_bytes == STRANGER_BYTES || found.fragments > 0) {
            return false;
        }
    }
    at->heard_ms = at->admitted ? host->serviceTime : at->heard_ms;
    /* ENet would throw away the messages that came just before, so the sweep ends this connection instead. */
    if (found.disconnects && !enet_list_empty(&host->peers[index].dispatchedCommands)) {
        at->leaving = true;
    }
    return !at->leaving && found.fragments <= MAX_FRAGMENTS;
}

static int ENET_CALLBACK intercept(ENetHost *host, ENetEvent *event) {
    (void)event;
    return !may_enter(host->peers[0].data); /* a host has no user pointer of its own */
}

/* Addresses */

static tr_status resolve(const char *name, ENetAddress *address, tr_error *error) {
    if (enet_address_set_host_ip(address, name) < 0 && enet_address_set_host(address, name) < 0) {
        return tr_error_set(error, TR_ERR_TRANSPORT, "'%.64s' has no IPv4 address", name);
    }
    return TR_OK;
}

static tr_status parse_address(const char *text, ENetAddress *address, tr_error *error) {
    const size_t length = strcspn(text, ":");
    const char *digits = text + length + (text[length] == ':');
    const size_t count = strspn(digits, "0123456789");
    const uint32_t port = count <= 5 && digits[count] == '\0' ? (uint32_t)strtoul(digits, NULL, 10) : 0;
    if (length == 0 || strlen(text) > TR_MAX_ADDRESS || port == 0 || port > UINT16_MAX) {
        return tr_error_set(error, TR_ERR_INVALID, "'%.64s' is not HOST:PORT, with a port from 1 to 65535", text);
    }
    char name[TR_MAX_ADDRESS + 1] = {0};
    memcpy(name, text, length);
    address->port = (uint16_t)port;
    const tr_status status = resolve(name, address, error);
    if (!status && (address->host == ENET_HOST_ANY || address->host == ENET_HOST_BROADCAST)) {
        return tr_error_set(error, TR_ERR_INVALID, "'%.64s' is not the address of one machine", text);
    }
    return status;
}

static bool format_address(const ENetAddress *address, char *text, size_t size) {
    uint8_t ip[4];
    memcpy(ip, &address->host, sizeof ip);
    return (size_t)snprintf(text, size, "%d.%d.%d.%d:%d", ip[0], ip[1], ip[2], ip[3], address->port) < size;
}

static bool udp_address(void *user, tr_connection connection, char *text, size_t size) {
    const ENetPeer *peer = peer_of(user, connection);
    return peer && format_address(&peer->address, text, size);
}

/* The transport */

static void lose_peer(tr_udp *udp, ENetPeer *peer, const char *how) {
    const slot *at = slot_of(udp, peer);
    char address[sizeof "255.255.255.255:65535"];
    if (at->dialled && at->connection.number && format_address(&peer->address, address, sizeof address)) {
        tr_error_set(&udp->error, TR_ERR_TRANSPORT, "the connection to %s %s", address, how);
    }
    end_peer(udp, peer);
}

/* ENet's counters have 32 bits. */
static void collect_stats(tr_udp *udp) {
    ENetHost *host = udp->host;
    udp->stats = tr_udp_get_stats(udp);
    host->totalSentData = host->totalSentPackets = host->totalReceivedData = host->totalReceivedPackets = 0;
}

static tr_status udp_connect(void *user, const char *text, tr_connection *connection) {
    tr_udp *udp = user;
    ENetAddress address = {0};
    if (parse_address(text ? text : "", &address, &udp->error)) {
        return udp->error.status;
    }
    if (udp->admitted_count == udp->max_connections) {
        return tr_error_set(&udp->error, TR_ERR_LIMIT, "all %" PRIu32 " of max_connections are in use",
                            udp->max_connections);
    }
    udp->host->serviceTime = enet_time_get();
    make_room(udp);
    ENetPeer *peer = enet_host_connect(udp->host, &address, 1, 0);
    if (!peer) {
        return tr_error_set(&udp->error, TR_ERR_NO_MEMORY, "out of memory for a connection");
    }
    enet_peer_timeout(peer, 0, STALLED_MS, STALLED_MS);
    slot_of(udp, peer)->dialled = admit_slot(udp, slot_of(udp, peer));
    *connection = name_slot(udp, peer);
    return TR_OK;
}

static void close_peer(tr_udp *udp, ENetPeer *peer) {
    disown_slot(udp, slot_of(udp, peer));
    slot_of(udp, peer)->heard_ms = enet_time_get();
    enet_peer_disconnect_later(peer, 0);
}

static void udp_disconnect(void *user, tr_connection connection) {
    tr_udp *udp = user;
    ENetPeer *peer = peer_of(udp, connection);
    if (peer) {
        close_peer(udp, peer);
    }
    for (uint32_t i = udp->ended_count; i-- > 0;) {
        if (udp->ended[i].number == connection.number) {
            udp->ended[i] = udp->ended[--udp->ended_count];
        }
    }
}

static bool open_peer(tr_udp *udp, ENetPeer *peer) {
    slot *at = slot_of(udp, peer);
    enet_peer_timeout(peer, 0, STALLED_MS, STALLED_MS);
    /* Otherwise ENet drops unreliable packets whenever the round trip grows. */
    peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    peer->packetThrottleDeceleration = 0;
    if (!udp->secure && !admit_slot(udp, at)) {
        close_peer(udp, peer);
        return false;
    }
    if (!at->dialled) {
        name_slot(udp, peer);
    }
    return true;
}

/* Turns ENet's event into ours, or gives false. */
static bool translate(tr_udp *udp, const ENetEvent *given, tr_transport_event *event) {
    const slot *at = slot_of(udp, given->peer);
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
static void hasten_retries(ENetPeer *peer) {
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

/* ENet notices its own timeout only at a retry, which can be seconds late. */
static void sweep(tr_udp *udp) {
    const uint32_t now = enet_time_get();
    for (size_t i = 0; i < udp->host->peerCount; i++) {
        ENetPeer *peer = &udp->host->peers[i];
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) {
            continue;
        }
        slot *at = &udp->slots[i];
        const int32_t silence = (int32_t)(now - at->heard_ms);
        release_acknowledged(at);
        if (at->leaving || silence >= TIMEOUT_MS) {
            lose_peer(udp, peer, at->leaving ? "ended" : "timed out");
        } else if (at->trusted && silence >= MAX_RETRY_MS) {
            hasten_retries(peer);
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

static void release_delivered(tr_udp *udp) {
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
        release_delivered(udp);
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
    ENetPeer *peer = peer_of(udp, connection);
    const bool open = peer && peer->state == ENET_PEER_STATE_CONNECTED;
    if (tr_transport_check_send(open, reliable, size, TR_MAX_OVERHEAD, &udp->error) || !open) {
        return TR_ERR_TRANSPORT;
    }
    slot *at = slot_of(udp, peer);
    release_acknowledged(at);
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

static tr_transport plain_transport(tr_udp *udp) {
    return (tr_transport){.connect = udp_connect,
                          .disconnect = udp_disconnect,
                          .poll = udp_poll,
                          .send_reliable = udp_send_reliable,
                          .send_unreliable = udp_send_unreliable,
                          .user = udp,
                          .flush = udp_flush,
                          .address = udp_address};
}

/* The object */

static tr_status check_desc(const tr_udp_desc *desc, tr_error *error) {
    if (!desc->key && !desc->unencrypted) {
        return tr_error_set(error, TR_ERR_INVALID, "UDP needs a key, unless `unencrypted` is set");
    }
    if (desc->unencrypted && (desc->key || desc->identity || desc->per_seat)) {
        return tr_error_set(error, TR_ERR_INVALID, "`unencrypted` cannot go with a key, identity or per_seat");
    }
    if (desc->max_connections > MAX_CONNECTIONS) {
        return tr_error_set(error, TR_ERR_LIMIT, "max_connections is limited to %d", MAX_CONNECTIONS);
    }
    return TR_CHECK_RESERVED(desc, error);
}

static tr_status open_host(tr_udp *udp, const tr_udp_desc *desc, tr_error *error) {
    const char *name = desc->bind ? desc->bind : "127.0.0.1";
    const uint32_t count = udp->max_connections + SPARE_SLOTS;
    ENetAddress address = {.port = desc->port};
    udp->slots = tr_alloc_zero(&udp->allocator, count, sizeof *udp->slots);
    udp->ended = tr_alloc(&udp->allocator, count, sizeof *udp->ended);
    if (!udp->slots || !udp->ended) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
    }
    if (resolve(name, &address, error)) {
        return TR_ERR_TRANSPORT;
    }
    errno = 0;
    ENetHost *host = udp->host = enet_host_create(&address, count, 1, 0, 0);
    if (!host && errno == ENOMEM) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
    }
    if (!host) {
        return tr_error_set(error, TR_ERR_TRANSPORT,
                            "cannot bind to %.64s:%d: the port is taken or reserved, or the address is not local", name,
                            desc->port);
    }
    host->maximumPacketSize = TR_MAX_MESSAGE + TR_MAX_OVERHEAD;
    host->maximumWaitingData = (size_t)2 * TR_MAX_BACKLOG;
    host->intercept = intercept;
    host->peers[0].data = udp;
    (void)enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER);
    (void)enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, SOCKET_BUFFER);
    return TR_OK;
}

static bool add_secure_layer(tr_udp *udp, const tr_udp_desc *desc, tr_error *error) {
    udp->secure = tr_secure_create(&(tr_secure_desc){.transport = plain_transport(udp),
                                                     .key = desc->key,
                                                     .identity = desc->identity,
                                                     .per_seat = desc->per_seat,
                                                     .allocator = udp->allocator},
                                   error);
    if (udp->secure) {
        tr_secure_embed(udp->secure, admit, &udp->error);
    }
    return udp->secure;
}

static void ENET_CALLBACK carry_on(void) {
}

/* By default ENet aborts when malloc fails. Its callbacks belong to the process, so they are written only once. */
static bool start_enet(void) {
    static atomic_flag told = ATOMIC_FLAG_INIT;
    const ENetCallbacks callbacks = {.no_memory = atomic_flag_test_and_set(&told) ? NULL : carry_on};
    return enet_initialize_with_callbacks(ENET_VERSION, &callbacks) == 0;
}

tr_udp *tr_udp_create(const tr_udp_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_udp *udp = tr_alloc(&allocator, 1, sizeof *udp);
    if (!udp) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
        return NULL;
    }
    if (!start_enet()) {
        tr_free(&allocator, udp);
        tr_error_set(error, TR_ERR_TRANSPORT, "ENet could not start");
        return NULL;
    }
    *udp = (tr_udp){.allocator = allocator,
                    .max_connections = desc->max_connections ? desc->max_connections : DEFAULT_CONNECTIONS};
    if (open_host(udp, desc, error) || (desc->key && !add_secure_layer(udp, desc, error))) {
        tr_udp_destroy(udp);
        return NULL;
    }
    return udp;
}

static bool owes_messages(const tr_udp *udp) {
    for (size_t i = 0; i < udp->host->peerCount; i++) {
        release_acknowledged(&udp->slots[i]);
        if (udp->slots[i].trusted && udp->slots[i].oldest) {
            return true;
        }
    }
    return false;
}

static void close_host(tr_udp *udp) {
    ENetHost *host = udp->host;
    for (size_t i = 0; i < host->peerCount; i++) {
        close_peer(udp, &host->peers[i]);
    }
    udp->ended_count = 0;
    release_delivered(udp);
    for (const uint32_t start = enet_time_get(); owes_messages(udp) && enet_time_get() - start < FAREWELL_MS;) {
        ENetEvent ignored;
        if (enet_host_service(host, &ignored, 1) > 0 && ignored.packet) {
            enet_packet_destroy(ignored.packet);
        }
    }
    enet_host_flush(host);
    for (size_t i = 0; i < host->peerCount; i++) {
        enet_peer_disconnect_now(&host->peers[i], 0);
        release_acknowledged(&udp->slots[i]);
    }
    enet_host_destroy(host);
}

void tr_udp_destroy(tr_udp *udp) {
    if (!udp) {
        return;
    }
    tr_secure_destroy(udp->secure);
    if (udp->host) {
        close_host(udp);
    }
    enet_deinitialize();
    const tr_allocator allocator = udp->allocator;
    tr_free(&allocator, udp->slots);
    tr_free(&allocator, udp->ended);
    tr_free(&allocator, udp);
}

const tr_error *tr_udp_error(const tr_udp *udp) {
    return &udp->error;
}

tr_transport tr_udp_transport(tr_udp *udp) {
    return udp->secure ? tr_secure_transport(udp->secure) : plain_transport(udp);
}

uint16_t tr_udp_port(const tr_udp *udp) {
    return udp->host->address.port;
}

tr_udp_stats tr_udp_get_stats(const tr_udp *udp) {
    const ENetHost *host = udp->host;
    return (tr_udp_stats){.bytes_sent = udp->stats.bytes_sent + host->totalSentData,
                          .bytes_received = udp->stats.bytes_received + host->totalReceivedData,
                          .datagrams_sent = udp->stats.datagrams_sent + host->totalSentPackets,
                          .datagrams_received = udp->stats.datagrams_received + host->totalReceivedPackets};
}
