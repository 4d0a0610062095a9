/* The client's public calls. */
#include "state.h"

#include <inttypes.h>

enum { LEAST_WINDOW = 32 };

static bool sample(const tr_external_source *mirror, tr_id node, uint8_t *packed) {
    const tr_client *client = (const tr_client *)mirror;
    const double view = client->stay.clock.view;
    return tr_slot_sample(tr_replica_find(&client->stay.replica, node), client->world->registry.types[tr_id_type(node)],
                          tr_client_tick(client, (uint64_t)view), view - (double)(uint64_t)view, packed);
}

/* A node goes with an ancestor, whose news may come first. Versions of different ages can form a loop. */
static bool has_left_view(const tr_external_source *mirror, tr_id node) {
    const tr_replica *replica = &((const tr_client *)mirror)->stay.replica;
    const tr_version *newest = tr_slot_newest(tr_replica_find(replica, node));
    for (uint32_t depth = 0; depth < replica->slots.count && tr_version_exists(newest); depth++) {
        newest = tr_slot_newest(tr_replica_find(replica, newest->record.parent));
    }
    return newest && newest->kind == TR_UPDATE_UNSEEN;
}

static tr_status check_desc(const tr_client_desc *desc, tr_error *error) {
    if (!desc->input || !desc->address) {
        return tr_error_set(error, TR_ERR_INVALID, "a client needs an input function and an address");
    }
    if (strlen(desc->address) > TR_MAX_ADDRESS) {
        return tr_error_set(error, TR_ERR_LIMIT, "the address is longer than %d bytes", TR_MAX_ADDRESS);
    }
    if (desc->window > TR_MAX_WINDOW) {
        return tr_error_set(error, TR_ERR_LIMIT, "the window is %" PRIu32 "; the limit is %d", desc->window,
                            TR_MAX_WINDOW);
    }
    if (desc->seat > desc->match.seats) {
        return tr_error_set(error, TR_ERR_INVALID, "there is no seat %d; seats are 1 to %" PRIu32, desc->seat,
                            desc->match.seats);
    }
    return TR_REQUIRE_RESERVED(desc, error);
}

static uint32_t window_for(const tr_client_desc *desc) {
    const tr_game *game = desc->match.game;
    const uint32_t second = game && game->tick_rate ? TR_MIN(game->tick_rate, TR_MAX_TICK_RATE) : TR_DEFAULT_TICK_RATE;
    return desc->window ? desc->window : TR_MAX(second, LEAST_WINDOW);
}

static tr_status set_up(tr_client *client, const tr_client_desc *desc, tr_error *error) {
    const tr_allocator *allocator = &client->port.allocator;
    client->window = window_for(desc);
    tr_world *world = client->world = tr_served_world_start(&desc->match, client->window, allocator, error);
    if (!world) {
        return TR_ERR_GAME;
    }
    client->input = desc->input;
    client->on_misprediction = desc->on_misprediction;
    client->user = desc->user;
    client->hello.seat = desc->seat;
    client->last_tick = desc->ticks ? desc->ticks : UINT64_MAX;
    client->interpolation_ms = desc->interpolation_ms;
    client->mirror.source = (tr_external_source){.sample = sample, .has_left_view = has_left_view};
    memcpy(client->address, desc->address, strlen(desc->address));
    const tr_charter charter = tr_served_charter(world, desc->ticks);
    client->inputs = tr_alloc_zero(allocator, client->window + 1, sizeof *client->inputs);
    if (!client->inputs || !tr_values_reserve(&client->step_inputs, allocator, 1, tr_inputs_size(world), 0) ||
        tr_hello_make(&client->hello, world, &charter) || !tr_mirror_begin(&client->mirror, world) ||
        tr_client_advance(client)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a client");
    }
    if (tr_discard_begin(client)) {
        return tr_error_set(error, world->run.error.status, "the system %s", world->run.error.message);
    }
    return tr_uplink_call(client, error);
}

tr_client *tr_client_create(const tr_client_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_client *client = tr_alloc_zero(&allocator, 1, sizeof *client);
    if (!client) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a client");
        return NULL;
    }
    if (tr_port_init(&client->port, &desc->transport, &allocator, desc->interruption_ms, desc->timeout_ms, error) ||
        set_up(client, desc, error)) {
        tr_client_destroy(client);
        return NULL;
    }
    return client;
}

