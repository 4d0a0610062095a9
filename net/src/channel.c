#include "channel.h"

#include "sim/src/hash.h"
#include "sim/src/world.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_INTERRUPTION_MS = 750, DEFAULT_TIMEOUT_MS = 5000, MOST_EVENTS = 1 << 15 };

tr_writer *tr_packet_begin(tr_packet *packet, uint8_t kind, bool reliable) {
    packet->bytes[0] = kind;
    packet->reliable = reliable;
    packet->writer = (tr_writer){packet->bytes + 1,
                                 packet->bytes + (reliable ? TR_MAX_MESSAGE : TR_MAX_PACKET) - TR_SEAL_SIZE, false};
    return &packet->writer;
}

tr_status tr_port_init(tr_port *port, const tr_transport *transport, const tr_allocator *allocator,
                       uint32_t interruption_ms, uint32_t timeout_ms, tr_error *error) {
    *port =
        (tr_port){.transport = *transport,
                  .allocator = *allocator,
                  .stats.speed = 1,
                  .interruption_ns = (interruption_ms ? interruption_ms : DEFAULT_INTERRUPTION_MS) * TR_MILLISECOND_NS,
                  .timeout_ns = (timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS) * TR_MILLISECOND_NS};
    if (!transport->connect || !transport->disconnect || !transport->poll || !transport->send_reliable ||
        !transport->send_unreliable) {
        return tr_error_set(error, TR_ERR_INVALID, "the transport lacks one of its five functions");
    }
    if (!TR_RESIZE(allocator, port->notices, TR_MAX_NOTICES)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a match");
    }
    return TR_CHECK_RESERVED(transport, error);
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
    if (world->busy || world->hold == TR_HOLD_REPORT || port->updating) {
        return tr_error_set(&port->error, TR_ERR_BUSY, "%s cannot be called from a callback", call);
    }
    return TR_OK;
}

tr_match_event *tr_port_notify(tr_port *port, tr_match_event_kind kind, tr_seat seat, tr_tick tick, const char *format,
                               ...) {
    /* Strangers can cause these without end, so they may not push out the other kinds. */
    if ((kind == TR_MATCH_REFUSED || kind == TR_MATCH_DROPPED) && port->notices.count >= TR_MAX_NOTICES / 16) {
        return &port->spare_notice;
    }
    if (port->notices.count == TR_MAX_NOTICES) {
        tr_port_take_notice(port, &(tr_match_event){0});
    }
    tr_match_event *event = &port->notices.items[(port->first_notice + port->notices.count++) % TR_MAX_NOTICES];
    *event = (tr_match_event){.kind = kind, .seat = seat, .tick = tick};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(event->message, sizeof event->message, format, arguments);
    va_end(arguments);
    return event;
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

tr_status tr_channel_dial(tr_port *port, tr_channel *channel, const char *address, tr_error *error) {
    tr_connection connection = {0};
    const tr_status status =
        address ? port->transport.connect(port->transport.user, address, &connection) : TR_ERR_INVALID;
    *channel = (tr_channel){.connection = status ? (tr_connection){0} : connection, .heard_ns = port->now_ns};
    return status ? tr_error_set(error, status, "cannot connect to '%.100s'", address ? address : "") : TR_OK;
}

/* A transport need not detect damage, and one wrong input would be a desync. So each packet ends in a hash. */
bool tr_channel_send(tr_port *port, tr_channel *channel, tr_packet *packet) {
    const tr_transport *transport = &port->transport;
    const size_t size = (size_t)(packet->writer.at - packet->bytes) + TR_SEAL_SIZE;
    tr_store_le(packet->writer.at, XXH3_64bits(packet->bytes, size - TR_SEAL_SIZE), TR_SEAL_SIZE);
    if (packet->writer.failed || (packet->reliable ? transport->send_reliable : transport->send_unreliable)(
                                     transport->user, channel->connection, packet->bytes, size)) {
        return false;
    }
    port->stats.packets_sent++;
    port->stats.bytes_sent += size;
    channel->stats.packets_sent++;
    channel->stats.bytes_sent += size;
    return true;
}

uint8_t tr_channel_open(tr_port *port, tr_channel *channel, const tr_transport_event *event, tr_reader *reader) {
    const uint8_t *bytes = event->data;
    const size_t size = event->size;
    if (!port->unhandled) {
        port->stats.packets_received++;
        port->stats.bytes_received += size;
        channel->stats.packets_received++;
        channel->stats.bytes_received += size;
    }
    if (size <= TR_SEAL_SIZE || size > TR_MAX_MESSAGE ||
        tr_load_le(bytes + size - TR_SEAL_SIZE, TR_SEAL_SIZE) != (uint32_t)XXH3_64bits(bytes, size - TR_SEAL_SIZE)) {
        return 0;
    }
    *reader = tr_reader_of(bytes + 1, size - 1 - TR_SEAL_SIZE);
    return bytes[0];
}
