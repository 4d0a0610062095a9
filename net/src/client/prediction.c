/* The client's loop: take in the server's word, put the prediction right, and run the ticks that are due. */
#include "state.h"

#include "sim/src/logic/commands.h"
#include "sim/src/logic/step.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/tracker.h"
#include "snapshot/src/present/source.h"
#include "snapshot/src/rollback/rollback.h"

#include <treering/history.h>

/* One input for each seat, of which only the client's is not zero. */
static const void *inputs_for(const tr_client *client, uint64_t tick) {
    const tr_layout *layout = &client->world->registry.input;
    memset(client->step_inputs.bytes, 0, tr_inputs_size(client->world));
    tr_layout_unpack(layout, client->step_inputs.bytes + (size_t)(client->seat - 1) * layout->size,
                     tr_client_input(client, tick)->packed, 1);
    return client->step_inputs.bytes;
}

/* Takes up the complete state as it is. The inputs that could no longer arrive in time are not asked for: they are what
 * the server will guess. */
static tr_status restart(tr_client *client) {
    tr_world *world = client->world;
    tr_stay *stay = &client->stay;
    const uint64_t tick = stay->complete.tick;
    const tr_seat_input last = stay->running ? *tr_client_input(client, client->asked) : (tr_seat_input){0};
    tr_history_reset(world, tr_client_tick(client, tick));
    tr_trackers_mark_undone(world, &world->registry.stateful);
    client->broken = true;
    client->reached = tick;
    const uint64_t hopeless = tr_client_clock_start(client);
    for (client->asked = tick; client->asked <= hopeless; client->asked++) {
        *tr_client_input(client, client->asked) = last;
    }
    client->asked = hopeless;
    tr_store_inputs(world, world->history.current, inputs_for(client, tick));
    if (!stay->running) {
        stay->running = true;
        tr_port_notify(&client->port, TR_MATCH_STARTED, client->seat, world->history.now, "playing seat %d",
                       client->seat);
    }
    return tr_place_predicted(&client->mirror.predicted, client);
}

static tr_status correct(tr_client *client) {
    tr_rollback_cause mistake = {.tick = tr_client_tick(client, client->stay.complete.tick),
                                 .everything = client->broken,
                                 .types = client->doubted};
    if (!client->broken && (tr_compare_prediction(client, &mistake.types) || tr_place_in_order(client))) {
        return client->world->run.error.status;
    }
    if (!client->broken && tr_typeset_next(&mistake.types, 0) == TR_NONE) {
        return TR_OK;
    }
    tr_port_count_rollback(&client->port, client->reached - client->stay.complete.tick);
    mistake.replaceable = &client->mirror.predicted;
    return tr_roll_back_to(client->world, &mistake, tr_client_tick(client, client->reached),
                           &(tr_correction){.replace = tr_place_predicted, .user = client});
}

/* Up to the complete state, the server's effects take the place of the predicted ones. */
static tr_status confirm_effects(tr_client *client, tr_tick tick) {
    tr_world *world = client->world;
    tr_stay *stay = &client->stay;
    tr_outbox *outbox = &world->outboxes.effects;
    if (!TR_RESERVE(&world->allocator, outbox->entries, outbox->entries.count + stay->effects.count)) {
        return tr_out_of_memory(world);
    }
    uint32_t kept = outbox->final_count;
    for (uint32_t i = kept; i < outbox->entries.count; i++) {
        const tr_outbox_entry *post = &outbox->entries.items[i];
        if (post->tick > tick || !tr_is_sent(world->registry.types[post->type])) {
            memmove(&outbox->entries.items[kept++], post, sizeof *post);
        }
    }
    for (uint32_t i = 0; i < stay->effects.count; i++) {
        outbox->entries.items[kept++] = stay->effects.items[i];
    }
    outbox->entries.count = kept;
    outbox->shuffled |= stay->effects.count > 0;
    stay->effects.count = 0;
    tr_outbox_finalize(outbox, tick);
    return TR_OK;
}

