/* Who is connected, and who has which seat. */
#include "state.h"

/* A client sends a report a tick, and at most one message of commands. */
enum { MOST_STRANGERS = 64, PACKETS_PER_TICK = 3, SPARE_PACKETS = 60, CREDIT_SECONDS = 5 };

/* How many timeouts a client has, after the last tick, to get the last state. */
enum { TIMEOUTS_TO_FINISH = 12 };

static double packets_per_second(const tr_server *server) {
    return PACKETS_PER_TICK * server->world->registry.origin.tick_rate + SPARE_PACKETS;
}

static void forget(tr_server *server, tr_caller *caller, tr_bye why) {
    if (caller->seat) {
        tr_chair *chair = tr_chair_of(server, caller->seat);
        tr_port_notify(&server->port, TR_MATCH_DISCONNECTED, caller->seat, server->world->history.now,
                       "seat %d has left: %s", caller->seat, tr_bye_phrase(why))
            ->why = why;
        chair->caller = NULL;
        chair->owes_leave = chair->joined;
        tr_feed_release(&chair->feed, &server->port.allocator);
        tr_inbox_release(&chair->inbox, &server->port.allocator);
    }
    tr_connections_remove(&server->callers, &server->port.allocator, caller);
}

void tr_door_drop(tr_server *server, tr_caller *caller, tr_bye why) {
    tr_bye_send(&server->port, &caller->channel, why);
    forget(server, caller, why);
}

static tr_seat empty_seat(const tr_server *server) {
    TR_EACH_CHAIR(seat, server) {
        if (!tr_chair_of(server, seat)->caller) {
            return seat;
        }
    }
    return 0;
}

/* Why the caller cannot have the seat, or TR_BYE_QUIETLY. */
static tr_bye objection(const tr_server *server, const tr_caller *caller, tr_seat seat) {
    if (seat > server->world->registry.seats || (caller->identity && seat != caller->identity)) {
        return TR_BYE_SEAT;
    }
    const tr_chair *chair = seat ? tr_chair_of(server, seat) : NULL;
    if (!chair || (chair->caller && !caller->identity)) {
        return chair ? TR_BYE_SEAT : TR_BYE_FULL;
    }
    return tr_server_now(server) == server->last_tick && !(chair->caller && chair->joined) ? TR_BYE_ENDED
                                                                                           : TR_BYE_QUIETLY;
}

static tr_status seat_caller(tr_server *server, tr_caller *caller, tr_seat seat) {
    tr_chair *chair = tr_chair_of(server, seat);
    tr_inbox inbox;
    if (!tr_inbox_open(&inbox, server)) {
        return TR_ERR_NO_MEMORY;
    }
    /* The world never learns that the connection is another. */
    if (chair->caller) {
        chair->caller->seat = 0;
        tr_door_drop(server, chair->caller, TR_BYE_REPLACED);
        tr_port_notify(&server->port, TR_MATCH_RESUMED, seat, server->world->history.now, "seat %d has connected again",
                       seat);
    }
    tr_feed_release(&chair->feed, &server->port.allocator);
    tr_inbox_release(&chair->inbox, &server->port.allocator);
    chair->inbox = inbox;
    chair->feed = (tr_feed){.seat = seat, .effects_taken = server->world->history.now};
    chair->caller = caller;
    caller->seat = seat;
    caller->owes_welcome = true;
    return TR_OK;
}

static tr_status greet(tr_server *server, tr_caller *caller, tr_reader *reader) {
    tr_hello theirs;
    if (!tr_hello_read(reader, &theirs)) {
        return TR_ERR_DAMAGED;
    }
    const char *term = tr_hello_disagreement(&server->hello, &theirs);
    tr_seat seat = theirs.seat ? theirs.seat : caller->identity;
    seat = seat ? seat : empty_seat(server);
    const tr_bye why = term ? TR_BYE_QUIETLY : objection(server, caller, seat);
    if (term) {
        tr_hello_send(&server->port, &caller->channel, &server->hello);
        tr_port_notify(&server->port, TR_MATCH_REFUSED, 0, server->world->history.now, "a caller has a different %s",
                       term)
            ->why = TR_BYE_MISMATCH;
    } else if (why) {
        tr_port_notify(&server->port, TR_MATCH_REFUSED, 0, server->world->history.now, "a caller was turned away: %s",
                       tr_bye_phrase(why))
            ->why = why;
    } else {
        return seat_caller(server, caller, seat);
    }
    tr_door_drop(server, caller, why);
    return TR_OK;
}

