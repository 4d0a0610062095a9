/* The connection to the server: making it, keeping it, and making it again. */
#include "state.h"

enum { REPORT_ROOM = TR_MAX_PACKET - 96 /* for inputs, beside the rest of a report */ };

#define CALL_PAUSE_NS TR_SECOND_NS

void tr_stay_release(tr_stay *stay, const tr_allocator *allocator) {
    tr_replica_release(&stay->replica, allocator);
    tr_free(allocator, stay->arriving_effects.items);
    tr_free(allocator, stay->effects.items);
    *stay = (tr_stay){0};
}

tr_status tr_uplink_call(tr_client *client, tr_error *error) {
    const tr_status status = tr_channel_dial(&client->port, &client->channel, client->address, error);
    client->phase = status ? TR_CLIENT_APART : TR_CLIENT_CALLING;
    client->call_ns = client->port.now_ns;
    client->interrupted = false;
    return status;
}

/* The world stays as it is, to be looked at, until the next connection has a seat. */
static void part(tr_client *client, tr_match_event_kind kind, tr_bye why, const char *what, const char *cause) {
    const bool final = client->finished || kind == TR_MATCH_REFUSED || kind == TR_MATCH_DISCONNECTED;
    tr_port_notify(&client->port, final && kind != TR_MATCH_REFUSED ? TR_MATCH_DISCONNECTED : kind, client->seat,
                   client->world->history.now, "%s %s", what, cause)
        ->why = why;
    if (client->channel.connection.number) {
        tr_bye_send(&client->port, &client->channel, TR_BYE_QUIETLY);
    }
    client->channel.connection.number = 0;
    client->channel.stats.connected = false;
    client->phase = final ? TR_CLIENT_DONE : TR_CLIENT_APART;
}

static void lose(tr_client *client, tr_bye why) {
    if (client->phase == TR_CLIENT_SEATED) {
        part(client, TR_MATCH_DROPPED, why, "the server is lost:", tr_bye_phrase(why));
    } else {
        part(client, TR_MATCH_UNREACHABLE, why, "the server cannot be reached:", tr_bye_phrase(why));
    }
}

/* A seat that it had may be held by its own dead connection, until that times out. */
static bool may_come_free(const tr_client *client) {
    return client->seat && client->refusals * CALL_PAUSE_NS < 2 * client->port.timeout_ns;
}

static tr_status hear_farewell(tr_client *client, tr_reader *reader) {
    const tr_bye why = (tr_bye)tr_get_up_to(reader, TR_BYE_COUNT - 1);
    if (reader->failed || why == TR_BYE_SILENT || (why == TR_BYE_SEAT && may_come_free(client))) {
        client->refusals += why == TR_BYE_SEAT;
        lose(client, why);
    } else if (client->phase == TR_CLIENT_SEATED && (client->stay.running || why != TR_BYE_HARMFUL)) {
        part(client, TR_MATCH_DISCONNECTED, why, "the server has closed the connection:", tr_bye_phrase(why));
    } else {
        part(client, TR_MATCH_REFUSED, why, "the server has refused:", tr_bye_phrase(why));
    }
    return TR_OK;
}

static tr_status hear_welcome(tr_client *client, tr_reader *reader) {
    tr_hello theirs;
    if (!tr_hello_read(reader, &theirs)) {
        return TR_ERR_DAMAGED;
    }
    const char *term = tr_hello_disagreement(&client->hello, &theirs);
    if (term) {
        part(client, TR_MATCH_REFUSED, TR_BYE_MISMATCH, "the server has a different", term);
        return TR_OK;
    }
    if (theirs.seat == 0 || theirs.seat > client->world->registry.seats) {
        return TR_ERR_DAMAGED;
    }
    tr_stay_release(&client->stay, &client->port.allocator);
    client->seat = client->hello.seat = theirs.seat;
    client->phase = TR_CLIENT_SEATED;
    client->refusals = 0;
    client->reached = client->asked = 0;
    client->doubted = (tr_typeset){0};
    client->broken = false;
    return TR_OK;
}

