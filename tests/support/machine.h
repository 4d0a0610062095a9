/* A machine is one program that plays the feature game: a peer, a server or a client, with its own heap and a
 * presentation. When memory runs out, it checks that its world is whole and goes on. It keeps nothing that grows with
 * time, and also builds without Criterion. */
#ifndef MACHINE_H
#define MACHINE_H

#include "feature_game.h"
#include "heap.h"
#include "require.h"

/* The last seat is late. In a served match, seat 0 is the server. */
typedef struct machine_desc {
    bool served;
    tr_seat seat;
    uint64_t ticks;
    uint64_t last_bet; /* if not 0, no commands are sent after this tick */
    uint32_t window, timeout_ms;
    const char *host; /* the address of seat 1, or of the server */
    tr_transport transport;
    heap *below;       /* the transport's, if that can run out too */
    const tr_key *key; /* if given, the machine adds a secure layer */
    const char *name;  /* for messages */
    bool relayed;      /* a served match goes through a relay */
} machine_desc;

typedef struct machine {
    machine_desc desc;
    heap memory;
    tr_secure *secure;
    tr_peer *peer;
    tr_server *server;
    tr_client *client;
    tr_world *world; /* NULL unless it is running */
    tr_type sprite;
    uint32_t failures; /* calls that gave TR_ERR_NO_MEMORY */
    uint32_t bets;     /* that it has sent */
    uint32_t events[TR_MATCH_DROPPED + 1];
    int64_t shown;                      /* nodes, as the reports add up */
    uint64_t sprites;                   /* made so far */
    uint64_t effects[TR_CANCELLED + 1]; /* reports, by state */
} machine;

/* Starts a machine. `m` must be zero apart from its heap, or have been stopped, and must not move afterwards. */
void machine_start(machine *m, const machine_desc *desc);
/* Updates and presents, if it is running. */
void machine_frame(machine *m, uint64_t now_ns);
bool machine_finished(const machine *m);
uint64_t machine_checksum(machine *m);
/* Stops the machine, and requires that it has freed all of its memory. */
void machine_stop(machine *m);

/* Returns whether a call ran out of memory, and if so lets the heap recover. Any other failure fails the test. */
bool machine_starved(machine *m, tr_status status, const tr_error *error);

/* The checksum of a peer match without a network, in which seats join and leave, once each, as this ledger says. */
uint64_t machine_straight_checksum(const machine_desc *desc, const Ledger *ledger);

#endif