void tr_client_destroy(tr_client *client) {
    if (!client) {
        return;
    }
    const tr_allocator allocator = client->port.allocator;
    if (client->channel.connection.number) {
        tr_bye_send(&client->port, &client->channel, TR_BYE_QUIETLY);
        tr_port_flush(&client->port);
    }
    tr_world_destroy(client->world);
    tr_stay_release(&client->stay, &allocator);
    tr_port_release(&client->port);
    void *const blocks[] = {client->inputs,
                            client->step_inputs.block,
                            client->commands.items,
                            client->received.items,
                            client->received_values.items,
                            client->phantoms.items,
                            client};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(&allocator, blocks[i]);
    }
}

static tr_status play(tr_client *client, double ticks) {
    const uint64_t asked = client->asked;
    tr_client_clock_advance(client, ticks);
    const tr_status status = tr_client_advance(client);
    /* After the inputs, which answer what was drawn in the frame before. */
    if (client->stay.running) {
        tr_client_clock_move_view(client, ticks);
    }
    const uint64_t pause = TR_MIN(2 * TR_SECOND_NS / client->world->registry.origin.tick_rate, TR_SECOND_NS / 30);
    if (client->phase == TR_CLIENT_SEATED &&
        (client->asked != asked || client->port.now_ns - client->sent_ns >= pause)) {
        tr_uplink_report(client);
    }
    return status;
}

tr_status tr_client_update(tr_client *client, uint64_t now_ns) {
    tr_port *port = &client->port;
    if (tr_port_require_idle(port, client->world, "tr_client_update")) {
        return TR_ERR_BUSY;
    }
    const double ticks =
        (double)tr_port_set_time(port, now_ns) / TR_SECOND_NS * client->world->registry.origin.tick_rate;
    const bool was_seated = client->phase == TR_CLIENT_SEATED;
    port->updating = true;
    tr_status status = tr_port_receive(port, tr_uplink_handle, client);
    if (!status) {
        tr_uplink_tend(client);
        /* The last state may have come just before the server's farewell. */
        status = was_seated || client->phase == TR_CLIENT_SEATED ? play(client, ticks) : TR_OK;
    }
    tr_port_flush(port);
    port->updating = false;
    return status;
}

tr_status tr_client_submit(tr_client *client, const tr_command *command) {
    tr_error *error = &client->port.error;
    tr_command own = *command;
    own.seat = client->seat;
    const bool done = client->phase == TR_CLIENT_DONE;
    if (client->world->run.depth || (client->phase != TR_CLIENT_SEATED && !done)) {
        return tr_error_set(error, TR_ERR_BUSY,
                            "tr_client_submit needs a seat, and cannot be called from a system or hook");
    }
    if (command->kind != TR_DELIVER || (command->seat && command->seat != client->seat) ||
        tr_category_of(client->world, command->type) == TR_MESSAGE) {
        return tr_error_set(error, TR_ERR_INVALID, "a client can submit only commands, from its own seat");
    }
    return tr_port_queue_command(&client->port, client->world, &client->commands, &own,
                                 done || client->asked == client->last_tick);
}

const tr_error *tr_client_error(const tr_client *client) {
    return &client->port.error;
}

tr_world *tr_client_world(const tr_client *client) {
    return client->world;
}

tr_seat tr_client_seat(const tr_client *client) {
    return client->seat;
}

bool tr_client_finished(const tr_client *client) {
    return client->finished;
}

bool tr_client_poll(tr_client *client, tr_match_event *event) {
    return tr_port_take_notice(&client->port, event);
}

tr_match_stats tr_client_get_stats(const tr_client *client) {
    return client->port.stats;
}

tr_link_stats tr_client_get_link_stats(const tr_client *client) {
    return client->channel.stats;
}

tr_view_summary tr_client_get_view(const tr_client *client) {
    tr_view_summary summary = {0};
    TR_EACH_TYPE(type, &client->world->registry.stateful) {
        tr_arena *arena = client->world->store.arenas[type];
        for (uint32_t row = 0; tr_is_sent(arena->info) && row < arena->count; row++) {
            tr_record record;
            uint8_t packed[TR_MAX_SENT_VALUE];
            tr_load_sent_record((tr_node){arena, row}, &record);
            tr_pack_for_seat(arena->info, packed, tr_arena_value(arena, row), record.meta.owner == client->seat);
            tr_view_summary_add(&summary, &record, packed, arena->info->layout.packed_size);
        }
    }
    return summary;
}
