#include "listener.h"

#include "enquiry.h"
#include "messages.h"
#include "sim/src/logic/commands.h"

enum { MAX_ACCEPTED = TR_MAX_SEATS };
_Static_assert(TR_MAX_RELAY_SEATS + TR_MAX_RELAY_SPECTATORS <= MAX_ACCEPTED, "a message can reach every follower");

static bool is_relay(const tr_clients *clients) {
    return clients->driver->config.mode == TR_RELAY_MODE;
}

/* Returns the first seat without a client, going round from the one after `after`, or 0 if all are taken. */
static tr_seat empty_seat(const tr_clients *clients, tr_seat after) {
    TR_EACH_SEAT(step, clients->driver) {
        const tr_seat seat = (tr_seat)((after + step - 1) % clients->driver->seats + 1);
        if (!clients->seats[seat].caller) {
            return seat;
        }
    }
    return 0;
}

/* A seat's key is not for watching, or a player could take all the spectators' places. */
static tr_bye objection_to_spectator(const tr_clients *clients, const tr_caller *caller) {
    uint32_t spectators = 0;
    for (uint32_t i = 0; i < clients->callers.count; i++) {
        spectators += ((const tr_caller *)clients->callers.items[i])->name >= TR_FIRST_SPECTATOR;
    }
    if (caller->proven && caller->proven <= clients->driver->seats) {
        return TR_BYE_SEAT;
    }
    if (clients->draining || tr_driver_has_ended(clients->driver)) {
        return TR_BYE_ENDED;
    }
    return spectators < clients->max_spectators ? TR_BYE_QUIETLY : TR_BYE_FULL;
}

/* Why the caller cannot have so many seats from `first` on, or TR_BYE_QUIETLY. */
static tr_bye objection(const tr_clients *clients, const tr_caller *caller, tr_seat first, tr_seat count) {
    if (!first) {
        return is_relay(clients) && !count ? objection_to_spectator(clients, caller) : TR_BYE_FULL;
    }
    const uint32_t last = first + count - 1U;
    const uint32_t group = TR_MAX(clients->seats_per_key, 1);
    if (count == 0 || count > TR_MAX_PEERS || last > clients->driver->seats ||
        (caller->proven && (first != caller->proven || (first - 1U) / group != (last - 1) / group))) {
        return TR_BYE_SEAT;
    }
    for (uint32_t seat = first; seat <= last; seat++) {
        if (clients->seats[seat].caller && !caller->proven) {
            return TR_BYE_SEAT;
        }
        if (clients->draining && !clients->seats[seat].has_had_client) {
            return TR_BYE_ENDED;
        }
    }
    const tr_server_seat *state = &clients->seats[first];
    return tr_driver_has_ended(clients->driver) && !(state->caller && state->joined) ? TR_BYE_ENDED : TR_BYE_QUIETLY;
}

/* A client that is quicker than the server to begin a rematch, or a new map, calls while this match is still here. The
 * bye on its earlier connection may not even have arrived yet. */
static bool is_for_next_match(const tr_clients *clients, const tr_caller *caller, const tr_hello *hello) {
    const uint64_t machine = tr_machine_key(&caller->channel, hello->seat);
    bool was_here = tr_departures_have(&clients->departures, machine);
    for (uint32_t i = 0; i < clients->callers.count; i++) {
        const tr_caller *other = clients->callers.items[i];
        was_here |= other->name && machine && tr_machine_key(&other->channel, other->asked) == machine;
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
    /* A client that names no seat takes any, but a relay's peer that names none is a spectator. */
    tr_seat seat = theirs.seat;
    if (!seat && !is_relay(clients)) {
        seat = caller->proven ? caller->proven : empty_seat(clients, 0);
    }
    const tr_seat count = is_relay(clients) ? theirs.seat_count : 1;
    tr_bye why = difference ? TR_BYE_QUIETLY : objection(clients, caller, seat, count);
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
        return tr_clients_accept(clients, caller, seat, count);
    }
    tr_clients_drop(clients, caller, why);
    return TR_OK;
}

static tr_status receive_from_stranger(tr_clients *clients, tr_caller *caller, uint8_t kind, tr_reader *reader) {
    const tr_driver *driver = clients->driver;
    if (kind == TR_PACKET_ENQUIRY) {
        const tr_seat offered = caller->proven ? caller->proven : empty_seat(clients, clients->offered);
        /* A relay's players must name their seats, so two that ask at once are offered different ones. */
        if (is_relay(clients) && !caller->proven && tr_get_varint(reader)) {
            clients->offered = offered;
        }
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
    const tr_caller *addressee = tr_client_in(clients, message->to);
    for (uint32_t i = 0; i < clients->callers.count; i++) {
        tr_caller *caller = clients->callers.items[i];
        if (caller->name && caller->name != message->from && (message->to == TR_EVERYONE || caller == addressee)) {
            channels[count++] = &caller->channel;
        }
    }
    return count;
}

tr_status tr_listener_send(tr_clients *clients, tr_seat to, const void *data, size_t size) {
    const tr_envelope message = {TR_SERVER, to, data, size};
    tr_channel *channels[MAX_ACCEPTED];
    return tr_messages_send(clients->driver->session, channels, find_recipients(clients, &message, channels), &message,
                            false);
}

static tr_status receive_messages(tr_clients *clients, tr_caller *caller, tr_reader packet) {
    tr_session *session = clients->driver->session;
    const tr_status status = tr_messages_accept(session, &caller->channel, packet, true);
    for (tr_envelope message; !status && tr_messages_next(&packet, &message);) {
        tr_channel *channels[MAX_ACCEPTED];
        message.from = caller->name;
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

/* A packet's commands are all of one seat, which its first names. */
static tr_status receive_commands(tr_clients *clients, const tr_caller *caller, tr_reader *reader) {
    tr_reader ahead = *reader;
    tr_get_varint(&ahead);
    tr_command_cursor c = tr_commands_in(ahead.at, tr_reader_left(&ahead));
    const tr_seat seat = tr_commands_next(clients->driver->world, &c) ? c.command.seat : caller->seat;
    return clients->seats[seat].caller == caller ? tr_inbox_receive_commands(&clients->seats[seat].inbox, reader)
                                                 : TR_ERR_DAMAGED;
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
    } else if (!caller->name) {
        return receive_from_stranger(clients, caller, kind, &reader);
    } else if (kind == TR_PACKET_COMMANDS) {
        status = receive_commands(clients, caller, &reader);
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
