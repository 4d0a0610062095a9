#include "uplink.h"

#include "messages.h"
#include "net/src/replication/wire.h"
#include "sim/src/logic/commands.h"

enum { REPORT_ROOM = TR_MAX_PACKET - 116 /* for inputs, beside the rest of a report */ };

#define REDIAL_NS TR_SECOND_NS

tr_status tr_uplink_dial(tr_uplink *uplink, tr_error *error) {
    tr_session *session = uplink->driver->session;
    const tr_status status = tr_channel_dial(session, &uplink->channel, uplink->address, error);
    uplink->state = status ? TR_UPLINK_WAITING : TR_UPLINK_DIALING;
    uplink->dialed_ns = session->now_ns;
    uplink->interrupted = false;
    return status;
}

static void hang_up(tr_uplink *uplink, tr_bye why) {
    if (uplink->channel.connection.number) {
        tr_bye_send(uplink->driver->session, &uplink->channel, why);
    }
    tr_channel_release(uplink->driver->session, &uplink->channel);
}

void tr_uplink_close(tr_uplink *uplink) {
    hang_up(uplink, uplink->state == TR_UPLINK_SEATED ? TR_BYE_LEFT : TR_BYE_QUIETLY);
    uplink->state = TR_UPLINK_CLOSED;
}

static tr_seat seat_of(const tr_uplink *uplink) {
    return uplink->seatings ? uplink->hello.seat : 0;
}

/* The world stays as it is, to be looked at, until the next connection has a seat. */
static void end_connection(tr_uplink *uplink, tr_match_event_kind kind, tr_bye why, const char *what,
                           const char *cause) {
    const bool for_good = uplink->finished || kind == TR_MATCH_REFUSED || kind == TR_MATCH_DISCONNECTED;
    if (!(why == TR_BYE_LATER && uplink->deferred)) {
        TR_NOTIFY(uplink->driver, for_good && kind != TR_MATCH_REFUSED ? TR_MATCH_DISCONNECTED : kind, seat_of(uplink),
                  tr_bye_for_game(why), "%s %s", what, cause);
    }
    hang_up(uplink, TR_BYE_QUIETLY);
    uplink->deferred = why == TR_BYE_LATER;
    uplink->state = for_good ? TR_UPLINK_CLOSED : TR_UPLINK_WAITING;
}

static void lose_connection(tr_uplink *uplink, tr_bye why) {
    if (uplink->state == TR_UPLINK_SEATED) {
        end_connection(uplink, TR_MATCH_DROPPED, why, "the server is lost:", tr_bye_phrase(why));
    } else {
        end_connection(uplink, TR_MATCH_UNREACHABLE, why, "the server cannot be reached:", tr_bye_phrase(why));
    }
}

void tr_uplink_reject(tr_uplink *uplink, const char *cause) {
    uplink->driver->session->stats.packets_rejected++;
    if (uplink->state == TR_UPLINK_SEATED) {
        end_connection(uplink, TR_MATCH_DROPPED, TR_BYE_QUIETLY, "the server is given up:", cause);
    }
}

void tr_uplink_refuse(tr_uplink *uplink, const char *what, const char *cause) {
    end_connection(uplink, TR_MATCH_REFUSED, TR_BYE_MISMATCH, what, cause);
}

/* A seat, or a spectator's place, that the machine had may be held by its own dead connection, until that times out. */
static bool may_come_free(const tr_uplink *uplink) {
    return uplink->had_seat && uplink->refusals * REDIAL_NS < 2 * uplink->driver->session->timeout_ns;
}

static void receive_bye(tr_uplink *uplink, tr_reader *reader) {
    const tr_bye why = tr_bye_read(reader);
    const bool taken = why == TR_BYE_SEAT || why == TR_BYE_FULL;
    if (reader->failed || why == TR_BYE_SILENT || why == TR_BYE_LATER || (taken && may_come_free(uplink))) {
        uplink->refusals += taken;
        lose_connection(uplink, why);
    } else if (uplink->state == TR_UPLINK_SEATED && (uplink->joined || why != TR_BYE_HARMFUL)) {
        end_connection(uplink, TR_MATCH_DISCONNECTED, why, "the server has closed the connection:", tr_bye_phrase(why));
    } else {
        end_connection(uplink, TR_MATCH_REFUSED, why, "the server has refused:", tr_bye_phrase(why));
    }
}

