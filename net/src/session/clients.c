#include "clients.h"

#include "messages.h"

/* For each seat a client sends a report and at most one packet of commands a tick. It adds 30 packets of messages a
 * second. */
enum { MAX_STRANGERS = 64, PACKETS_PER_TICK = 3, SPARE_PACKETS = 60, CREDIT_SECONDS = 5 };

/* How many timeouts a client has, after the last tick, to get the last state. */
enum { TIMEOUTS_TO_FINISH = 12 };

static double packets_per_second(const tr_clients *clients, const tr_caller *caller) {
    return PACKETS_PER_TICK * clients->driver->tick_rate * TR_MAX(caller->seat_count, 1U) + SPARE_PACKETS;
}

tr_caller *tr_client_in(const tr_clients *clients, tr_seat seat) {
    for (uint32_t i = 0; seat >= TR_FIRST_SPECTATOR && i < clients->callers.count; i++) {
        tr_caller *caller = clients->callers.items[i];
        if (caller->name == seat) {
            return caller;
        }
    }
    return seat <= clients->driver->seats ? clients->seats[seat].caller : NULL;
}

bool tr_clients_init(tr_clients *clients, tr_driver *driver) {
    clients->driver = driver;
    clients->seats = tr_alloc_zero(&driver->session->allocator, driver->seats + 1U, sizeof *clients->seats);
    for (tr_seat seat = 1; clients->seats && seat <= driver->seats; seat++) {
        clients->seats[seat].inbox = (tr_inbox){.driver = driver, .seat = seat};
    }
    return clients->seats != NULL;
}

/* A stranger may be calling for the next match, so it is not told of the end of this one. */
void tr_clients_release(tr_clients *clients) {
    while (clients->callers.count > 0) {
        tr_caller *caller = clients->callers.items[clients->callers.count - 1];
        tr_clients_drop(clients, caller, caller->name ? TR_BYE_ENDED : TR_BYE_QUIETLY);
    }
    if (clients->driver) {
        tr_free(&clients->driver->session->allocator, clients->callers.items);
        tr_free(&clients->driver->session->allocator, clients->seats);
    }
}

static void set_client(tr_clients *clients, tr_seat seat, tr_caller *caller) {
    tr_server_seat *state = &clients->seats[seat];
    tr_inbox_reset(&state->inbox);
    state->caller = caller;
}

void tr_clients_remove(tr_clients *clients, tr_caller *caller, tr_bye why) {
    const tr_session *session = clients->driver->session;
    TR_EACH_SEAT_OF(seat, caller) {
        if (clients->seats[seat].caller == caller) {
            TR_NOTIFY(clients->driver, TR_MATCH_DISCONNECTED, seat, tr_bye_for_game(why), "seat %d has left: %s", seat,
                      tr_bye_phrase(why));
            clients->seats[seat].leave_due = clients->seats[seat].joined;
            set_client(clients, seat, NULL);
        }
    }
    if (caller->name && !caller->seat && !caller->finished) {
        TR_NOTIFY(clients->driver, TR_MATCH_DROPPED, 0, tr_bye_for_game(why), "a spectator has gone: %s",
                  tr_bye_phrase(why));
    }
    if (caller->name && why == TR_BYE_LEFT) {
        tr_departures_add(&clients->departures, tr_machine_key(&caller->channel, caller->asked));
    }
    clients->service->release(clients->service_user, caller);
    tr_free(&session->allocator, caller->channel.messages.outgoing.items);
    tr_connections_remove(&clients->callers, &session->allocator, caller);
}

void tr_clients_drop(tr_clients *clients, tr_caller *caller, tr_bye why) {
    tr_bye_send(clients->driver->session, &caller->channel, why);
    tr_clients_remove(clients, caller, why);
}

static tr_seat name_spectator(tr_clients *clients) {
    tr_seat name;
    do {
        name = (tr_seat)(TR_FIRST_SPECTATOR + clients->spectators_named++ % (UINT16_MAX - TR_FIRST_SPECTATOR));
    } while (tr_client_in(clients, name));
    return name;
}

