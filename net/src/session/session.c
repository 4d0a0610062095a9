#include "session.h"

#include "net/src/transport/contract.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_INTERRUPTION_MS = 750, DEFAULT_TIMEOUT_MS = 5000, MAX_RECEIVED_PER_UPDATE = 1 << 15, MAX_EVENTS = 512 };

void *tr_session_create(size_t size, const tr_transport *transport, const tr_allocator *allocator,
                        uint32_t interruption_ms, uint32_t timeout_ms, tr_error *error) {
    tr_allocator resolved;
    if (tr_allocator_resolve(allocator, &resolved, error) || (transport && tr_transport_check(transport, error))) {
        return NULL;
    }
    tr_session *session = tr_alloc_zero(&resolved, 1, size);
    if (!session || !TR_RESIZE(&resolved, session->events, MAX_EVENTS)) {
        tr_free(&resolved, session);
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a match");
        return NULL;
    }
    session->transport = transport ? *transport : (tr_transport){0};
    session->allocator = resolved;
    session->stats.speed = 1;
    session->interruption_ns = (interruption_ms ? interruption_ms : DEFAULT_INTERRUPTION_MS) * TR_MILLISECOND_NS;
    session->timeout_ns = (timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS) * TR_MILLISECOND_NS;
    return session;
}

void tr_session_destroy(tr_session *session) {
    const tr_allocator allocator = session->allocator;
    tr_session_end_update(session, TR_OK);
    tr_free(&allocator, session->events.items);
    tr_free(&allocator, session->inbox.items);
    tr_free(&allocator, session);
}

double tr_session_begin_update(tr_session *session, uint64_t now_ns) {
    const uint64_t elapsed = session->has_time && now_ns > session->caller_ns ? now_ns - session->caller_ns : 0;
    session->has_time = session->updating = true;
    session->caller_ns = now_ns;
    session->now_ns += elapsed;
    return (double)elapsed / TR_SECOND_NS;
}

tr_status tr_session_end_update(tr_session *session, tr_status status) {
    if (session->transport.flush) {
        session->transport.flush(session->transport.user);
    }
    session->updating = false;
    return status;
}

tr_status tr_session_receive(tr_session *session, tr_event_handler *handle, void *user) {
    const tr_transport *transport = &session->transport;
    for (uint32_t i = 0; transport->poll && i < MAX_RECEIVED_PER_UPDATE; i++) {
        if (!session->retrying) {
            session->received = (tr_transport_event){0};
            if (!transport->poll(transport->user, session->caller_ns, &session->received)) {
                break;
            }
        }
        const tr_status status = session->received.connection.number ? handle(user, &session->received) : TR_OK;
        session->retrying = status == TR_ERR_NO_MEMORY;
        if (session->retrying) {
            return tr_session_out_of_memory(session);
        }
        session->stats.packets_rejected += status != TR_OK;
    }
    return TR_OK;
}

void tr_session_disconnect(const tr_session *session, tr_connection connection) {
    session->transport.disconnect(session->transport.user, connection);
}

tr_status tr_session_out_of_memory(tr_session *session) {
    return tr_error_set(&session->error, TR_ERR_NO_MEMORY, "out of memory");
}

static tr_match_event *event_at(const tr_session *session, uint32_t index) {
    return &session->events.items[(session->first_event + index) % MAX_EVENTS];
}

/* Strangers can cause refusals and drops without end, so the oldest of those goes before any other kind. */
static void discard_an_event(tr_session *session) {
    uint32_t index = 0;
    while (index < MAX_EVENTS && event_at(session, index)->kind != TR_MATCH_REFUSED &&
           event_at(session, index)->kind != TR_MATCH_DROPPED) {
        index++;
    }
    for (index %= MAX_EVENTS; index > 0; index--) {
        *event_at(session, index) = *event_at(session, index - 1);
    }
    tr_session_poll(session, &(tr_match_event){0});
}

void tr_session_notify(tr_session *session, tr_match_event_kind kind, tr_seat seat, tr_tick tick, tr_bye why,
                       const char *format, ...) {
    if (session->events.count == MAX_EVENTS) {
        discard_an_event(session);
    }
    tr_match_event *event = event_at(session, session->events.count++);
    *event = (tr_match_event){.kind = kind, .seat = seat, .tick = tick, .why = why};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(event->message, sizeof event->message, format, arguments);
    va_end(arguments);
}

bool tr_session_poll(tr_session *session, tr_match_event *event) {
    if (session->events.count == 0) {
        return false;
    }
    *event = *event_at(session, 0);
    session->first_event = (session->first_event + 1) % MAX_EVENTS;
    session->events.count--;
    return true;
}
