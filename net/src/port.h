/* A port is what every kind of match keeps: its transport, its time, its events and statistics, and its error. */
#ifndef TR_PORT_H
#define TR_PORT_H

#include "isolate.h"
#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

#include <treering/command.h>
#include <treering/match.h>

#define TR_SECOND_NS UINT64_C(1000000000)
#define TR_MILLISECOND_NS UINT64_C(1000000)

enum { TR_MAX_NOTICES = 512 };

typedef struct tr_port {
    tr_transport transport;
    tr_allocator allocator;
    uint64_t given_ns; /* the caller's time */
    uint64_t now_ns, interruption_ns, timeout_ns;
    bool has_time, updating;
    tr_match_stats stats;
    tr_transport_event event;
    bool unhandled;                  /* the event is to be offered again, since memory ran out */
    TR_LIST(tr_match_event) notices; /* a ring */
    uint32_t first_notice;
    tr_error error;
} tr_port;

/* Release it even if this fails. */
tr_status tr_port_init(tr_port *port, const tr_transport *transport, const tr_allocator *allocator,
                       uint32_t interruption_ms, uint32_t timeout_ms, tr_error *error);
void tr_port_release(tr_port *port);
/* Returns the time since the last call. A clock that goes back stands still. */
uint64_t tr_port_set_time(tr_port *port, uint64_t now_ns);

/* Gives each event to `handle`, up to a limit that keeps a flood from holding up the frame. A handler
 * that gives TR_ERR_NO_MEMORY gets the event again next time. Any other failure counts as a rejected packet. */
typedef tr_status tr_event_handler(void *user, const tr_transport_event *event);
tr_status tr_port_receive(tr_port *port, tr_event_handler *handle, void *user);
void tr_port_flush(const tr_port *port);

tr_status tr_port_out_of_memory(tr_port *port);
/* Takes over the world's error, if `status` is one. */
tr_status tr_port_check(tr_port *port, tr_world *world, tr_status status);
/* TR_ERR_BUSY if an update, the world's own code or one of its listeners is running. */
tr_status tr_port_require_idle(tr_port *port, const tr_world *world, const char *call);

/* Adds a command to those that wait for a tick, unless the match has `ended`. */
tr_status tr_port_queue_command(tr_port *port, tr_world *world, tr_bytes *queue, const tr_command *command, bool ended);
void tr_port_count_rollback(tr_port *port, uint64_t depth);

/* Returns the event, for a caller that knows `why`. */
tr_match_event *tr_port_notify(tr_port *port, tr_match_event_kind kind, tr_seat seat, tr_tick tick, const char *format,
                               ...) TR_PRINTF(5);
/* The event for something of a seat's that has been left out of a tick. */
void tr_port_report_culprit(tr_port *port, const tr_culprit *culprit, tr_tick tick);
bool tr_port_take_notice(tr_port *port, tr_match_event *event);

#endif
