/* The inside of the UDP transport, which is the only user of ENet. */
#ifndef TR_UDP_STATE_H
#define TR_UDP_STATE_H

#include "net/src/transport/contract.h"
#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

#include <treering/udp.h>

#include <enet/enet.h>

/* Our side of the ENet peer with the same index. */
typedef struct tr_udp_slot {
    tr_connection connection; /* null unless the layer above knows of it */
    bool admitted;            /* counts toward max_connections */
    bool trusted;             /* was admitted, though it may be closing */
    bool dialled, leaving;
    uint64_t serial;   /* orders the slots by age */
    uint32_t heard_ms; /* stands still unless admitted, so that others cannot stay by talking */
    uint32_t stranger_bytes;
    ENetPacket *oldest, *newest; /* reliable packets from the first unacknowledged one on, linked by userData */
    uint32_t backlog;
} tr_udp_slot;

struct tr_udp {
    tr_allocator allocator;
    ENetHost *host;
    tr_secure *secure; /* NULL if unencrypted */
    tr_udp_slot *slots;
    tr_connection *ended; /* yet to be reported; a poll empties it first, so one for each slot is enough */
    uint32_t ended_count, admitted_count, max_connections;
    uint64_t serial;
    uint32_t spent; /* of the budget, in this poll loop */
    bool swept;     /* in this poll loop */
    ENetPacket *delivered;
    tr_udp_stats stats;
    tr_error error;
};

/* slots.c */
tr_udp_slot *tr_udp_slot_of(const tr_udp *udp, const ENetPeer *peer);
/* NULL if the connection has ended. */
ENetPeer *tr_udp_peer_of(const tr_udp *udp, tr_connection connection);
tr_connection tr_udp_name_slot(tr_udp *udp, const ENetPeer *peer);
void tr_udp_release_acknowledged(tr_udp_slot *at);
/* False if max_connections are admitted already. */
bool tr_udp_admit_slot(tr_udp *udp, tr_udp_slot *at);
/* Disconnects once what was sent has arrived. */
void tr_udp_close_peer(tr_udp *udp, ENetPeer *peer);
/* Without a word to the other side. */
void tr_udp_end_peer(tr_udp *udp, ENetPeer *peer);
void tr_udp_make_room(tr_udp *udp);

/* screen.c: ENet's `intercept` and `checksum` callbacks. */
int ENET_CALLBACK tr_udp_screen(ENetHost *host, ENetEvent *event);
enet_uint32 ENET_CALLBACK tr_udp_tag(const ENetBuffer *buffers, size_t count);

/* address.c */
tr_status tr_udp_resolve(const char *name, ENetAddress *address, tr_error *error);
tr_status tr_udp_parse_address(const char *text, ENetAddress *address, tr_error *error);
/* False if it does not fit. */
bool tr_udp_format_address(const ENetAddress *address, char *text, size_t size);

/* transport.c */
/* The one beneath the secure layer. */
tr_transport tr_udp_plain_transport(tr_udp *udp);
void tr_udp_release_delivered(tr_udp *udp);

#endif
