/* The server's public calls. */
#include "state.h"

#include "net/src/resume.h"
#include "sim/src/logic/drive.h"
#include "snapshot/src/present/source.h"

enum { DEFAULT_STATE_RATE = 30, DEFAULT_BYTES_PER_SECOND = 100000, LEAST_HORIZON = 32 };

static tr_status set_up(tr_server *server, const tr_server_desc *desc, tr_error *error) {
    const tr_allocator *allocator = &server->port.allocator;
    tr_world *world = server->world = tr_served_world_start(&desc->match, 0, allocator, error);
    if (!world) {
        return TR_ERR_GAME;
    }
    if (desc->min_clients > world->registry.seats) {
        return tr_error_set(error, TR_ERR_INVALID, "the server would wait for more clients than it has seats");
    }
    if (tr_present_attach_driver(world, NULL)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a server");
    }
    tr_typeset sent = {0};
    TR_EACH_TYPE(type, &world->registry.registered) {
        if (tr_is_sent(world->registry.types[type])) {
            tr_typeset_add(&sent, type);
        }
    }
    tr_tap_effects(world, &server->broadcast, &sent);
    server->view.world = world;
    server->pick = desc->match.game->view;
    server->context = desc->match.game->context;
    server->predict = desc->predict;
    server->user = desc->user;
    server->charter = tr_served_charter(world, desc->ticks);
    server->last_tick = desc->ticks ? desc->ticks : UINT64_MAX;
    server->min_clients = desc->min_clients;
    server->state_rate =
        TR_MIN(desc->state_rate ? desc->state_rate : DEFAULT_STATE_RATE, world->registry.origin.tick_rate);
    server->share =
        TR_MAX((desc->bytes_per_second ? desc->bytes_per_second : DEFAULT_BYTES_PER_SECOND) / server->state_rate, 1);
    server->horizon = TR_MAX(world->registry.origin.tick_rate, LEAST_HORIZON);
    /* Half a tick keeps updates that come at the tick rate away from the edge between two ticks. */
    server->owed = 0.5;
    server->chairs = tr_alloc_zero(allocator, world->registry.seats, sizeof *server->chairs);
    if (!server->chairs || !tr_values_reserve(&server->inputs, allocator, 1, tr_inputs_size(world), 0) ||
        tr_hello_make(&server->hello, world, &server->charter)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a server");
    }
    /* After the hello, which is of the first state that clients can build too. */
    return desc->from ? tr_resume(world, desc->from, desc->ticks, 0, error) : TR_OK;
}

tr_server *tr_server_create(const tr_server_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_server *server = tr_alloc_zero(&allocator, 1, sizeof *server);
    if (!server) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a server");
        return NULL;
    }
    if (tr_port_init(&server->port, &desc->transport, &allocator, desc->interruption_ms, desc->timeout_ms, error) ||
        set_up(server, desc, error)) {
        tr_server_destroy(server);
        return NULL;
    }
    return server;
}

void tr_server_destroy(tr_server *server) {
    if (!server) {
        return;
    }
    const tr_allocator allocator = server->port.allocator;
    while (server->callers.count > 0) {
        tr_door_drop(server, server->callers.items[server->callers.count - 1], TR_BYE_ENDED);
    }
    tr_port_flush(&server->port);
    tr_world_destroy(server->world);
    tr_port_release(&server->port);
    void *const blocks[] = {server->callers.items,
                            server->chairs,
                            server->commands.items,
                            server->inputs.block,
                            server->broadcast.entries.items,
                            server->view.picks.items,
                            server->view.queue.items,
                            server->view.units.items,
                            server};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(&allocator, blocks[i]);
    }
}

tr_status tr_server_update(tr_server *server, uint64_t now_ns) {
    tr_port *port = &server->port;
    if (tr_port_require_idle(port, server->world, "tr_server_update")) {
        return TR_ERR_BUSY;
    }
    const double seconds = (double)tr_port_set_time(port, now_ns) / TR_SECOND_NS;
    port->updating = true;
    /* After a longer stall, the time is given up. */
    server->owed = TR_MIN(server->owed + seconds * server->world->registry.origin.tick_rate, server->horizon);
    tr_door_give_credit(server, seconds);
    tr_status status = tr_port_receive(port, tr_door_handle, server);
    if (!status) {
        tr_door_tend(server);
        status = tr_server_advance(server);
    }
    tr_port_flush(port);
    port->updating = false;
    return status;
}

tr_status tr_server_submit(tr_server *server, const tr_command *command) {
    tr_error *error = &server->port.error;
    if (server->world->run.depth) {
        return tr_error_set(error, TR_ERR_BUSY, "tr_server_submit cannot be called from a system or hook");
    }
    if (command->kind != TR_DELIVER) {
        return tr_error_set(error, TR_ERR_INVALID, "a server can submit only commands and messages");
    }
    return tr_port_queue_command(&server->port, server->world, &server->commands, command,
                                 tr_server_now(server) == server->last_tick);
}

static const tr_chair *taken_chair(const tr_server *server, tr_seat seat) {
    return seat > 0 && seat <= server->world->registry.seats && tr_chair_of(server, seat)->caller
               ? tr_chair_of(server, seat)
               : NULL;
}

tr_status tr_server_kick(tr_server *server, tr_seat seat) {
    const tr_chair *chair = taken_chair(server, seat);
    if (tr_port_require_idle(&server->port, server->world, "tr_server_kick")) {
        return TR_ERR_BUSY;
    }
    if (!chair) {
        return tr_error_set(&server->port.error, TR_ERR_ABSENT, "nobody has seat %d", seat);
    }
    tr_door_drop(server, chair->caller, TR_BYE_KICKED);
    return TR_OK;
}

const tr_error *tr_server_error(const tr_server *server) {
    return &server->port.error;
}

tr_world *tr_server_world(const tr_server *server) {
    return server->world;
}

bool tr_server_finished(const tr_server *server) {
    bool finished = tr_server_now(server) == server->last_tick;
    TR_EACH_CHAIR(seat, server) {
        const tr_chair *chair = taken_chair(server, seat);
        finished = finished && (!chair || !tr_chair_is_playing(chair) || chair->caller->finished);
    }
    return finished;
}

bool tr_server_poll(tr_server *server, tr_match_event *event) {
    return tr_port_take_notice(&server->port, event);
}

tr_match_stats tr_server_get_stats(const tr_server *server) {
    return server->port.stats;
}

tr_link_stats tr_server_get_link_stats(const tr_server *server, tr_seat seat) {
    const tr_chair *chair = taken_chair(server, seat);
    return chair ? chair->caller->channel.stats : (tr_link_stats){0};
}

tr_view_summary tr_server_get_view(const tr_server *server, tr_seat seat) {
    const tr_chair *chair = taken_chair(server, seat);
    tr_view_summary summary = {0};
    for (uint32_t handle = 0; chair && handle < chair->feed.entries.count; handle++) {
        const tr_entry *entry = &chair->feed.entries.items[handle];
        if (entry->present) {
            tr_view_summary_add(&summary, &entry->record, entry->values, entry->size);
        }
    }
    return summary;
}
