/* Sets up the peers of one match on one in-memory network, and plays their frames on virtual time. Each peer has a
 * number. A founder's number is its first seat, and peers that are added later get the numbers after the last seat. */
#ifndef PEER_MATCH_H
#define PEER_MATCH_H

#include <treering/treering.h>

enum { PEER_MATCH_MAX_PEERS = 64 };

/* 100 ms each way with 25% loss; and every bad condition at once. */
extern const tr_conditions peer_match_lossy, peer_match_awful;

/* Changes a peer's descriptor before it is used. It must leave `input` and `user` alone. */
typedef void peer_match_tweak_fn(tr_peer_desc *desc, void *user);

/* A tweak that gives seat 2 another game. `user` is that tr_game. */
peer_match_tweak_fn peer_match_give_seat_2_the_game;

typedef struct peer_match_desc {
    const tr_game *game; /* default tally */
    bool join_log;       /* play the join log game, so that joins and leaves count in the straight run */
    tr_seat seats;       /* default 2 */
    uint32_t late_seats;
    uint64_t ticks; /* default 120 */
    tr_tick first_tick;
    uint64_t seed; /* for the network and the bots */
    tr_conditions conditions;
    const tr_snapshot *from;   /* what the match is resumed from */
    uint32_t snapshot_holders; /* a bit for each peer that is given `from`: 2 for peer 1 */
    uint32_t window, input_delay;
    uint32_t frame_rates[TR_MAX_PEERS]; /* by seat - 1; default 60 */
    uint32_t seat_counts[TR_MAX_PEERS]; /* likewise; default 1 */
    tr_input_fn *input;                 /* default: the game's bot, if it has one */
    peer_match_tweak_fn *tweak;
    void *user; /* for `input` and `tweak` */
} peer_match_desc;

typedef struct peer_match_arrival {
    tr_seat seat; /* 0 for a spectator */
    uint32_t seat_count;
    bool rejoin;
    uint32_t knows;       /* the peer whose address the new one is given; default all that have a seat */
    uint32_t in_place_of; /* a killed peer, whose address the new one takes */
    uint32_t spectator_delay;
    uint32_t frame_rate; /* default 60 */
} peer_match_arrival;

typedef struct test_peer {
    struct peer_match *peer_match;
    tr_peer *peer; /* NULL once it has left */
    tr_world *world;
    char address[16];
    tr_seat seat;
    uint32_t seat_count, frame_rate;
    uint64_t frames;
    bool paused;        /* the peer gets no updates */
    tr_tick joined;     /* the tick at which it took its seats, or 0 for a founder */
    uint64_t asked;     /* calls for input, whose ticks and seats must have no gap or repeat */
    tr_tick next_asked; /* the tick that the next call must name */
    struct turn *turns; /* the inputs that it gave, by tick and seat */
    bool may_fail;      /* otherwise a failed update fails the test */
    tr_status status;   /* of the latest update */
    tr_match_event *events;
    uint32_t event_count;
} test_peer;

typedef struct peer_match {
    peer_match_desc desc; /* with its defaults filled in */
    tr_game join_log;
    tr_match_desc match;
    tr_network *network;
    test_peer peers[PEER_MATCH_MAX_PEERS + 1];
    uint32_t peer_count;
} peer_match;

peer_match *peer_match_open(const peer_match_desc *desc);
void peer_match_close(peer_match *t);
/* Adds a peer to the running match, and returns its number. */
uint32_t peer_match_add(peer_match *t, const peer_match_arrival *arrival);
/* Destroys one peer. */
void peer_match_leave(peer_match *t, uint32_t number);
/* Like peer_match_leave, but the other peers are not told. */
void peer_match_kill(peer_match *t, uint32_t number);
/* Only peers on the same side reach each other. */
void peer_match_set_side(peer_match *t, uint32_t number, uint32_t side);

void peer_match_play(peer_match *t, uint64_t milliseconds);
/* Plays until every founder has started. */
void peer_match_start(peer_match *t);
/* Plays until the peer has one more event of this kind, and returns it. Fails the test after a virtual minute. */
tr_match_event peer_match_await(peer_match *t, uint32_t number, tr_match_event_kind kind);
/* Plays until every peer has finished, and fails the test if that takes ten virtual minutes. */
void peer_match_finish(peer_match *t);

/* Returns the checksum of `tick` in a run without a network, on the inputs that the peers gave. Seats join and leave as
 * the join log of the peer `witness` says. */
uint64_t peer_match_straight_checksum_for(const peer_match *t, uint32_t witness, tr_tick tick);
/* Does the same, with the first peer that has not left as the witness. */
uint64_t peer_match_straight_checksum(const peer_match *t, tr_tick tick);
/* Finishes the match. Every peer must end where the straight run does, and must have seen no desync. */
void peer_match_require_agreement(peer_match *t);

tr_match_stats peer_match_stats(const peer_match *t, uint32_t number);
uint32_t peer_match_count_events(const peer_match *t, uint32_t number, tr_match_event_kind kind);
/* Returns the peer's event of this kind. There must be exactly one. */
const tr_match_event *peer_match_only_event(const peer_match *t, uint32_t number, tr_match_event_kind kind);

#endif
