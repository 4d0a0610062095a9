/* Assigns ENet's peers to connections, and picks the one to evict when all are taken. */
#include "state.h"

enum { SLOT_BITS = 12 };

tr_udp_slot *tr_udp_slot_of(const tr_udp *udp, const ENetPeer *peer) {
    return &udp->slots[peer - udp->host->peers];
}

ENetPeer *tr_udp_peer_of(const tr_udp *udp, tr_connection connection) {
    const uint64_t index = connection.number % (1U << SLOT_BITS);
    const bool known =
        connection.number && index < udp->host->peerCount && udp->slots[index].connection.number == connection.number;
    return known ? &udp->host->peers[index] : NULL;
}

tr_connection tr_udp_assign_connection(tr_udp *udp, const ENetPeer *peer) {
    return tr_udp_slot_of(udp, peer)->connection = (tr_connection){++udp->serial << SLOT_BITS | peer->incomingPeerID};
}

/* Packets are released only in order. ENet keeps sending past a lost packet, and a receiver whose buffer fills up
 * behind the lost packet never accepts it. */
void tr_udp_release_acknowledged(tr_udp_slot *at) {
    while (at->oldest && at->oldest->referenceCount == 1) {
        ENetPacket *packet = at->oldest;
        at->oldest = packet->userData;
        at->backlog -= tr_backlog_cost(packet->dataLength);
        enet_packet_destroy(packet);
    }
}

bool tr_udp_admit_slot(tr_udp *udp, tr_udp_slot *at) {
    if (!at->admitted && udp->admitted_count < udp->max_connections) {
        at->admitted = at->trusted = true;
        at->last_received_ms = udp->host->serviceTime;
        udp->admitted_count++;
    }
    return at->admitted;
}

static void detach_slot(tr_udp *udp, tr_udp_slot *at) {
    udp->admitted_count -= at->admitted;
    at->admitted = false;
    at->connection.number = 0;
}

void tr_udp_close_peer(tr_udp *udp, ENetPeer *peer) {
    tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    detach_slot(udp, at);
    at->last_received_ms = enet_time_get();
    tr_udp_release_acknowledged(at);
    /* ENet would also wait for its own ping, and the caller may not poll again. */
    (at->oldest ? enet_peer_disconnect_later : enet_peer_disconnect)(peer, 0);
}

void tr_udp_end_peer(tr_udp *udp, ENetPeer *peer) {
    tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    if (at->connection.number) {
        udp->ended[udp->ended_count++] = at->connection;
    }
    detach_slot(udp, at);
    enet_peer_reset(peer);
    tr_udp_release_acknowledged(at);
    *at = (tr_udp_slot){0};
}

/* Finds the address that holds more than half of the slots that are not admitted, by the Boyer-Moore majority vote.
 * Returns false if there is none. */
static bool find_majority_address(const tr_udp *udp, uint32_t *address) {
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

/* Prepares the slot that ENet will take next, which is the first free one. If none is free, evicts the oldest slot that
 * is not admitted, from the majority address if there is one. So a flood from one address only evicts itself, while any
 * number of players can share an address. */
void tr_udp_make_room(tr_udp *udp) {
    ENetHost *host = udp->host;
    size_t chosen = 0;
    while (chosen < host->peerCount && host->peers[chosen].state != ENET_PEER_STATE_DISCONNECTED) {
        chosen++;
    }
    if (chosen == host->peerCount) {
        uint32_t majority = 0;
        const bool has_majority = find_majority_address(udp, &majority);
        uint64_t oldest = UINT64_MAX;
        for (size_t i = 0; i < host->peerCount; i++) {
            const tr_udp_slot *each = &udp->slots[i];
            if (!each->admitted && each->serial < oldest &&
                (!has_majority || host->peers[i].address.host == majority)) {
                oldest = each->serial;
                chosen = i;
            }
        }
    }
    tr_udp_end_peer(udp, &host->peers[chosen]);
    udp->slots[chosen] = (tr_udp_slot){.serial = ++udp->serial, .last_received_ms = host->serviceTime};
}
