/* Sets up a server and its clients on one in-memory network, and plays their frames on virtual time. Clients are
 * numbered from 1 as they are added, so the first ones have the number of their seat. */
#ifndef SERVED_MATCH_H
#define SERVED_MATCH_H

#include "expect.h"
#include "packet_tap.h"
#include "presenter.h"
#include "scripted_game.h"

enum { SERVED_MATCH_MAX_CLIENTS = TR_MAX_SEATS + 1, SERVED_MATCH_MISTAKES = 16 };

typedef struct served_match_desc {
    const tr_game *game; /* default scripted game, with its rules */
    const oracle_rules *rules;
    uint32_t seats;       /* default 2 */
    uint32_t empty_seats; /* this many of the highest seats get no client at first */
    uint64_t ticks;       /* default 300 */
    tr_tick first_tick;
    uint32_t location;
    uint64_t seed; /* for the network and the bots */
    tr_conditions conditions;
    bool bots;            /* otherwise clients press what the test tells them to */
    bool unwatched;       /* attach no presenters */
    bool capture_packets; /* the clients' packet taps keep what passes */
    bool secure;          /* with a key for each seat */
    /* served_match_open fills in the match and the transport of both, and the client's callbacks. */
    tr_server_desc server;
    tr_client_desc client;
} served_match_desc;

typedef struct served_match_arrival {
    tr_seat seat;
    tr_seat identity, key_of;   /* in a secure match; default `seat`, and `identity` */
    const tr_match_desc *match; /* default: the same as the server's */
} served_match_arrival;

typedef struct event_log {
    tr_match_event *items;
    uint32_t count;
} event_log;

/* One misprediction that a client reported. */
typedef struct mistake {
    tr_tick tick;
    tr_id node;
    tr_type type;
    char field[32];
    bool was_predicted, is_actual;
    Pawn predicted, actual; /* filled in only for the scripted game's Pawn */
} mistake;

typedef struct test_client {
    struct served_match *served_match;
    tr_client *client; /* NULL once it has left */
    tr_world *world;
    tr_secure *secure;
    char address[16];
    uint32_t frame_rate; /* default 60 */
    uint64_t next_frame_ns;
    bool paused;
    bool blind;        /* the client presents no frames */
    uint32_t failures; /* failed updates, which fail the test unless `may_fail` is set */
    bool may_fail;
    /* The client's input is `held` OR `tapped`. `tapped` is cleared once it has been used. */
    union {
        uint8_t bytes[8];
        ScriptedInput scripted;
    } held, tapped;
    tr_tick asked;    /* the latest tick asked for; none may be asked for twice in a connection */
    uint64_t skipped; /* ticks that were not asked for */
    uint64_t asks;
    event_log events;
    mistake mistakes[SERVED_MATCH_MISTAKES]; /* the first ones */
    uint32_t mistake_count;
    presenter presenter;
    packet_tap tap;
} test_client;

typedef struct served_match {
    served_match_desc desc; /* with its defaults filled in */
    tr_match_desc match;
    tr_network *network;
    tr_key secret;
    tr_secure *secure;
    tr_server_desc server_desc;
    tr_server *server;
    tr_world *world;
    uint64_t frames;
    bool paused, may_fail;
    uint32_t failures;
    event_log events;
    presenter presenter;
    void (*after_frame)(test_client *g); /* optional */
    test_client *clients[SERVED_MATCH_MAX_CLIENTS + 1];
    uint32_t client_count;
} served_match;

served_match *served_match_open(const served_match_desc *desc);
void served_match_close(served_match *v);
test_client *served_match_add(served_match *v, const served_match_arrival *arrival);
void served_match_leave(test_client *g);
/* Like served_match_leave, but the server is not told. */
void served_match_kill(test_client *g);
/* Starts a new match from the first tick, at the same address. */
void served_match_restart_server(served_match *v);
/* Cuts or restores the link between the client and the server. */
void served_match_cut_off(test_client *g, bool cut);

void served_match_play(served_match *v, uint64_t milliseconds);
/* Plays until the server has ended, and every client has finished or been turned away. Fails the test if that takes ten
 * virtual seconds beyond the last tick. */
void served_match_finish(served_match *v);
/* Returns whether the server refused the client or closed its connection before the client had finished. */
bool served_match_turned_away(const test_client *g);
/* Finishes the match. From the moment a client finishes, it must hold exactly what the oracle says. Returns how many
 * clients finished. */
uint32_t served_match_require_convergence(served_match *v);

tr_match_stats served_match_stats(const test_client *g);
/* Adds an address to the network. If it `is_secure`, the transport is that of a new secure layer. */
tr_transport add_endpoint(tr_network *network, bool is_secure, const char *address, tr_secure_desc secure_desc,
                          tr_secure **secure);
void log_event(event_log *log, const tr_match_event *event);
uint32_t count_events(const event_log *log, tr_match_event_kind kind);
/* Returns whether the log has an event of that kind and reason whose message contains `words`. */
bool has_event(const event_log *log, tr_match_event_kind kind, tr_bye why, const char *words);

#endif
