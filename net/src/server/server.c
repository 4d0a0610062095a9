/* The server's public calls. */
#include "net/src/relay/relay.h"
#include "net/src/session/authority.h"
#include "net/src/session/listener.h"
#include "net/src/session/messages.h"
#include "net/src/session/result.h"
#include "publisher.h"

struct tr_server {
    tr_session session;
    tr_driver driver;
    tr_clients clients;
    tr_publisher publisher; /* a server uses either this */
    tr_relay relay;         /* or this */
    uint32_t min_clients;
};

static bool is_relay(const tr_server *server) {
    return server->driver.config.mode == TR_RELAY_MODE;
}

static tr_status set_up(tr_server *server, const tr_server_desc *desc, tr_error *error) {
    tr_driver *driver = &server->driver;
    /* Half a tick keeps updates that come at the tick rate away from the edge between two ticks. */
    *driver = (tr_driver){.session = &server->session,
                          .policy = &tr_server_policy,
                          .policy_user = &server->clients,
                          .config = {.mode = desc->relay ? TR_RELAY_MODE : TR_SERVER_MODE, .ticks = desc->ticks},
                          .predict = desc->predict,
                          .user = desc->user,
                          .accumulator = 0.5};
    const uint32_t history = desc->relay ? tr_relay_history(desc->match.game) : 0;
    tr_status status = tr_driver_start(driver, &desc->match, history, NULL, &server->clients.hello, error);
    if (status) {
        return status;
    }
    if (desc->min_clients > driver->seats) {
        return tr_error_set(error, TR_ERR_INVALID, "the server would wait for more clients than it has seats");
    }
    if (!tr_clients_init(&server->clients, driver)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a server");
    }
    if (!desc->relay) {
        tr_publisher_init(&server->publisher, &server->clients, desc);
    }
    server->min_clients = desc->min_clients;
    status = desc->from ? tr_driver_resume(driver, desc->from, error) : TR_OK;
    if (!status && desc->relay && tr_relay_init(&server->relay, &server->clients, desc)) {
        return tr_error_set(error, server->session.error.status, "%s", server->session.error.message);
    }
    return status;
}

tr_server *tr_server_create(const tr_server_desc *desc, tr_error *error) {
    tr_server *server = TR_REQUIRE_RESERVED(desc, error) || tr_relay_check_desc(desc, error)
                            ? NULL
                            : tr_session_create(sizeof *server, &desc->transport, &desc->allocator,
                                                desc->interruption_ms, desc->timeout_ms, error);
    if (server && set_up(server, desc, error)) {
        tr_server_destroy(server);
        return NULL;
    }
    return server;
}

void tr_server_destroy(tr_server *server) {
    if (server) {
        tr_clients_release(&server->clients);
        tr_relay_release(&server->relay);
        tr_driver_release(&server->driver);
        tr_publisher_release(&server->publisher, &server->session.allocator);
        tr_session_destroy(&server->session);
    }
}

static void start_if_ready(tr_server *server) {
    uint32_t clients = 0;
    TR_EACH_SEAT(seat, &server->driver) {
        clients += tr_seat_wants_to_play(&server->clients.seats[seat]);
    }
    if (clients >= server->min_clients) {
        server->driver.limit = UINT64_MAX;
        TR_NOTIFY(&server->driver, TR_MATCH_STARTED, 0, TR_BYE_QUIETLY, "the match has started");
    }
}

static tr_status serve(tr_server *server) {
    tr_driver *driver = &server->driver;
    tr_clients_update(&server->clients);
    if (driver->limit == 0) {
        start_if_ready(server);
    }
    const uint32_t due = (uint32_t)driver->accumulator;
    tr_status stepping = tr_driver_advance(driver);
    stepping = stepping ? stepping : tr_result_confirm_alone(driver);
    const uint32_t periods = due - (uint32_t)driver->accumulator;
    const tr_status sending =
        is_relay(server) ? tr_relay_update(&server->relay, periods) : tr_publisher_update(&server->publisher, periods);
    return sending ? sending : stepping;
}

