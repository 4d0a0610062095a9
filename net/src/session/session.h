/* A session is what every kind of match keeps, whatever it simulates: its transport, its time, the events and messages
 * that wait for the game, its result, its statistics and its error. */
#ifndef TR_SESSION_H
#define TR_SESSION_H

#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

#include <treering/match.h>

#define TR_SECOND_NS UINT64_C(1000000000)
#define TR_MILLISECOND_NS UINT64_C(1000000)

typedef struct tr_session {
    tr_transport transport; /* all zero in local play */
    tr_allocator allocator;
    uint64_t caller_ns; /* the time that the caller gave last */
    uint64_t now_ns;    /* starts at zero, and never goes back */
    uint64_t interruption_ns, timeout_ns;
    bool has_time, updating;

    tr_transport_event received;
    bool retrying; /* memory ran out while `received` was handled, so it is handled again */

    TR_LIST(tr_match_event) events; /* a ring */
    uint32_t first_event;
    /* For messages.c. */
    tr_bytes inbox;
    uint32_t inbox_read;
    uint64_t send_budget_ns;

    tr_match_result result; /* see result.h */
    tr_match_stats stats;
    tr_error error;
} tr_session;

/* Allocates a zeroed object of `size` bytes whose first member is a session, and sets that up. `transport` is NULL for
 * local play. Returns NULL on failure. */
void *tr_session_create(size_t size, const tr_transport *transport, const tr_allocator *allocator,
                        uint32_t interruption_ms, uint32_t timeout_ms, tr_error *error);
/* Flushes the transport, and frees the whole object. */
void tr_session_destroy(tr_session *session);

/* Begins an update, and returns the seconds since the last one. A clock that goes back stands still. */
double tr_session_begin_update(tr_session *session, uint64_t now_ns);
/* Flushes the transport, and returns `status`. */
tr_status tr_session_end_update(tr_session *session, tr_status status);

/* Passes the transport's events to `handle`, up to a limit that keeps a flood from holding up the frame. A handler that
 * returns TR_ERR_NO_MEMORY gets the same event in the next update. Any other failure counts as a rejected packet. */
typedef tr_status tr_event_handler(void *user, const tr_transport_event *event);
tr_status tr_session_receive(tr_session *session, tr_event_handler *handle, void *user);
void tr_session_disconnect(const tr_session *session, tr_connection connection);

tr_status tr_session_out_of_memory(tr_session *session);

/* Queues an event for the game. */
void tr_session_notify(tr_session *session, tr_match_event_kind kind, tr_seat seat, tr_tick tick, tr_bye why,
                       const char *format, ...) TR_PRINTF(6);
bool tr_session_poll(tr_session *session, tr_match_event *event);

#endif
