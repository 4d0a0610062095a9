#include "port.h"

#include "net/src/transport/contract.h"
#include "sim/src/logic/commands.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_INTERRUPTION_MS = 750, DEFAULT_TIMEOUT_MS = 5000, MOST_EVENTS = 1 << 15 };

tr_status tr_port_init(tr_port *port, const tr_transport *transport, const tr_allocator *allocator,
                       uint32_t interruption_ms, uint32_t timeout_ms, tr_error *error) {
    *port =
        (tr_port){.transport = *transport,
                  .allocator = *allocator,
                  .stats.speed = 1,
                  .interruption_ns = (interruption_ms ? interruption_ms : DEFAULT_INTERRUPTION_MS) * TR_MILLISECOND_NS,
                  .timeout_ns = (timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS) * TR_MILLISECOND_NS};
    if (!TR_RESIZE(allocator, port->notices, TR_MAX_NOTICES)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a match");
    }
    return tr_transport_check(transport, error);
}

void tr_port_release(tr_port *port) {
    tr_free(&port->allocator, port->notices.items);
}

/* The port's own time starts at zero, so that what was noted before the first update lies in the past. */
uint64_t tr_port_set_time(tr_port *port, uint64_t now_ns) {
    const uint64_t elapsed = port->has_time && now_ns > port->given_ns ? now_ns - port->given_ns : 0;
    port->has_time = true;
    port->given_ns = now_ns;
    port->now_ns += elapsed;
    return elapsed;
}

tr_status tr_port_receive(tr_port *port, tr_event_handler *handle, void *user) {
    for (uint32_t i = 0; i < MOST_EVENTS; i++) {
        if (!port->unhandled) {
            port->event = (tr_transport_event){0};
            if (!port->transport.poll(port->transport.user, port->given_ns, &port->event)) {
                break;
            }
        }
        const tr_status status = port->event.connection.number ? handle(user, &port->event) : TR_OK;
        port->unhandled = status == TR_ERR_NO_MEMORY;
        if (port->unhandled) {
            return tr_port_out_of_memory(port);
        }
        port->stats.packets_rejected += status != TR_OK;
    }
    return TR_OK;
}

void tr_port_flush(const tr_port *port) {
    if (port->transport.flush) {
        port->transport.flush(port->transport.user);
    }
}

tr_status tr_port_out_of_memory(tr_port *port) {
    return tr_error_set(&port->error, TR_ERR_NO_MEMORY, "out of memory");
}

tr_status tr_port_check(tr_port *port, tr_world *world, tr_status status) {
    if (status) {
        port->error = *tr_world_error(world);
    }
    return status;
}

tr_status tr_port_require_idle(tr_port *port, const tr_world *world, const char *call) {
    if (world->run.depth || world->history.controller == TR_BY_CALLBACK || port->updating) {
        return tr_error_set(&port->error, TR_ERR_BUSY, "%s cannot be called from a callback", call);
    }
    return TR_OK;
}

tr_status tr_port_queue_command(tr_port *port, tr_world *world, tr_bytes *queue, const tr_command *command,
                                bool ended) {
    if (ended) {
        return tr_error_set(&port->error, TR_ERR_FINAL, "the match has no tick left for a command");
    }
    if (queue->count > TR_MAX_QUEUED_COMMANDS - TR_MAX_COMMAND_SIZE) {
        return tr_error_set(&port->error, TR_ERR_LIMIT,
                            "the commands that wait for a tick are at the limit of %d bytes", TR_MAX_QUEUED_COMMANDS);
    }
    return tr_port_check(port, world, tr_commands_append(world, queue, command));
}

void tr_port_count_rollback(tr_port *port, uint64_t depth) {
    port->stats.rollbacks++;
    port->stats.rollback_ticks += depth;
    port->stats.deepest_rollback = TR_MAX(port->stats.deepest_rollback, depth);
}

static tr_match_event *notice_at(const tr_port *port, uint32_t place) {
    return &port->notices.items[(port->first_notice + place) % TR_MAX_NOTICES];
}

/* Strangers can cause refusals and drops without end, so those go before any other kind. */
static void forget_a_notice(tr_port *port) {
    uint32_t place = 0;
    while (place < TR_MAX_NOTICES && notice_at(port, place)->kind != TR_MATCH_REFUSED &&
           notice_at(port, place)->kind != TR_MATCH_DROPPED) {
        place++;
    }
    for (place %= TR_MAX_NOTICES; place > 0; place--) {
        *notice_at(port, place) = *notice_at(port, place - 1);
    }
    tr_port_take_notice(port, &(tr_match_event){0});
}

tr_match_event *tr_port_notify(tr_port *port, tr_match_event_kind kind, tr_seat seat, tr_tick tick, const char *format,
                               ...) {
    if (port->notices.count == TR_MAX_NOTICES) {
        forget_a_notice(port);
    }
    tr_match_event *event = notice_at(port, port->notices.count++);
    *event = (tr_match_event){.kind = kind, .seat = seat, .tick = tick};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(event->message, sizeof event->message, format, arguments);
    va_end(arguments);
    return event;
}

void tr_port_report_culprit(tr_port *port, const tr_culprit *culprit, tr_tick tick) {
    tr_port_notify(port, TR_MATCH_REFUSED, culprit->seat, tick, "seat %d's %s is dropped: %.200s", culprit->seat,
                   culprit->what, culprit->why)
        ->why = TR_BYE_HARMFUL;
}

bool tr_port_take_notice(tr_port *port, tr_match_event *event) {
    if (port->notices.count == 0) {
        return false;
    }
    *event = port->notices.items[port->first_notice];
    port->first_notice = (port->first_notice + 1) % TR_MAX_NOTICES;
    port->notices.count--;
    return true;
}