tr_status tr_server_update(tr_server *server, uint64_t now_ns) {
    tr_driver *driver = &server->driver;
    if (tr_driver_require_idle(driver, "tr_server_update")) {
        return TR_ERR_BUSY;
    }
    const double seconds = tr_session_begin_update(&server->session, now_ns);
    tr_driver_add_time(driver, seconds * driver->tick_rate, tr_input_horizon(driver));
    tr_clients_add_credit(&server->clients, seconds);
    const tr_status status = tr_session_receive(&server->session, tr_listener_handle, &server->clients);
    return tr_session_end_update(&server->session, status ? status : serve(server));
}

tr_status tr_server_submit(tr_server *server, const tr_command *command) {
    tr_driver *driver = &server->driver;
    if (tr_driver_require_outside_step(driver, "tr_server_submit")) {
        return TR_ERR_BUSY;
    }
    if (command->kind != TR_DELIVER) {
        return tr_error_set(&server->session.error, TR_ERR_INVALID, "a server can submit only commands and messages");
    }
    tr_seat_tick *next = tr_timeline_edit(&driver->timeline, 0, tr_driver_now(driver) + 1);
    return tr_driver_queue_command(driver, &next->commands, command, tr_driver_has_ended(driver));
}

tr_status tr_server_send(tr_server *server, tr_seat to, const void *data, size_t size) {
    return tr_driver_require_outside_step(&server->driver, "tr_server_send")
               ? TR_ERR_BUSY
               : tr_listener_send(&server->clients, to, data, size);
}

bool tr_server_receive(tr_server *server, tr_match_message *message) {
    return tr_messages_receive(&server->session, message);
}

tr_status tr_server_kick(tr_server *server, tr_seat seat) {
    tr_caller *caller = tr_client_in(&server->clients, seat);
    if (tr_driver_require_idle(&server->driver, "tr_server_kick")) {
        return TR_ERR_BUSY;
    }
    if (!caller) {
        return tr_error_set(&server->session.error, TR_ERR_ABSENT, "nobody has seat %d", seat);
    }
    tr_clients_drop(&server->clients, caller, TR_BYE_KICKED);
    return TR_OK;
}

void tr_server_drain(tr_server *server) {
    server->clients.draining = true;
}

const tr_error *tr_server_error(const tr_server *server) {
    return &server->session.error;
}

tr_world *tr_server_world(const tr_server *server) {
    return server->driver.world;
}

bool tr_server_finished(const tr_server *server) {
    bool finished = tr_has_result(&server->session) && (!is_relay(server) || tr_relay_is_done(&server->relay));
    TR_EACH_SEAT(seat, &server->driver) {
        const tr_server_seat *state = &server->clients.seats[seat];
        finished = finished && (!state->caller || !tr_seat_is_playing(state) || state->caller->finished);
    }
    return finished;
}

tr_match_result tr_server_get_result(const tr_server *server) {
    return server->session.result;
}

bool tr_server_poll(tr_server *server, tr_match_event *event) {
    return tr_session_poll(&server->session, event);
}

tr_match_stats tr_server_get_stats(const tr_server *server) {
    return server->session.stats;
}

tr_link_stats tr_server_get_link_stats(const tr_server *server, tr_seat seat) {
    const tr_caller *caller = tr_client_in(&server->clients, seat);
    return caller ? caller->channel.stats : (tr_link_stats){0};
}

tr_view_summary tr_server_get_view(const tr_server *server, tr_seat seat) {
    tr_caller *caller = tr_client_in(&server->clients, seat);
    const tr_replicator *replicator = caller && !is_relay(server) ? tr_replicator_of(caller) : NULL;
    tr_view_summary summary = {0};
    for (uint32_t handle = 0; replicator && handle < replicator->entries.count; handle++) {
        const tr_entry *entry = &replicator->entries.items[handle];
        if (entry->present) {
            tr_view_summary_add(&summary, &entry->record, entry->values, entry->size);
        }
    }
    return summary;
}
