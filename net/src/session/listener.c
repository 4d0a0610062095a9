#include "listener.h"

#include "enquiry.h"
#include "messages.h"

static tr_seat empty_seat(const tr_clients *clients) {
    TR_EACH_SEAT(seat, clients->driver) {
        if (!clients->seats[seat].caller) {
            return seat;
        }
    }
    return 0;
}

/* Why the caller cannot have the seat, or TR_BYE_QUIETLY. */
static tr_bye objection(const tr_clients *clients, const tr_caller *caller, tr_seat seat) {
    if (seat > clients->driver->seats || (caller->proven && seat != caller->proven)) {
        return TR_BYE_SEAT;
    }
    const tr_server_seat *state = &clients->seats[seat];
    if (!seat || (state->caller && !caller->proven)) {
        return seat ? TR_BYE_SEAT : TR_BYE_FULL;
    }
    return tr_driver_has_ended(clients->driver) && !(state->caller && state->joined) ? TR_BYE_ENDED : TR_BYE_QUIETLY;
}

/* A client that is quicker than the server to begin a rematch, or a new map, calls while this match is still here. The
 * bye on its earlier connection may not even have arrived yet. */
static bool is_for_next_match(const tr_clients *clients, const tr_caller *caller, const tr_hello *hello) {
    const uint64_t machine = tr_machine_key(&caller->channel, hello->seat);
    bool was_here = tr_departures_have(&clients->departures, machine);
    TR_EACH_SEAT(seat, clients->driver) {
        const tr_caller *other = clients->seats[seat].caller;
        was_here |= other && machine && tr_machine_key(&other->channel, other->asked) == machine;
    }
    const bool ended = tr_driver_has_ended(clients->driver);
    if (tr_hello_difference(&clients->hello, hello)) {
        return tr_hello_is_other_match(&clients->hello, hello) && (ended || was_here);
    }
    return ended && was_here && !hello->redial;
}

static tr_status receive_hello(tr_clients *clients, tr_caller *caller, tr_reader *reader) {
    tr_hello theirs;
    if (!tr_hello_read(reader, &theirs)) {
        return TR_ERR_DAMAGED;
    }
    const char *difference = tr_hello_difference(&clients->hello, &theirs);
    tr_seat seat = theirs.seat ? theirs.seat : caller->proven;
    seat = seat ? seat : empty_seat(clients);
    tr_bye why = difference ? TR_BYE_QUIETLY : objection(clients, caller, seat);
    if (is_for_next_match(clients, caller, &theirs)) {
        why = TR_BYE_LATER;
    } else if (difference) {
        clients->hello.seat = 0;
        tr_hello_send(clients->driver->session, &caller->channel, &clients->hello);
        TR_NOTIFY(clients->driver, TR_MATCH_REFUSED, 0, TR_BYE_MISMATCH, "a caller has a different %s", difference);
    } else if (why) {
        TR_NOTIFY(clients->driver, TR_MATCH_REFUSED, 0, why, "a caller was turned away: %s", tr_bye_phrase(why));
    } else {
        caller->asked = theirs.seat;
        return tr_clients_seat(clients, caller, seat);
    }
    tr_clients_drop(clients, caller, why);
    return TR_OK;
}

static tr_status receive_from_stranger(tr_clients *clients, tr_caller *caller, uint8_t kind, tr_reader *reader) {
    const tr_driver *driver = clients->driver;
    if (kind == TR_PACKET_ENQUIRY) {
        const tr_seat offered = caller->proven ? caller->proven : empty_seat(clients);
        tr_answer_send(driver, &caller->channel, tr_server_has_started(driver), 0,
                       offered <= driver->seats ? offered : 0);
        tr_clients_drop(clients, caller, TR_BYE_QUIETLY);
        return TR_OK;
    }
    return kind == TR_PACKET_HELLO ? receive_hello(clients, caller, reader) : TR_ERR_DAMAGED;
}

/* Lists the clients that a message goes to, and returns how many. */
static uint32_t find_recipients(const tr_clients *clients, const tr_envelope *message, tr_channel **channels) {
    uint32_t count = 0;
    TR_EACH_SEAT(seat, clients->driver) {
        tr_caller *caller = clients->seats[seat].caller;
        if (caller && seat != message->from && (message->to == TR_EVERYONE || message->to == seat)) {
            channels[count++] = &caller->channel;
        }
    }
    return count;
}

tr_status tr_listener_send(tr_clients *clients, tr_seat to, const void *data, size_t size) {
    const tr_envelope message = {TR_SERVER, to, data, size};
    tr_channel *channels[TR_MAX_SEATS];
    return tr_messages_send(clients->driver->session, channels, find_recipients(clients, &message, channels), &message,
                            false);
}

static tr_status receive_messages(tr_clients *clients, tr_caller *caller, tr_reader packet) {
    tr_session *session = clients->driver->session;
    const tr_status status = tr_messages_accept(session, &caller->channel, packet, true);
    for (tr_envelope message; !status && tr_messages_next(&packet, &message);) {
        tr_channel *channels[TR_MAX_SEATS];
        message.from = caller->seat;
        const uint32_t count = find_recipients(clients, &message, channels);
        for (uint32_t i = 0; i < count; i++) {
            tr_messages_forward(session, channels[i], &message);
        }
        if (message.to == TR_EVERYONE || message.to == TR_SERVER) {
            tr_messages_deliver(session, &message);
        } else {
            session->stats.messages_dropped += count == 0;
        }
    }
    return status;
}

static tr_status receive(tr_clients *clients, tr_caller *caller, const tr_transport_event *event) {
    tr_session *session = clients->driver->session;
    tr_reader reader;
    const uint8_t kind = tr_channel_unseal(session, &caller->channel, event, &reader);
    tr_status status = TR_ERR_DAMAGED;
    if (--caller->credit < 0) {
        status = TR_ERR_LIMIT;
    } else if (kind == TR_PACKET_BYE && tr_bye_read(&reader) == TR_BYE_LEFT) {
        tr_session_disconnect(session, caller->channel.connection);
        tr_clients_remove(clients, caller, TR_BYE_LEFT);
        return TR_OK;
    } else if (!caller->seat) {
        return receive_from_stranger(clients, caller, kind, &reader);
    } else if (kind == TR_PACKET_COMMANDS) {
        status = tr_inbox_receive_commands(&clients->seats[caller->seat].inbox, &reader);
    } else if (kind == TR_PACKET_MESSAGES) {
        status = receive_messages(clients, caller, reader);
    } else {
        status = clients->service->receive(clients->service_user, caller, kind, &reader);
    }
    if (status == TR_ERR_LIMIT) {
        tr_clients_drop(clients, caller, TR_BYE_FLOOD);
    } else if (!status) {
        caller->channel.heard_ns = session->now_ns;
    }
    return status;
}

tr_status tr_listener_handle(void *user, const tr_transport_event *event) {
    tr_clients *clients = user;
    tr_caller *caller = tr_connections_find(&clients->callers, event->connection);
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        return caller ? TR_OK : tr_clients_add(clients, event);
    }
    if (caller && event->kind == TR_TRANSPORT_DISCONNECTED) {
        tr_clients_remove(clients, caller, TR_BYE_QUIETLY);
        return TR_OK;
    }
    return caller ? receive(clients, caller, event) : TR_OK;
}
