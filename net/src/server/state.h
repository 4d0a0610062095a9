/* The inside of a server. */
#ifndef TR_SERVER_STATE_H
#define TR_SERVER_STATE_H

#include "feed.h"
#include "net/src/transport/connections.h"

#include <treering/server.h>

/* One connection. */
typedef struct tr_caller {
    tr_channel channel;
    tr_seat identity, seat;
    bool owes_welcome, interrupted, finished;
    double credit; /* packets that it may still send */
    bool has_offset;
    uint64_t offset;
} tr_caller;

/* What has come from a seat for ticks that have yet to run. Ticks count from the start of the match. */
typedef struct tr_inbox {
    uint64_t *ticks; /* a ring: which tick each place holds */
    uint32_t *lags;
    uint8_t *inputs;
    uint64_t newest;
    bool playing;   /* an input of its own has been used */
    bool unguessed; /* a guess has failed a step, so late inputs are zero until one is in time */
    uint64_t late;
    tr_seat_input last; /* that was used */
    uint64_t last_age;
    tr_bytes commands; /* each is its tick as a varint, and a blob */
} tr_inbox;

typedef struct tr_chair {
    tr_caller *caller; /* NULL while it is empty */
    bool joined;       /* as far as the world knows */
    bool owes_leave;
    bool due; /* for a state */
    tr_inbox inbox;
    tr_feed feed;
} tr_chair;

struct tr_server {
    tr_port port;
    tr_world *world;
    tr_view_fn *pick;
    void *context;
    tr_predict_fn *predict;
    void *user;
    tr_charter charter;
    tr_hello hello;
    uint64_t last_tick;
    uint32_t min_clients, state_rate, share;
    uint32_t horizon; /* how many ticks ahead an input is taken */
    bool running;
    uint64_t played_ns; /* the latest update that began with ticks still to run */
    double owed;        /* ticks */
    uint64_t beats;     /* the ticks that have been due, before the start and after the end too */
    tr_connections callers;
    tr_chair *chairs;
    tr_bytes commands; /* its own, for the next tick */
    tr_values inputs;
    tr_outbox broadcast;
    tr_view view;
};

#define TR_EACH_CHAIR(seat, server)                                            \
    for (tr_seat seat = 1; (seat) <= (tr_seat)(server)->world->registry.seats; \
         (seat)++) /* NOLINT(bugprone-macro-parentheses)                       \
                    */

static inline tr_chair *tr_chair_of(const tr_server *server, tr_seat seat) {
    return &server->chairs[seat - 1];
}

static inline bool tr_chair_is_playing(const tr_chair *chair) {
    return chair->joined && !chair->owes_leave;
}

static inline uint64_t tr_server_now(const tr_server *server) {
    return server->world->history.now - server->world->registry.origin.first_tick;
}

/* door.c */
tr_event_handler tr_door_handle;
/* Sends what is owed, and drops the silent. */
void tr_door_tend(tr_server *server);
void tr_door_give_credit(tr_server *server, double seconds);
void tr_door_drop(tr_server *server, tr_caller *caller, tr_bye why);

/* inbox.c */
/* False if memory runs out. */
bool tr_inbox_open(tr_inbox *inbox, const tr_server *server);
void tr_inbox_release(tr_inbox *inbox, const tr_allocator *allocator);
/* Each is TR_ERR_DAMAGED, and changes nothing, for a packet that makes no sense. */
tr_status tr_inbox_take_report(tr_server *server, tr_caller *caller, tr_reader *reader);
/* TR_ERR_LIMIT if too many are waiting. */
tr_status tr_inbox_take_commands(tr_server *server, tr_seat seat, tr_reader *reader);
/* Stores the seat's input for the next tick, and submits its lag and commands.  */
tr_status tr_inbox_offer(tr_server *server, tr_seat seat, uint8_t *input);
/* Makes the next input zero if it would be a guess, and says whether it would. */
bool tr_inbox_stop_guessing(tr_server *server, tr_seat seat);
/* Once that tick has run. */
void tr_inbox_consume(tr_server *server, tr_seat seat);

/* tick.c */
tr_status tr_server_advance(tr_server *server);

#endif