static tr_status hear(tr_client *client, const tr_transport_event *event) {
    tr_reader reader;
    const uint8_t kind = tr_channel_open(&client->port, &client->channel, event, &reader);
    const bool seated = client->phase == TR_CLIENT_SEATED;
    const uint8_t *reading = kind == TR_PACKET_WAIT ? tr_get_bytes(&reader, TR_READING_SIZE) : NULL;
    tr_status status = TR_ERR_DAMAGED;
    if (kind == TR_PACKET_BYE) {
        status = hear_farewell(client, &reader);
    } else if (kind == TR_PACKET_HELLO && !seated) {
        status = hear_welcome(client, &reader);
    } else if (kind == TR_PACKET_STATE) {
        /* It may have overtaken the welcome. */
        status = seated ? tr_receive_state(client, &reader) : TR_OK;
    } else if (reading) {
        tr_meter_read(&client->port, &client->channel, reading);
        status = TR_OK;
    }
    client->channel.heard_ns = status ? client->channel.heard_ns : client->port.now_ns;
    return status;
}

tr_status tr_uplink_handle(void *user, const tr_transport_event *event) {
    tr_client *client = user;
    if (event->connection.number != client->channel.connection.number) {
        if (event->kind == TR_TRANSPORT_CONNECTED) {
            client->port.transport.disconnect(client->port.transport.user, event->connection);
        }
    } else if (event->kind == TR_TRANSPORT_CONNECTED) {
        client->phase = TR_CLIENT_GREETING;
        client->owes_hello = client->channel.stats.connected = true;
        client->channel.heard_ns = client->port.now_ns;
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        client->channel.connection.number = 0;
        lose(client, TR_BYE_QUIETLY);
    } else {
        return hear(client, event);
    }
    return TR_OK;
}

void tr_uplink_tend(tr_client *client) {
    tr_port *port = &client->port;
    const uint64_t silence = tr_channel_silence(port, &client->channel);
    if (client->phase == TR_CLIENT_APART && port->now_ns - client->call_ns >= CALL_PAUSE_NS) {
        tr_uplink_call(client, NULL);
    } else if (client->channel.connection.number && silence >= port->timeout_ns) {
        lose(client, TR_BYE_SILENT);
    } else if (client->phase == TR_CLIENT_SEATED && client->interrupted != (silence >= port->interruption_ns)) {
        client->interrupted = !client->interrupted;
        tr_port_notify(port, client->interrupted ? TR_MATCH_INTERRUPTED : TR_MATCH_RESUMED, client->seat,
                       client->world->history.now,
                       client->interrupted ? "the server has gone silent" : "the server is heard again");
    }
    if (client->phase == TR_CLIENT_GREETING && client->owes_hello) {
        client->owes_hello = !tr_hello_send(port, &client->channel, &client->hello);
    }
}

/* Every input that the server may still want, so that the next report makes up for a lost one. */
void tr_uplink_report(tr_client *client) {
    const tr_stay *stay = &client->stay;
    const uint32_t size = client->world->registry.input.packed_size;
    const uint64_t known = TR_MIN(TR_MAX(stay->newest_input, stay->complete.tick), client->asked);
    const tr_report report = {.stamp = (uint64_t)(tr_steady_clock(client) * TR_CLOCK_PARTS),
                              .acks = stay->acks,
                              .complete = stay->complete.tick,
                              .finished = client->finished,
                              .last_input = client->asked,
                              .input_count =
                                  (uint32_t)TR_MIN(client->asked - known, REPORT_ROOM / (size + TR_INPUT_OVERHEAD))};
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_REPORT, false);
    tr_meter_write(&client->port, &client->channel, writer);
    tr_put_report(writer, &report);
    const tr_seat_input *before = &(tr_seat_input){0};
    for (uint32_t i = report.input_count; i-- > 0;) {
        const tr_seat_input *input = tr_client_input(client, report.last_input - i);
        tr_put_input(writer, input, before, size);
        before = input;
    }
    tr_channel_send(&client->port, &client->channel, &packet);
    client->sent_ns = client->port.now_ns;
}