static tr_status receive_hello(tr_uplink *uplink, tr_reader *reader) {
    tr_hello theirs;
    if (!tr_hello_read(reader, &theirs)) {
        return TR_ERR_DAMAGED;
    }
    const char *difference = tr_hello_difference(&uplink->hello, &theirs);
    if (difference) {
        tr_uplink_refuse(uplink, "the server has a different", difference);
        return TR_OK;
    }
    if (theirs.seat > uplink->driver->seats || (uplink->seatings && theirs.seat != uplink->hello.seat)) {
        return TR_ERR_DAMAGED;
    }
    const tr_status status = uplink->handlers->seated(uplink->user, theirs.seat);
    if (status) {
        return status;
    }
    uplink->hello.seat = theirs.seat;
    uplink->had_seat = true;
    uplink->joined = false;
    uplink->hello.redial = true;
    uplink->state = TR_UPLINK_SEATED;
    uplink->seatings++;
    uplink->refusals = 0;
    uplink->budget = (tr_command_budget){0};
    return TR_OK;
}

static tr_status receive_messages(tr_uplink *uplink, tr_reader packet) {
    tr_session *session = uplink->driver->session;
    const tr_status status = tr_messages_accept(session, &uplink->channel, packet, false);
    for (tr_envelope message; !status && tr_messages_next(&packet, &message);) {
        tr_messages_deliver(session, &message);
    }
    return status;
}

static tr_status receive(tr_uplink *uplink, const tr_transport_event *event) {
    tr_session *session = uplink->driver->session;
    tr_reader reader;
    const uint8_t kind = tr_channel_unseal(session, &uplink->channel, event, &reader);
    const bool seated = uplink->state == TR_UPLINK_SEATED;
    tr_status status = TR_OK;
    if (kind == TR_PACKET_BYE) {
        receive_bye(uplink, &reader);
    } else if (kind == TR_PACKET_HELLO && !seated) {
        status = receive_hello(uplink, &reader);
    } else if (kind == TR_PACKET_MESSAGES) {
        status = receive_messages(uplink, reader);
    } else {
        status = uplink->handlers->receive(uplink->user, kind, &reader);
    }
    uplink->channel.heard_ns = status ? uplink->channel.heard_ns : session->now_ns;
    return status;
}

tr_status tr_uplink_handle(void *user, const tr_transport_event *event) {
    tr_uplink *uplink = user;
    const tr_session *session = uplink->driver->session;
    if (event->connection.number != uplink->channel.connection.number) {
        if (event->kind == TR_TRANSPORT_CONNECTED) {
            tr_session_disconnect(session, event->connection);
        }
    } else if (event->kind == TR_TRANSPORT_CONNECTED) {
        tr_channel_connected(session, &uplink->channel, event->connection);
        uplink->state = TR_UPLINK_HANDSHAKE;
        uplink->hello_due = true;
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        uplink->channel.connection.number = 0;
        lose_connection(uplink, TR_BYE_QUIETLY);
    } else {
        return receive(uplink, event);
    }
    return TR_OK;
}

void tr_uplink_update(tr_uplink *uplink) {
    tr_session *session = uplink->driver->session;
    const uint64_t silence = tr_channel_silence(session, &uplink->channel);
    if (uplink->state == TR_UPLINK_WAITING && session->now_ns - uplink->dialed_ns >= REDIAL_NS) {
        tr_uplink_dial(uplink, NULL);
    } else if (uplink->channel.connection.number && silence >= session->timeout_ns) {
        lose_connection(uplink, TR_BYE_SILENT);
    } else if (uplink->state == TR_UPLINK_SEATED && uplink->interrupted != (silence >= session->interruption_ns)) {
        uplink->interrupted = !uplink->interrupted;
        TR_NOTIFY(uplink->driver, uplink->interrupted ? TR_MATCH_INTERRUPTED : TR_MATCH_RESUMED, seat_of(uplink),
                  TR_BYE_QUIETLY, uplink->interrupted ? "the server has gone silent" : "the server is heard again");
    }
    if (uplink->state == TR_UPLINK_HANDSHAKE && uplink->hello_due) {
        uplink->hello_due = !tr_hello_send(session, &uplink->channel, &uplink->hello);
    }
    tr_messages_flush(session, &uplink->channel, false);
}