static tr_status reconcile(tr_client *client) {
    tr_stay *stay = &client->stay;
    const tr_tick tick = tr_client_tick(client, stay->complete.tick);
    const bool ready = stay->running || stay->clock.has_lead || stay->complete.tick == client->last_tick;
    if (!stay->complete.number || !ready || (stay->compared == stay->complete.number && !client->broken)) {
        return TR_OK;
    }
    tr_status status = !stay->running || stay->complete.tick > client->reached ? restart(client) : correct(client);
    client->broken = status != TR_OK;
    status = status ? status : confirm_effects(client, tick);
    if (!status) {
        /* What a client's systems send to other scenes is the server's to deliver. */
        client->world->outboxes.messages.entries.count = 0;
        stay->compared = stay->replica.needed_number = stay->complete.number;
        client->finished |= stay->complete.settled && stay->complete.tick == client->last_tick;
        status = tr_finalize(client->world, tick);
    }
    return status;
}

/* The commands are predicted only if they could be sent. */
static void send_commands(tr_client *client, uint64_t tick) {
    tr_world *world = client->world;
    tr_bytes *queue = &client->commands;
    tr_command_cursor c = tr_commands_of(queue);
    for (uint32_t count = 0; count < TR_MAX_CLIENT_COMMANDS && tr_commands_next(world, &c); count++) {
    }
    const uint32_t size = queue->count - (uint32_t)tr_reader_left(&c.reader);
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_COMMANDS, true);
    tr_put_varint(writer, tick);
    tr_put_bytes(writer, queue->items, size);
    if (size > 0 && TR_RESERVE(&world->allocator, world->logic->submitted, world->logic->submitted.count + size) &&
        tr_channel_send(&client->port, &client->channel, &packet)) {
        (void)tr_bytes_append(&world->logic->submitted, &world->allocator, queue->items, size);
        tr_bytes_drop_front(queue, size);
    }
}

static tr_status ask_for_input(tr_client *client, uint64_t tick) {
    tr_world *world = client->world;
    tr_seat_input *kept = tr_client_input(client, tick);
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t input[TR_MAX_INPUT_SIZE] = {0};
    const double lag = ((double)tick - client->stay.clock.view) * (1 << (32 - TR_LAG_SHIFT));
    kept->lag = world->logic->deepest_past ? (uint32_t)TR_MIN(TR_MAX(lag, 0), TR_MAX_LAG) : 0;
    if (tr_submit_lag(world, client->seat, kept->lag)) {
        return world->run.error.status;
    }
    tr_set_controller(world, TR_BY_DRIVER);
    client->input(world, client->seat, tr_client_tick(client, tick), input, client->user);
    tr_set_controller(world, TR_BY_CALLER);
    tr_layout_pack(&world->registry.input, kept->packed, input, 1);
    client->asked = tick;
    send_commands(client, tick);
    return TR_OK;
}

static tr_status run_ticks(tr_client *client, bool *overdue) {
    tr_client_clock *clock = &client->stay.clock;
    tr_status status = TR_OK;
    while (!status && clock->owed >= 1) {
        const uint64_t tick = client->reached + 1;
        *overdue = client->reached == client->last_tick || tick - client->stay.complete.tick > client->window;
        if (*overdue) {
            client->port.stats.waits += client->reached != client->last_tick;
            clock->owed = 0;
            break;
        }
        status = tick > client->asked ? ask_for_input(client, tick) : TR_OK;
        status = status ? status : tr_step(client->world, inputs_for(client, tick));
        client->reached += !status;
        clock->owed -= !status;
    }
    /* A step that is undone takes with it the mirrored nodes that came back during it. */
    client->broken = status != TR_OK;
    return status;
}

tr_status tr_client_advance(tr_client *client) {
    tr_world *world = client->world;
    tr_stay *stay = &client->stay;
    tr_set_controller(world, TR_BY_CALLER);
    tr_status status = stay->cleared ? TR_OK : tr_expel_all(client);
    stay->cleared = !status;
    status = status || !stay->running ? status : tr_place_mirrored(client);
    status = status ? status : reconcile(client);
    bool overdue = false;
    status = status || !stay->running ? status : run_ticks(client, &overdue);
    tr_set_controller(world, TR_BY_DRIVER);
    tr_present_set_fraction(world, stay->clock.owed, overdue);
    return tr_port_check(&client->port, world, status);
}
