/* Which caller has which of ENet's peers, and who gives way when all are taken. */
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

tr_connection tr_udp_name_slot(tr_udp *udp, const ENetPeer *peer) {
    return tr_udp_slot_of(udp, peer)->connection = (tr_connection){++udp->serial << SLOT_BITS | peer->incomingPeerID};
}

/* In order only. ENet sends on past a lost packet, and a receiver that has filled up behind one never takes it. */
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
        at->heard_ms = udp->host->serviceTime;
        udp->admitted_count++;
    }
    return at->admitted;
}

static void disown_slot(tr_udp *udp, tr_udp_slot *at) {
    udp->admitted_count -= at->admitted;
    at->admitted = false;
    at->connection.number = 0;
}

void tr_udp_close_peer(tr_udp *udp, ENetPeer *peer) {
    tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    disown_slot(udp, at);
    at->heard_ms = enet_time_get();
    tr_udp_release_acknowledged(at);
    /* ENet would also wait for its own ping, and the caller may not poll again. */
    (at->oldest ? enet_peer_disconnect_later : enet_peer_disconnect)(peer, 0);
}

void tr_udp_end_peer(tr_udp *udp, ENetPeer *peer) {
    tr_udp_slot *at = tr_udp_slot_of(udp, peer);
    if (at->connection.number) {
        udp->ended[udp->ended_count++] = at->connection;
    }
    disown_slot(udp, at);
    enet_peer_reset(peer);
    tr_udp_release_acknowledged(at);
    *at = (tr_udp_slot){0};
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
void tr_udp_make_room(tr_udp *udp) {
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
            const tr_udp_slot *each = &udp->slots[i];
            if (!each->admitted && each->serial < oldest && (!crowded || host->peers[i].address.host == crowd)) {
                oldest = each->serial;
                chosen = i;
            }
        }
    }
    tr_udp_end_peer(udp, &host->peers[chosen]);
    udp->slots[chosen] = (tr_udp_slot){.serial = ++udp->serial, .heard_ms = host->serviceTime};
}