tr_status tr_clients_accept(tr_clients *clients, tr_caller *caller, tr_seat first, tr_seat count) {
    tr_driver *driver = clients->driver;
    for (tr_seat seat = first; seat < first + count; seat++) {
        if (!tr_timeline_open(&driver->timeline, seat, tr_input_horizon(driver))) {
            return TR_ERR_NO_MEMORY;
        }
    }
    caller->seat = first;
    caller->seat_count = count;
    caller->name = first ? first : name_spectator(clients);
    caller->hello_due = true;
    /* The world never learns that a seat's connection is another. */
    tr_caller *formers[TR_MAX_PEERS];
    uint32_t former_count = 0;
    TR_EACH_SEAT_OF(seat, caller) {
        tr_caller *former = clients->seats[seat].caller;
        if (former) {
            TR_NOTIFY(driver, TR_MATCH_RESUMED, seat, TR_BYE_QUIETLY, "seat %d has connected again", seat);
        }
        if (former && (former_count == 0 || formers[former_count - 1] != former)) {
            formers[former_count++] = former;
        }
        set_client(clients, seat, caller);
        clients->seats[seat].has_had_client = true;
    }
    while (former_count > 0) {
        tr_clients_drop(clients, formers[--former_count], TR_BYE_REPLACED);
    }
    if (clients->service->accept) {
        clients->service->accept(clients->service_user, caller);
    }
    tr_departures_remove(&clients->departures, tr_machine_key(&caller->channel, caller->asked));
    return TR_OK;
}

/* The oldest stranger makes room, so that a crowd of silent ones cannot keep others out. */
tr_status tr_clients_add(tr_clients *clients, const tr_transport_event *event) {
    const tr_session *session = clients->driver->session;
    tr_caller *oldest = NULL;
    uint32_t strangers = 0;
    for (uint32_t i = 0; i < clients->callers.count; i++) {
        tr_caller *other = clients->callers.items[i];
        strangers += !other->name;
        oldest = !other->name && (!oldest || other->channel.heard_ns < oldest->channel.heard_ns) ? other : oldest;
    }
    if (oldest && strangers >= (uint32_t)MAX_STRANGERS + clients->driver->seats) {
        tr_clients_drop(clients, oldest, TR_BYE_SILENT);
    }
    tr_caller *caller =
        tr_connections_add(&clients->callers, &session->allocator, event->connection, clients->service->caller_size);
    if (!caller) {
        return TR_ERR_NO_MEMORY;
    }
    tr_channel_connected(session, &caller->channel, event->connection);
    caller->proven = event->identity;
    caller->credit = CREDIT_SECONDS * packets_per_second(clients, caller);
    return TR_OK;
}

void tr_clients_time_report(const tr_clients *clients, tr_caller *caller, const uint8_t *reading, uint64_t stamp) {
    const tr_driver *driver = clients->driver;
    const uint64_t offset =
        tr_driver_now(driver) * TR_CLOCK_PARTS + (uint64_t)(driver->accumulator * TR_CLOCK_PARTS) - stamp;
    if (tr_meter_read(driver->session, &caller->channel, reading) && tr_server_has_started(driver) &&
        !tr_driver_has_ended(driver) && (!caller->has_offset || (caller->offset - offset) >> 63)) {
        caller->offset = offset;
        caller->has_offset = true;
    }
}

static void update_caller(tr_clients *clients, tr_caller *caller) {
    tr_session *session = clients->driver->session;
    const uint64_t silence = tr_channel_silence(session, &caller->channel);
    if (silence >= session->timeout_ns) {
        tr_clients_drop(clients, caller, TR_BYE_SILENT);
        return;
    }
    if (!caller->name) {
        return;
    }
    if (!caller->finished && session->now_ns - clients->playing_ns > TIMEOUTS_TO_FINISH * session->timeout_ns) {
        tr_clients_drop(clients, caller, TR_BYE_BEHIND);
        return;
    }
    if (caller->seat && caller->interrupted != (silence >= session->interruption_ns)) {
        caller->interrupted = !caller->interrupted;
        TR_NOTIFY(clients->driver, caller->interrupted ? TR_MATCH_INTERRUPTED : TR_MATCH_RESUMED, caller->seat,
                  TR_BYE_QUIETLY, caller->interrupted ? "seat %d has gone silent" : "seat %d is heard again",
                  caller->seat);
    }
    if (caller->hello_due) {
        clients->hello.seat = caller->seat;
        caller->hello_due = !tr_hello_send(session, &caller->channel, &clients->hello);
    }
    if (!caller->hello_due) {
        tr_messages_flush(session, &caller->channel, false);
    }
}

void tr_clients_update(tr_clients *clients) {
    const tr_driver *driver = clients->driver;
    clients->playing_ns = tr_driver_has_ended(driver) ? clients->playing_ns : driver->session->now_ns;
    for (uint32_t i = clients->callers.count; i-- > 0;) {
        update_caller(clients, clients->callers.items[i]);
    }
}

/* What piled up while the server itself stalled is no flood, so the limit stretches with the stall. */
void tr_clients_add_credit(tr_clients *clients, double seconds) {
    for (uint32_t i = 0; i < clients->callers.count; i++) {
        tr_caller *caller = clients->callers.items[i];
        const double rate = packets_per_second(clients, caller);
        caller->credit = TR_MIN(caller->credit, CREDIT_SECONDS * rate) + seconds * rate;
    }
}
