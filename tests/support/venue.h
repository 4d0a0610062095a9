/* A venue has a server and its clients on one in-memory network, and plays their frames on virtual time.
 *
 * Guests are numbered from 1 as they arrive, so the first ones have the number of their seat. */
#ifndef VENUE_H
#define VENUE_H

#include "expect.h"
#include "onlooker.h"
#include "wiretap.h"
#include "yard.h"

enum { VENUE_MAX_GUESTS = TR_MAX_SEATS + 1, VENUE_MISTAKES = 16 };

typedef struct venue_desc {
    const tr_game *game; /* default yard, with its rules */
    const oracle_rules *rules;
    uint32_t seats;       /* default 2 */
    uint32_t empty_seats; /* the last so many get no guest at first */
    uint64_t ticks;       /* default 300 */
    tr_tick first_tick;
    uint32_t location;
    uint64_t seed; /* for the network and the bots */
    tr_conditions conditions;
    bool bots;       /* otherwise guests press what the test tells them to */
    bool unwatched;  /* no onlookers */
    bool wiretapped; /* the guests' taps keep what passes */
    bool secure;     /* with a key for each seat */
    /* The venue fills in the match, the transport and the callbacks of a client. */
    tr_server_desc server;
    tr_client_desc client;
} venue_desc;

typedef struct venue_arrival {
    tr_seat seat;
    tr_seat identity, key_of;   /* at a secure venue; default `seat`, and `identity` */
    const tr_match_desc *match; /* default the venue's */
} venue_arrival;

typedef struct event_log {
    tr_match_event *items;
    uint32_t count;
} event_log;

typedef struct mistake {
    tr_tick tick;
    tr_id node;
    tr_type type;
    char field[32];
    bool was_predicted, is_actual;
    Pawn predicted, actual; /* for that type of the yard */
} mistake;

typedef struct guest {
    struct venue *venue;
    tr_client *client; /* NULL once it has left */
    tr_world *world;
    tr_secure *secure;
    char address[16];
    uint32_t frame_rate; /* default 60 */
    uint64_t next_frame_ns;
    bool paused;
    bool blind;        /* it presents no frames */
    uint32_t failures; /* of updates, which fail the test unless it `may_fail` */
    bool may_fail;
    /* The input is these two together, and the second is then cleared. */
    union {
        uint8_t bytes[8];
        YardInput yard;
    } held, tapped;
    tr_tick asked;    /* the latest; the venue checks that no tick is asked for twice in a connection */
    uint64_t skipped; /* ticks that were not asked for */
    uint64_t asks;
    event_log events;
    mistake mistakes[VENUE_MISTAKES]; /* the first ones */
    uint32_t mistake_count;
    onlooker onlooker;
    wiretap tap;
} guest;

typedef struct venue {
    venue_desc desc; /* with its defaults filled in */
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
    onlooker onlooker;
    void (*after_frame)(guest *g); /* optional */
    guest *guests[VENUE_MAX_GUESTS + 1];
    uint32_t guest_count;
} venue;

venue *venue_open(const venue_desc *desc);
void venue_close(venue *v);
guest *venue_add(venue *v, const venue_arrival *arrival);
void venue_leave(guest *g);
/* The same, but the server is not told. */
void venue_kill(guest *g);
/* A new match from the first tick, at the same address. */
void venue_restart_server(venue *v);
/* Between the guest and the server. */
void venue_cut_off(guest *g, bool cut);

void venue_play(venue *v, uint64_t milliseconds);
/* Plays until the server has ended and every guest has finished or been turned away. That fails the test if it takes
 * ten virtual seconds beyond the last tick. */
void venue_finish(venue *v);
/* Whether the server has refused it or closed its connection, before it had finished. */
bool venue_turned_away(const guest *g);
/* Finishes the match. From the moment that it has finished, each guest must hold just what the oracle says. Returns how
 * many do. */
uint32_t venue_require_convergence(venue *v);

tr_match_stats venue_stats(const guest *g);
uint32_t count_events(const event_log *log, tr_match_event_kind kind);
/* Whether one of that kind has these words in its message. */
bool has_event(const event_log *log, tr_match_event_kind kind, tr_bye why, const char *words);

#endif
