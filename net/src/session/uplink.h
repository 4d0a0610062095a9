/* The connection to a server, for a client or a relay's player: making it, keeping it, and making it again. */
#ifndef TR_UPLINK_H
#define TR_UPLINK_H

#include "command_budget.h"

typedef enum tr_uplink_state {
    TR_UPLINK_WAITING, /* to dial again */
    TR_UPLINK_DIALING,
    TR_UPLINK_HANDSHAKE,
    TR_UPLINK_SEATED,
    TR_UPLINK_CLOSED /* for good */
} tr_uplink_state;

/* What a mode does with its connection. The functions get the uplink's `user`, and fail as a tr_event_handler does. */
typedef struct tr_uplink_handlers {
    /* The server has accepted a new connection, for that seat. */
    tr_status (*seated)(void *user, tr_seat seat);
    /* Takes a packet of a kind that the uplink does not know. An unreliable one may have overtaken the hello. */
    tr_status (*receive)(void *user, uint8_t kind, tr_reader *reader);
} tr_uplink_handlers;

typedef struct tr_uplink {
    tr_driver *driver;
    const tr_uplink_handlers *handlers;
    void *user;
    char address[TR_MAX_ADDRESS + 1];
    tr_hello hello;

    tr_uplink_state state;
    tr_channel channel;
    uint32_t seatings; /* how many connections have got a seat */
    uint32_t refusals; /* of its seat, since it last had it */
    bool had_seat;     /* so an earlier connection of its own may still hold that */
    bool hello_due, interrupted;
    bool deferred; /* the latest call found the server in another match */
    bool joined;   /* the mode sets this once the seat plays on this connection */
    bool finished; /* and this once it needs nothing more from the server */
    uint64_t dialed_ns, reported_ns;
    tr_command_budget budget;
} tr_uplink;

tr_status tr_uplink_dial(tr_uplink *uplink, tr_error *error);
/* `user` is the uplink. */
tr_event_handler tr_uplink_handle;
/* Dials again, times out, and sends the hello and the game's messages, as they are due. */
void tr_uplink_update(tr_uplink *uplink);
/* Ends a connection on which the server has said something that cannot be ignored, and calls again later. */
void tr_uplink_reject(tr_uplink *uplink, const char *cause);
/* Gives up a server that this machine does not fit, and tells the game. */
void tr_uplink_refuse(tr_uplink *uplink, const char *what, const char *cause);
/* Ends the connection for good, if there is one. */
void tr_uplink_close(tr_uplink *uplink);

/* Whether a report should leave now. Without `new_input`, one does only if the last is a while ago. */
bool tr_uplink_take_report_turn(tr_uplink *uplink, bool new_input);
/* How many of a seat's latest inputs a report carries, if the server needs none up to `delivered`. */
uint32_t tr_uplink_count_inputs(const tr_uplink *uplink, tr_seat seat, uint64_t delivered);
/* Writes so many of its inputs, up to that of tick `last`. */
void tr_uplink_put_inputs(const tr_uplink *uplink, tr_writer *writer, tr_seat seat, uint64_t last, uint32_t count);
/* Asks the game for a seat's next input, and sends the commands that go with it. The caller makes the tick known. */
void tr_uplink_ask_input(tr_uplink *uplink, tr_seat seat, uint32_t lag);
/* Sends a message of the game's to another machine, if that `exists`. A failure is in the session's error. */
tr_status tr_uplink_send_message(tr_uplink *uplink, tr_seat to, bool exists, const void *data, size_t size);

#endif
