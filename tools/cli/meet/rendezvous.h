/* Passes opaque messages between the members of a room, who are those that gave the same token. It stores no message,
 * and sends each to at most one member. The transport proves addresses, and follows them when they change. */
#ifndef RENDEZVOUS_H
#define RENDEZVOUS_H

#include "protocol.h"

enum {
    RENDEZVOUS_MAX_MEMBERS = 2048,
    RENDEZVOUS_MAX_IN_ROOM = 64,
    RENDEZVOUS_MAX_PER_ADDRESS = 64, /* an IPv4 address, or an IPv6 /64 */
    RENDEZVOUS_RATE = 100,           /* messages a second from one member */
    RENDEZVOUS_BURST = 200,
    RENDEZVOUS_ENTER_SECONDS = 5,
    RENDEZVOUS_LIFE_SECONDS = 24 * 3600
};

typedef struct rendezvous_member {
    tr_connection connection;
    char origin[48]; /* what RENDEZVOUS_MAX_PER_ADDRESS counts by */
    bool entered;
    meet_token room;
    meet_name name;
    uint64_t end_ns;  /* when it is turned out */
    uint64_t paid_ns; /* its messages so far have used up its rate until then */
    uint32_t turn;    /* of its messages to any member */
} rendezvous_member;

typedef struct rendezvous_stats {
    uint64_t entered, refused; /* connections */
    uint64_t passed, dropped;  /* messages */
} rendezvous_stats;

/* Start it as zero, but for the transport. */
typedef struct rendezvous {
    tr_transport transport;
    rendezvous_stats stats;
    uint32_t count;
    rendezvous_member members[RENDEZVOUS_MAX_MEMBERS];
} rendezvous;

/* `now_ns` must not go back. */
void rendezvous_update(rendezvous *r, uint64_t now_ns);

#endif
