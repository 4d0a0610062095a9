#include "publisher.h"

#include "net/src/replication/client_logic.h"

enum { DEFAULT_STATE_RATE = 30, DEFAULT_BYTES_PER_SECOND = 100000 };

typedef struct replicated_client {
    tr_caller caller;
    tr_replicator replicator;
} replicated_client;

tr_replicator *tr_replicator_of(tr_caller *caller) {
    return &((replicated_client *)(void *)caller)->replicator;
}

static void accept_client(void *user, tr_caller *caller) {
    const tr_clients *clients = user;
    caller->ready = true;
    *tr_replicator_of(caller) = (tr_replicator){.seat = caller->seat, .effects_taken = tr_now(clients->driver->world)};
}

static void release_client(void *user, tr_caller *caller) {
    const tr_clients *clients = user;
    tr_replicator_release(tr_replicator_of(caller), &clients->driver->session->allocator);
}

static tr_status receive_report(void *user, tr_caller *caller, uint8_t kind, tr_reader *reader) {
    const tr_clients *clients = user;
    const tr_driver *driver = clients->driver;
    tr_replicator *replicator = tr_replicator_of(caller);
    if (kind != TR_PACKET_REPORT) {
        return TR_ERR_DAMAGED;
    }
    const uint8_t *reading = tr_get_bytes(reader, TR_READING_SIZE);
    tr_report report;
    tr_get_report(reader, &report);
    if (report.acks.newest > replicator->sequence || report.complete > tr_driver_now(driver) ||
        tr_inbox_receive_inputs(&clients->seats[caller->seat].inbox, report.last_input, report.input_count, *reader)) {
        return TR_ERR_DAMAGED;
    }
    tr_clients_time_report(clients, caller, reading, report.stamp);
    tr_in_flight_acknowledge(replicator, &report, driver->first_tick);
    caller->finished |= report.finished;
    return TR_OK;
}

static void list_sampling(void *user, tr_caller *caller, tr_fix lag, tr_sampling *sampling) {
    const tr_clients *clients = user;
    tr_rotation_list(&tr_replicator_of(caller)->rotation, clients->driver->world, lag, sampling);
}

static const tr_service replication = {.caller_size = sizeof(replicated_client),
                                       .accept = accept_client,
                                       .release = release_client,
                                       .receive = receive_report,
                                       .sampling = list_sampling};

static void list_quantized(tr_view *view) {
    const tr_typeset used = tr_types_used_on_client(view->world);
    TR_EACH_TYPE(type, tr_stateful_types(view->world)) {
        const tr_type_info *info = tr_type_info_at(view->world, type);
        for (uint32_t i = 0; info->replication.rules && i < info->layout.leaves.count; i++) {
            if (info->replication.rules[i].quantum) {
                tr_typeset_add(&view->quantized, type);
            }
        }
        if (tr_typeset_has(&view->quantized, type) && tr_typeset_has(&used, type)) {
            tr_typeset_add(&view->settling, type);
        }
    }
}

void tr_publisher_init(tr_publisher *publisher, tr_clients *clients, const tr_server_desc *desc) {
    tr_world *world = clients->driver->world;
    const uint32_t rate = TR_MIN(desc->state_rate ? desc->state_rate : DEFAULT_STATE_RATE, clients->driver->tick_rate);
    const uint32_t bytes_per_second = desc->bytes_per_second ? desc->bytes_per_second : DEFAULT_BYTES_PER_SECOND;
    *publisher = (tr_publisher){
        .clients = clients,
        .pick = desc->match.game->view,
        .context = desc->match.game->context,
        .state_rate = rate,
        .state_budget = TR_MAX(bytes_per_second / rate, 1),
        .view = {.world = world, .by_distance = tr_distance_views_of(world), .judged_depth = tr_judged_depth(world)}};
    clients->service = &replication;
    clients->service_user = clients;
    tr_typeset sent = {0};
    TR_EACH_TYPE(type, tr_registered_types(world)) {
        const tr_type_info *info = tr_type_info_at(world, type);
        if (tr_is_sent(info)) {
            tr_typeset_add(&sent, type);
        } else if (info->category == TR_PAST) {
            tr_typeset_add(&publisher->view.pasts, type);
            tr_typeset_add(&publisher->view.recalled, info->past.of.number);
        }
    }
    list_quantized(&publisher->view);
    tr_tap_effects(world, &publisher->effects, &sent);
}