static tr_status hear_stranger(tr_server *server, tr_caller *caller, uint8_t kind, tr_reader *reader) {
    if (kind == TR_PACKET_ENQUIRY) {
        const tr_seat offered = caller->identity ? caller->identity : empty_seat(server);
        tr_answer_send(&server->port, &caller->channel, server->world, &server->charter, server->running, 0,
                       offered <= server->world->registry.seats ? offered : 0);
        tr_door_drop(server, caller, TR_BYE_QUIETLY);
        return TR_OK;
    }
    return kind == TR_PACKET_HELLO ? greet(server, caller, reader) : TR_ERR_DAMAGED;
}

static tr_status hear(tr_server *server, tr_caller *caller, const tr_transport_event *event) {
    tr_reader reader;
    const uint8_t kind = tr_channel_open(&server->port, &caller->channel, event, &reader);
    tr_status status = TR_ERR_DAMAGED;
    if (--caller->credit < 0) {
        status = TR_ERR_LIMIT;
    } else if (!caller->seat) {
        return hear_stranger(server, caller, kind, &reader);
    } else if (kind == TR_PACKET_REPORT) {
        status = tr_inbox_take_report(server, caller, &reader);
    } else if (kind == TR_PACKET_COMMANDS) {
        status = tr_inbox_take_commands(server, caller->seat, &reader);
    }
    if (status == TR_ERR_LIMIT) {
        tr_door_drop(server, caller, TR_BYE_FLOOD);
    } else if (!status) {
        caller->channel.heard_ns = server->port.now_ns;
    }
    return status;
}

/* The oldest stranger makes room, so that a crowd of silent ones cannot keep the door shut. */
static tr_status admit(tr_server *server, const tr_transport_event *event) {
    tr_caller *oldest = NULL;
    uint32_t strangers = 0;
    for (uint32_t i = 0; i < server->callers.count; i++) {
        tr_caller *other = server->callers.items[i];
        strangers += !other->seat;
        oldest = !other->seat && (!oldest || other->channel.heard_ns < oldest->channel.heard_ns) ? other : oldest;
    }
    if (oldest && strangers >= MOST_STRANGERS + server->world->registry.seats) {
        tr_door_drop(server, oldest, TR_BYE_SILENT);
    }
    tr_caller *caller =
        tr_connections_add(&server->callers, &server->port.allocator, event->connection, sizeof *caller);
    if (!caller) {
        return TR_ERR_NO_MEMORY;
    }
    caller->identity = event->identity;
    caller->credit = CREDIT_SECONDS * packets_per_second(server);
    caller->channel.heard_ns = server->port.now_ns;
    caller->channel.stats.connected = true;
    return TR_OK;
}

tr_status tr_door_handle(void *user, const tr_transport_event *event) {
    tr_server *server = user;
    tr_caller *caller = tr_connections_find(&server->callers, event->connection);
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        return caller ? TR_OK : admit(server, event);
    }
    if (caller && event->kind == TR_TRANSPORT_DISCONNECTED) {
        forget(server, caller, TR_BYE_QUIETLY);
        return TR_OK;
    }
    return caller ? hear(server, caller, event) : TR_OK;
}

static void tend(tr_server *server, tr_caller *caller) {
    tr_port *port = &server->port;
    const uint64_t silence = tr_channel_silence(port, &caller->channel);
    if (silence >= port->timeout_ns) {
        tr_door_drop(server, caller, TR_BYE_SILENT);
        return;
    }
    if (caller->seat && !caller->finished && port->now_ns - server->played_ns > TIMEOUTS_TO_FINISH * port->timeout_ns) {
        tr_door_drop(server, caller, TR_BYE_BEHIND);
        return;
    }
    if (caller->seat && caller->interrupted != (silence >= port->interruption_ns)) {
        caller->interrupted = !caller->interrupted;
        tr_port_notify(port, caller->interrupted ? TR_MATCH_INTERRUPTED : TR_MATCH_RESUMED, caller->seat,
                       server->world->history.now,
                       caller->interrupted ? "seat %d has gone silent" : "seat %d is heard again", caller->seat);
    }
    if (caller->owes_welcome) {
        tr_hello welcome = server->hello;
        welcome.seat = caller->seat;
        caller->owes_welcome = !tr_hello_send(port, &caller->channel, &welcome);
    }
}

void tr_door_tend(tr_server *server) {
    server->played_ns = tr_server_now(server) == server->last_tick ? server->played_ns : server->port.now_ns;
    for (uint32_t i = server->callers.count; i-- > 0;) {
        tend(server, server->callers.items[i]);
    }
}

/* What piled up while the server itself stalled is no flood, so the limit stretches with the stall. */
void tr_door_give_credit(tr_server *server, double seconds) {
    const double rate = packets_per_second(server);
    for (uint32_t i = 0; i < server->callers.count; i++) {
        tr_caller *caller = server->callers.items[i];
        caller->credit = TR_MIN(caller->credit, CREDIT_SECONDS * rate) + seconds * rate;
    }
}
