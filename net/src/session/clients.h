/* Who is connected to a server, and who has which seat. */
#ifndef TR_CLIENTS_H
#define TR_CLIENTS_H

#include "inbox.h"
#include "net/src/transport/connections.h"

/* One connection. Until it has a name, it is a *stranger*. */
typedef struct tr_caller {
    tr_channel channel;
    tr_seat proven; /* the seat that the transport vouches for, or 0 */
    tr_seat asked;
    tr_seat seat, seat_count; /* none for a relay's spectator */
    tr_seat name;             /* its first seat, or a spectator's number */
    bool ready;               /* for its seats to join */
    bool hello_due, interrupted;
    bool finished; /* it has all of the last state */
    bool has_offset;
    uint64_t offset; /* our clock less that of its reports, at its most since the last state */
    double credit;   /* packets that it may still send */
    tr_command_budget budget;
} tr_caller;

/* What a server's mode does for its clients. The functions get the tr_clients' `service_user`. */
typedef struct tr_service {
    size_t caller_size; /* of the mode's record of a connection, which begins with a tr_caller and starts as zero */
    /* Optional. The mode makes a caller `ready`, here or later. */
    void (*accept)(void *user, tr_caller *caller);
    /* For every caller, accepted or not, before it is freed. */
    void (*release)(void *user, tr_caller *caller);
    /* Takes an accepted caller's packet of a kind that the listener does not know. It fails as a tr_event_handler does,
     * and TR_ERR_LIMIT drops the caller. */
    tr_status (*receive)(void *user, tr_caller *caller, uint8_t kind, tr_reader *reader);
    /* Optional. Follows each step, and comes before the first of an update. A failure is the world's. */
    tr_status (*between_ticks)(void *user);
    /* Optional. As in tr_policy. */
    void (*sampling)(void *user, tr_caller *caller, tr_fix lag, tr_sampling *sampling);
} tr_service;

/* NOLINTBEGIN(bugprone-macro-parentheses): the name is a declarator */
#define TR_EACH_SEAT_OF(each, caller) \
    for (tr_seat each = (caller)->seat; each < (caller)->seat + (caller)->seat_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct tr_server_seat {
    tr_caller *caller; /* NULL while it is empty */
    bool joined;       /* as far as the world knows */
    bool leave_due;
    bool has_had_client;
    tr_inbox inbox;
} tr_server_seat;

typedef struct tr_clients {
    tr_driver *driver;
    const tr_service *service;
    void *service_user;
    tr_hello hello;
    tr_connections callers;
    tr_server_seat *seats; /* by seat; the one at 0 is unused */
    tr_departures departures;
    uint32_t max_spectators, seats_per_key; /* of a relay */
    uint32_t spectators_named;
    bool draining;
    tr_seat offered;     /* to the latest enquiry */
    uint64_t playing_ns; /* the latest update that began with ticks still to run */
} tr_clients;

static inline bool tr_seat_is_playing(const tr_server_seat *seat) {
    return seat->joined && !seat->leave_due;
}

static inline bool tr_seat_wants_to_play(const tr_server_seat *seat) {
    return seat->caller && seat->caller->ready;
}

/* The client that has a seat, or the spectator of that number. NULL if there is none. */
tr_caller *tr_client_in(const tr_clients *clients, tr_seat seat);

static inline bool tr_server_has_started(const tr_driver *driver) {
    return driver->limit > 0;
}

/* False if memory runs out. */
bool tr_clients_init(tr_clients *clients, tr_driver *driver);
/* Tells the clients that the match has ended. */
void tr_clients_release(tr_clients *clients);

/* For TR_TRANSPORT_CONNECTED. */
tr_status tr_clients_add(tr_clients *clients, const tr_transport_event *event);
/* Gives a stranger so many seats from `first` on, in place of any clients that have them. With none, it is a spectator.
 */
tr_status tr_clients_accept(tr_clients *clients, tr_caller *caller, tr_seat first, tr_seat count);
/* Forgets a caller whose connection has ended. Its seats leave in the next tick. */
void tr_clients_remove(tr_clients *clients, tr_caller *caller, tr_bye why);
/* The same, after a bye. */
void tr_clients_drop(tr_clients *clients, tr_caller *caller, tr_bye why);

/* Takes the reading and the clock stamp of a report. */
void tr_clients_time_report(const tr_clients *clients, tr_caller *caller, const uint8_t *reading, uint64_t stamp);

/* Lets each caller send the packets of so many more seconds. */
void tr_clients_add_credit(tr_clients *clients, double seconds);
/* Drops the silent, and sends the hellos and the game's messages that are due. */
void tr_clients_update(tr_clients *clients);

#endif
