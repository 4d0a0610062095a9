/* Sets up a relay and its followers on one in-memory network, and plays their frames on virtual time. Followers are
 * numbered from 1 as they are added, so the first ones have the number of their seat. */
#ifndef RELAY_MATCH_H
#define RELAY_MATCH_H

#include "roll_game.h"
#include "served_match.h"

enum { RELAY_MATCH_MAX_FOLLOWERS = 300 };

typedef struct relay_match_desc {
    const tr_game *game;  /* default the roll game; any other is played by its bot */
    uint32_t seats;       /* default 2 */
    uint32_t empty_seats; /* this many of the highest seats get no player at first */
    uint64_t ticks;       /* default 300 */
    tr_tick first_tick;
    uint64_t seed;
    tr_conditions conditions;
    bool secure;          /* with a key for each seat */
    bool over_datagrams;  /* through the connection layer, in place of that */
    bool has_foreign;     /* as in roll_context */
    bool watched;         /* the followers have presenters */
    uint32_t note_period; /* each seat sends a Note every so many ticks, until a second before the end */
    /* relay_match_open fills in the match, the transport and the mode of both, and the peer's seats and input. */
    tr_server_desc server;
    tr_peer_desc peer;
} relay_match_desc;

typedef struct relay_arrival {
    tr_seat seat; /* 0 for a spectator */
    uint32_t seat_count;
    tr_seat key_of; /* in a secure match; default `seat`, or TR_MAX_SEATS for a spectator */
    bool rejoin;
    uint32_t spectator_delay;
    tr_allocator allocator;
} relay_arrival;

typedef struct follower {
    struct relay_match *match;
    tr_peer *peer; /* NULL once it has left */
    tr_world *world;
    tr_secure *secure;
    tr_udp *udp;
    tr_game game;
    roll_context context;
    char address[16];
    tr_seat seat;
    uint32_t seat_count;
    uint32_t frame_rate; /* default 60 */
    uint64_t next_frame_ns;
    bool paused, may_fail;
    uint32_t failures;
    tr_tick asked; /* the latest tick asked for; none may be asked for twice after one TR_MATCH_STARTED */
    uint64_t asks, skipped;
    uint64_t most_steps; /* of the roll game in one update, re-run ones too */
    event_log events;
    presenter presenter;
    packet_tap tap;
} follower;

typedef struct relay_match {
    relay_match_desc desc; /* with its defaults filled in */
    uint8_t setup[64];
    tr_match_desc match;
    tr_game game;
    roll_context context;
    tr_network *network;
    tr_key secret;
    tr_secure *secure;
    tr_udp *udp;
    tr_server *server; /* NULL once it has stopped */
    tr_world *world;
    bool paused, may_fail;
    uint64_t next_frame_ns;
    event_log events;
    uint32_t notes_sent[TR_MAX_RELAY_SEATS + 1];
    follower *followers[RELAY_MATCH_MAX_FOLLOWERS + 1];
    uint32_t follower_count;
} relay_match;

relay_match *relay_match_open(const relay_match_desc *given);
void relay_match_close(relay_match *m);
follower *relay_match_add(relay_match *m, const relay_arrival *arrival);
void relay_match_leave(follower *f);
/* Like relay_match_leave, but the relay is not told. */
void relay_match_kill(follower *f);
/* Cuts or restores the link between the follower and the relay. */
void relay_match_cut_off(follower *f, bool cut);
void relay_match_stop_server(relay_match *m);
/* Starts the match again from its first tick, at the same address. */
void relay_match_start_server(relay_match *m);

void relay_match_play(relay_match *m, uint64_t milliseconds);
/* Plays until the relay has finished and every follower has a result, and fails the test if that takes too long. */
void relay_match_finish(relay_match *m);
/* Finishes the match. The relay must end where a straight run does, and each follower must have that result confirmed,
 * unless it was cut off. Returns how many have. */
uint32_t relay_match_require_agreement(relay_match *m);

tr_match_stats follower_stats(const follower *f);

#endif
