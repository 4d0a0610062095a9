/* Filters incoming datagrams before ENet sees them. */
#include "state.h"

#include "sim/src/base/cursor.h"

enum {
    MAX_UNAUTHENTICATED_BYTES = 2048, /* ample for a handshake and its retries */
    MAX_FRAGMENTS = 32                /* of the largest message, at ENet's smallest MTU */
};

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

typedef struct header {
    uint32_t index, session, connection;
} header;

static header read_header(tr_reader *reader) {
    const uint32_t high = (uint32_t)tr_get_number(reader, 1);
    const uint32_t bits = high << 8 | (uint32_t)tr_get_number(reader, 1);
    header found = {.index = bits & ENET_PROTOCOL_MAXIMUM_PEER_ID,
                    .session = (bits & ENET_PROTOCOL_HEADER_SESSION_MASK) >> ENET_PROTOCOL_HEADER_SESSION_SHIFT};
    (void)tr_get_bytes(reader, bits & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME ? 2 : 0);
    const uint8_t *connection = tr_get_bytes(reader, sizeof found.connection);
    if (connection) {
        memcpy(&found.connection, connection, sizeof found.connection);
    }
    return found;
}

/* ENet writes the connection's id where the checksum will go, and this callback leaves the id there. Without the id,
 * two connections between the same sockets differ only by a 2-bit session number, and a late datagram of one can end
 * the other. */
enet_uint32 ENET_CALLBACK tr_udp_tag(const ENetBuffer *buffers, size_t count) {
    (void)count;
    tr_reader reader = tr_reader_of(buffers[0].data, buffers[0].dataLength);
    return read_header(&reader).connection;
}

/* Returns whether the datagram belongs to this peer's connection, by the same tests that ENet makes. */
static bool is_from(const ENetHost *host, const ENetPeer *peer, header head) {
    return peer->state != ENET_PEER_STATE_DISCONNECTED && peer->address.host == host->receivedAddress.host &&
           peer->address.port == host->receivedAddress.port &&
           (peer->outgoingPeerID == ENET_PROTOCOL_MAXIMUM_PEER_ID || head.session == peer->incomingSessionID) &&
           head.connection == peer->connectID;
}

static bool should_accept(tr_udp *udp) {
    ENetHost *host = udp->host;
    tr_reader reader = tr_reader_of(host->receivedData, host->receivedDataLength);
    const header head = read_header(&reader);
    const uint32_t index = head.index;
    const contents found = read_commands(reader);
    if (index == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        const bool is_connect = found.connects && tr_reader_left(&reader) == sizeof(ENetProtocolConnect);
        if (is_connect) {
            tr_udp_make_room(udp);
        }
        return is_connect;
    }
    if (reader.failed || index >= host->peerCount || !is_from(host, &host->peers[index], head)) {
        return false;
    }
    tr_udp_slot *at = &udp->slots[index];
    if (udp->secure && !at->trusted) {
        at->unauthenticated_bytes =
            TR_MIN(at->unauthenticated_bytes + (uint32_t)host->receivedDataLength, MAX_UNAUTHENTICATED_BYTES);
        /* ENet allocates a whole packet for its first fragment. */
        if (at->unauthenticated_bytes == MAX_UNAUTHENTICATED_BYTES || found.fragments > 0) {
            return false;
        }
    }
    at->last_received_ms = at->admitted ? host->serviceTime : at->last_received_ms;
    /* On a disconnect, ENet would discard the messages that came just before it. So drop the datagram, and let sweep()
     * end the connection after those messages are delivered. */
    if (found.disconnects && !enet_list_empty(&host->peers[index].dispatchedCommands)) {
        at->remote_closed = true;
    }
    return !at->remote_closed && found.fragments <= MAX_FRAGMENTS;
}

int ENET_CALLBACK tr_udp_filter(ENetHost *host, ENetEvent *event) {
    (void)event;
    return !should_accept(host->peers[0].data); /* a host has no user pointer of its own */
}
