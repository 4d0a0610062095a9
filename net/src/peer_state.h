/* The inside of a peer. Its ticks count from the start of the match, and the world's from match.first_tick. */
#ifndef TR_PEER_STATE_H
#define TR_PEER_STATE_H

#include "packet.h"

#include "sim/src/world.h"

#include <treering/peer.h>

enum {
    TR_CHECK_INTERVAL = 4, /* ticks between compared checksums */
    TR_MAX_CALLERS = 2 * TR_MAX_PEERS,
    TR_MAX_PEER_EVENTS = 4 * TR_MAX_PEERS
};

#define TR_WHOLE_TICK UINT64_C(1000000000)
/* What is owed at a start. The extra half keeps frames that run at the tick rate away from the edge between two
 * ticks, where the least jitter would give some frames none and others two. */
#define TR_FIRST_TICK_OWED (TR_WHOLE_TICK * 3 / 2)

/* A connection, whether or not it has said who it is. */
typedef struct tr_caller {
    tr_connection connection;
    tr_seat dialled; /* the seat that we connected to, if it was we who connected */
    tr_seat seat;    /* once its hello is accepted */
    bool owes_hello; /* ours is yet to be sent */
} tr_caller;

typedef struct tr_remote {
    tr_connection connection; /* null before it has joined, and after it has left */
    bool joined;
    bool owes_ack;
    bool desynced;
    uint64_t acknowledged;               /* it has our inputs up to here */
    uint64_t check_sent, check_received; /* the latest ticks */
} tr_remote;

/* Every seat's checksum of one tick, as far as they are known. */
typedef struct tr_check_slot {
    uint64_t tick;
    uint32_t known; /* a bit per seat */
    uint64_t checksums[TR_MAX_PEERS];
} tr_check_slot;

struct tr_peer {
    tr_allocator allocator;
    tr_world *world;
    tr_transport transport;
    tr_input_fn *input;
    void *user;
    tr_hello hello;
    tr_seat seat, seats;
    uint32_t window, input_delay, tick_rate;
    tr_tick first_tick;
    uint64_t last_tick;

    tr_caller callers[TR_MAX_CALLERS];
    tr_remote remotes[TR_MAX_PEERS];
    bool started, updating;

    tr_input_log log;
    tr_bytes queue;   /* our commands that have no tick yet */
    uint8_t *inputs;  /* a window of them, as the world takes them */
    uint64_t reached; /* the latest tick simulated; the world is behind it only after a failure */
    uint64_t wrong;   /* the first tick that was simulated with a wrong input, or 0 */

    tr_check_slot *checks;
    uint32_t check_count;
    tr_tick_sum latest_check;

    uint64_t updated_ns, sent_ns;
    uint64_t owed; /* time not yet simulated, in parts of TR_WHOLE_TICK */

    tr_peer_event events[TR_MAX_PEER_EVENTS];
    uint32_t first_event, event_count;
    tr_peer_stats stats;
    tr_error error;
};

static inline uint64_t tr_peer_now(const tr_peer *peer) {
    return peer->world->now - peer->first_tick;
}

static inline uint64_t tr_peer_final(const tr_peer *peer) {
    return peer->world->final - peer->first_tick;
}

/* peer.c */
void tr_peer_report(tr_peer *peer, tr_peer_event_kind kind, tr_seat seat, uint64_t tick, const char *format, ...)
    TR_PRINTF(5);

/* handshake.c: who is on each connection */
tr_status tr_handshake_begin(tr_peer *peer, const tr_peer_desc *desc, tr_error *error);
tr_caller *tr_handshake_caller(tr_peer *peer, tr_connection connection);
void tr_handshake_connected(tr_peer *peer, tr_connection connection);
void tr_handshake_disconnected(tr_peer *peer, tr_caller *caller);
void tr_handshake_receive(tr_peer *peer, tr_caller *caller, const tr_hello *hello);

/* exchange.c: what goes over the transport */
void tr_exchange_receive(tr_peer *peer, uint64_t now_ns);
void tr_exchange_greet(tr_peer *peer);
void tr_exchange_send(tr_peer *peer);

/* agreement.c: comparing checksums */
void tr_agreement_note(tr_peer *peer, tr_seat seat, tr_tick_sum check);
/* Hashes the ticks that have become final. */
tr_status tr_agreement_advance(tr_peer *peer);

/* prediction.c: driving the world */
/* The tick's commands must be in the log already. */
void tr_prediction_learn(tr_peer *peer, tr_seat seat, const uint8_t *packed);
/* Rolls back if need be, and runs the ticks that are owed. A failure is the world's. */
tr_status tr_prediction_advance(tr_peer *peer);

#endif