bool tr_uplink_take_report_turn(tr_uplink *uplink, bool new_input) {
    const tr_driver *driver = uplink->driver;
    const uint64_t pause = TR_MIN(2 * TR_SECOND_NS / driver->tick_rate, TR_SECOND_NS / 30);
    const bool due =
        uplink->state == TR_UPLINK_SEATED && (new_input || driver->session->now_ns - uplink->reported_ns >= pause);
    uplink->reported_ns = due ? driver->session->now_ns : uplink->reported_ns;
    return due;
}

/* A report has every input that the server may still want, so that the next one makes up for a lost one. */
uint32_t tr_uplink_count_inputs(const tr_uplink *uplink, tr_seat seat, uint64_t delivered) {
    const tr_timeline *timeline = &uplink->driver->timeline;
    const uint64_t last = tr_timeline_known(timeline, seat);
    const uint64_t most =
        TR_MIN(last - TR_MIN(delivered, last), REPORT_ROOM / (timeline->input_size + TR_INPUT_OVERHEAD));
    uint32_t count = 0;
    while (count < most && tr_timeline_at(timeline, seat, last - count)->has_input) {
        count++;
    }
    return count;
}

void tr_uplink_put_inputs(const tr_uplink *uplink, tr_writer *writer, tr_seat seat, uint64_t last, uint32_t count) {
    const tr_timeline *timeline = &uplink->driver->timeline;
    const tr_seat_tick *before = timeline->blank;
    for (uint32_t i = count; i-- > 0;) {
        const tr_seat_tick *next = tr_timeline_at(timeline, seat, last - i);
        tr_put_input(writer, next->input, before->input, timeline->input_size, next->lag - before->lag);
        before = next;
    }
}

static bool send_commands(tr_uplink *uplink, uint64_t tick, const uint8_t *commands, size_t size) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_COMMANDS, true);
    tr_put_varint(writer, tick);
    tr_put_bytes(writer, commands, size);
    return tr_channel_send(uplink->driver->session, &uplink->channel, &packet);
}

/* The commands are predicted only if they could be sent. */
void tr_uplink_ask_input(tr_uplink *uplink, tr_seat seat, uint32_t lag) {
    tr_driver *driver = uplink->driver;
    tr_seat_tick *next = tr_driver_ask_input(driver, seat, lag);
    tr_bytes *pending = &driver->timeline.tracks[seat].pending;
    tr_command_cursor c = tr_commands_of(pending);
    uint32_t size = 0;
    for (uint32_t count = 0;
         count < TR_MAX_CLIENT_COMMANDS && tr_commands_next(driver->world, &c) &&
         tr_command_budget_take(&uplink->budget, driver, next->tick, (size_t)(c.reader.at - c.start));
         count++) {
        size += (uint32_t)(c.reader.at - c.start);
    }
    if (size > 0 && TR_RESERVE(driver->timeline.allocator, next->commands, size) &&
        send_commands(uplink, next->tick, pending->items, size)) {
        (void)tr_bytes_append(&next->commands, driver->timeline.allocator, pending->items, size);
        tr_bytes_drop_front(pending, size);
    }
}

tr_status tr_uplink_send_message(tr_uplink *uplink, tr_seat to, bool exists, const void *data, size_t size) {
    tr_session *session = uplink->driver->session;
    tr_channel *channel = &uplink->channel;
    if (uplink->state != TR_UPLINK_SEATED) {
        return tr_error_set(&session->error, TR_ERR_ABSENT, "cannot send a message: the server has given no seat");
    }
    return tr_messages_send(session, &channel, exists, &(tr_envelope){0, to, data, size}, true);
}
