/* The inside of the UDP transport, which is the only user of ENet. */
#ifndef TR_UDP_STATE_H
#define TR_UDP_STATE_H

#include "net/src/transport/contract.h"
#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

#include <treering/udp.h>

#include <enet/enet.h>

/* This transport's state for the ENet peer with the same index. */
typedef struct tr_udp_slot {
    tr_connection connection; /* null unless the layer above knows of the connection */
    bool admitted;            /* counts toward max_connections */
    bool trusted;             /* has been admitted, and stays set while closing */
    bool outgoing, remote_closed;
    uint64_t serial;           /* orders the slots by age */
    uint32_t last_received_ms; /* advances only once admitted, so that others cannot stay by sending */
    uint32_t unauthenticated_bytes;
    ENetPacket *oldest, *newest; /* reliable packets from the first unacknowledged, linked by userData */
    uint32_t backlog;
} tr_udp_slot;

struct tr_udp {
    tr_allocator allocator;
    ENetHost *host;
    tr_secure *secure; /* NULL if unencrypted */
    tr_udp_slot *slots;
    tr_connection *ended; /* disconnections not yet reported; a poll empties this first, so one per slot is enough */
    uint32_t ended_count, admitted_count, max_connections;
    uint64_t serial;
    uint32_t spent; /* how much of LOOP_BUDGET this poll loop has used */
    bool swept;     /* this poll loop has checked for timeouts */
    ENetPacket *delivered;
    tr_udp_stats stats;
    tr_error error;
};

/* slots.c */
tr_udp_slot *tr_udp_slot_of(const tr_udp *udp, const ENetPeer *peer);
/* Returns the ENet peer of a connection, or NULL if the connection has ended. */
ENetPeer *tr_udp_peer_of(const tr_udp *udp, tr_connection connection);
/* Gives the peer's slot a new connection number, and returns it. */
tr_connection tr_udp_assign_connection(tr_udp *udp, const ENetPeer *peer);
/* Frees the reliable packets that have been acknowledged, and takes them off the backlog. */
void tr_udp_release_acknowledged(tr_udp_slot *at);
/* Counts the slot toward max_connections. Returns false if that many are admitted already. */
bool tr_udp_admit_slot(tr_udp *udp, tr_udp_slot *at);
/* Disconnects gracefully, once everything that was sent has arrived. */
void tr_udp_close_peer(tr_udp *udp, ENetPeer *peer);
/* Frees the peer's slot at once, without telling the other side. The next poll reports the disconnection. */
void tr_udp_end_peer(tr_udp *udp, ENetPeer *peer);
void tr_udp_make_room(tr_udp *udp);

/* packet_filter.c: ENet's `intercept` and `checksum` callbacks. */
int ENET_CALLBACK tr_udp_filter(ENetHost *host, ENetEvent *event);
enet_uint32 ENET_CALLBACK tr_udp_tag(const ENetBuffer *buffers, size_t count);

/* address.c */
tr_status tr_udp_resolve(const char *name, ENetAddress *address, tr_error *error);
tr_status tr_udp_parse_address(const char *text, ENetAddress *address, tr_error *error);
/* Writes the address as "IP:PORT". Returns false if it does not fit. */
bool tr_udp_format_address(const ENetAddress *address, char *text, size_t size);

/* transport.c */
/* Returns the unencrypted transport, which lies beneath the secure layer. */
tr_transport tr_udp_plain_transport(tr_udp *udp);
void tr_udp_release_delivered(tr_udp *udp);

#endif