void tr_publisher_release(tr_publisher *publisher, const tr_allocator *allocator) {
    tr_free(allocator, publisher->effects.entries.items);
    tr_free(allocator, publisher->view.picks.items);
    tr_free(allocator, publisher->view.queue.items);
    tr_free(allocator, publisher->view.visits.items);
    tr_free(allocator, publisher->view.rest.items);
    tr_free(allocator, publisher->view.units.items);
}

static tr_status send_state(tr_publisher *publisher, tr_server_seat *seat) {
    const tr_driver *driver = publisher->clients->driver;
    tr_caller *caller = seat->caller;
    tr_replicator *replicator = tr_replicator_of(caller);
    const tr_state_header header = {.flags = (caller->has_offset ? TR_HAS_OFFSET : 0) |
                                             (tr_driver_has_ended(driver) ? TR_IS_SETTLED : 0),
                                    .tick = tr_driver_now(driver),
                                    .newest_input = TR_MAX(seat->inbox.newest, tr_driver_now(driver)),
                                    .late_inputs = seat->inbox.late,
                                    .offset = caller->has_offset ? caller->offset : 0};
    const tr_status status = tr_replicator_scan(replicator, &publisher->view, publisher->pick, publisher->context);
    if (status) {
        return tr_driver_check(driver, status);
    }
    caller->has_offset = false;
    return tr_replicator_take_effects(replicator, driver->world, &publisher->effects) &&
                   tr_replicator_send(replicator, &publisher->view, driver->session, &caller->channel, header,
                                      publisher->state_budget)
               ? TR_OK
               : tr_session_out_of_memory(driver->session);
}

/* The effects are kept until every seat has had its turn, or for a second if one's states keep failing. */
static void forget_effects(tr_publisher *publisher) {
    const tr_driver *driver = publisher->clients->driver;
    const tr_tick now = tr_now(driver->world);
    tr_tick taken = now;
    TR_EACH_SEAT(seat, driver) {
        const tr_server_seat *state = &publisher->clients->seats[seat];
        if (state->caller && now - tr_replicator_of(state->caller)->effects_taken <= driver->tick_rate) {
            taken = TR_MIN(taken, tr_replicator_of(state->caller)->effects_taken);
        }
    }
    tr_outbox_finalize(&publisher->effects, taken);
    tr_outbox_drop_final(&publisher->effects);
}

/* The seats take turns, so that every tick has about the same work. */
static bool is_due(const tr_publisher *publisher, tr_seat seat, uint32_t periods) {
    const uint32_t rate = publisher->state_rate;
    bool due = false;
    for (uint32_t i = 1; i <= periods && !due; i++) {
        due = (publisher->periods + i + seat) * rate % publisher->clients->driver->tick_rate < rate;
    }
    return due;
}

tr_status tr_publisher_update(tr_publisher *publisher, uint32_t periods) {
    const tr_driver *driver = publisher->clients->driver;
    tr_status failure = TR_OK;
    publisher->view.has_rest = false;
    TR_EACH_SEAT(seat, driver) {
        tr_server_seat *state = &publisher->clients->seats[seat];
        if (!state->caller || !is_due(publisher, seat, periods)) {
            continue;
        }
        if (tr_seat_is_playing(state)) {
            const tr_status status = send_state(publisher, state);
            failure = status ? status : failure;
        } else {
            tr_packet packet;
            tr_meter_write(driver->session, &state->caller->channel, tr_packet_begin(&packet, TR_PACKET_WAIT, false));
            tr_channel_send(driver->session, &state->caller->channel, &packet);
        }
    }
    publisher->periods += periods;
    forget_effects(publisher);
    return failure;
}
