/* The client's public calls. */
#include "discard.h"
#include "drawing.h"
#include "exchange.h"
#include "frame_recorder.h"
#include "net/src/replication/client_logic.h"
#include "net/src/session/messages.h"
#include "net/src/session/result.h"
#include "prediction.h"

#include <treering/clip.h>

#include <inttypes.h>

enum { MIN_WINDOW = 32 };

/* Each part uses only those before it. */
struct tr_client {
    tr_session session;
    tr_driver driver;
    tr_client_clock clock;
    tr_receiver receiver;
    tr_placement placement;
    tr_comparison comparison;
    tr_discard discard;
    tr_drawing drawing;
    tr_frame_recorder recorder;
    tr_uplink uplink;
    tr_exchange exchange;
    tr_prediction prediction;
    bool has_warned_of_past;
};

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
    return desc->window ? desc->window : TR_MAX(second, MIN_WINDOW);
}

static tr_status set_up(tr_client *client, const tr_client_desc *desc, tr_error *error) {
    tr_driver *driver = &client->driver;
    *driver = (tr_driver){.session = &client->session,
                          .policy = &tr_client_policy,
                          .policy_user = &client->prediction,
                          .config = {.mode = TR_SERVER_MODE, .ticks = desc->ticks},
                          .window = window_for(desc),
                          .input = desc->input,
                          .user = desc->user};
    tr_drawing_init(&client->drawing, &client->placement);
    client->clock =
        (tr_client_clock){.driver = driver, .input.driver = driver, .interpolation_ms = desc->interpolation_ms};
    client->receiver = (tr_receiver){.driver = driver, .clock = &client->clock};
    client->recorder.receiver = &client->receiver;
    client->comparison.placement = &client->placement;
    client->comparison.on_misprediction = desc->on_misprediction;
    client->uplink = (tr_uplink){.driver = driver, .handlers = &tr_exchange_handlers, .user = &client->exchange};
    client->exchange = (tr_exchange){.uplink = &client->uplink, .receiver = &client->receiver};
    client->prediction = (tr_prediction){
        .uplink = &client->uplink, .comparison = &client->comparison, .source = &client->drawing.source};
    const tr_status status =
        tr_driver_start(driver, &desc->match, driver->window, &client->drawing.source, &client->uplink.hello, error);
    if (status) {
        return status;
    }
    client->placement = (tr_placement){.world = driver->world, .receiver = &client->receiver};
    client->clock.judged_depth = tr_judged_depth(driver->world);
    client->uplink.hello.seat = desc->seat;
    memcpy(client->uplink.address, desc->address, strlen(desc->address));
    if (!tr_mirror_begin(driver->world, &client->placement.predicted) || tr_driver_advance(driver)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a client");
    }
    if (tr_discard_begin(&client->discard, &client->placement)) {
        const tr_error *refusal = tr_world_error(driver->world);
        return tr_error_set(error, refusal->status, "the system %s", refusal->message);
    }
    return tr_uplink_dial(&client->uplink, error);
}

tr_client *tr_client_create(const tr_client_desc *desc, tr_error *error) {
    tr_client *client = check_desc(desc, error) ? NULL
                                                : tr_session_create(sizeof *client, &desc->transport, &desc->allocator,
                                                                    desc->interruption_ms, desc->timeout_ms, error);
    if (client && set_up(client, desc, error)) {
        tr_client_destroy(client);
        return NULL;
    }
    return client;
}

void tr_client_destroy(tr_client *client) {
    if (client) {
        tr_uplink_close(&client->uplink);
        tr_driver_release(&client->driver);
        tr_frame_recorder_set(&client->recorder, &client->drawing.source, 0);
        tr_receiver_reset(&client->receiver);
        tr_discard_release(&client->discard, &client->session.allocator);
        tr_map_release(&client->placement.awaited, &client->session.allocator);
        tr_session_destroy(&client->session);
    }
}

/* The view moves after the inputs are asked for, since they answer what was drawn in the frame before. Without a
 * connection no more updates may come, so it goes to the newest state at once. */
static tr_status draw(tr_client *client, double ticks) {
    tr_client_clock *clock = &client->clock;
    tr_client_clock_move_view(clock, ticks);
    clock->view = client->uplink.state == TR_UPLINK_SEATED ? clock->view : (double)clock->state_tick;
    const tr_status status = tr_drawing_update(&client->drawing);
    client->exchange.finished |=
        !status && client->uplink.finished && tr_client_clock_drawn(clock) >= (double)client->driver.last_tick;
    return status;
}

static tr_status play(tr_client *client, double ticks) {
    tr_driver *driver = &client->driver;
    const uint64_t known = tr_driver_known(driver, client->receiver.seat);
    tr_client_clock_advance(&client->clock, ticks);
    tr_status status = tr_driver_advance(driver);
    /* A step that is undone takes with it the mirrored nodes that came back during it. */
    client->placement.broken |= status != TR_OK;
    if (client->clock.running) {
        const tr_status drawing = draw(client, ticks);
        status = drawing ? drawing : status;
    }
    client->uplink.channel.stats.advantage = client->clock.input.advantage;
    client->uplink.joined = client->clock.running;
    tr_exchange_report(&client->exchange, known);
    return status;
}

tr_status tr_client_update(tr_client *client, uint64_t now_ns) {
    tr_uplink *uplink = &client->uplink;
    if (tr_driver_require_idle(&client->driver, "tr_client_update")) {
        return TR_ERR_BUSY;
    }
    const double ticks = tr_session_begin_update(&client->session, now_ns) * client->driver.tick_rate;
    const bool was_seated = uplink->state == TR_UPLINK_SEATED;
    tr_status status = tr_session_receive(&client->session, tr_uplink_handle, uplink);
    if (!status) {
        tr_uplink_update(uplink);
        /* The last state may have come just before the server's bye. */
        status = was_seated || uplink->state == TR_UPLINK_SEATED ? play(client, ticks) : TR_OK;
    }
    if (client->exchange.finished) {
        tr_result_confirm(&client->driver, 0);
    } else if (uplink->state == TR_UPLINK_CLOSED) {
        tr_result_cut_off(&client->driver, "the server closed the connection before the end of the match");
    }
    return tr_session_end_update(&client->session, status);
}

tr_status tr_client_submit(tr_client *client, const tr_command *command) {
    tr_driver *driver = &client->driver;
    tr_error *error = &client->session.error;
    tr_command own = *command;
    own.seat = client->receiver.seat;
    const bool closed = client->uplink.state == TR_UPLINK_CLOSED;
    if (tr_is_simulating(driver->world) || (client->uplink.state != TR_UPLINK_SEATED && !closed)) {
        return tr_error_set(error, TR_ERR_BUSY,
                            "tr_client_submit needs a seat, and cannot be called from a system or hook");
    }
    if (command->kind != TR_DELIVER || (command->seat && command->seat != own.seat) ||
        tr_category_of(driver->world, command->type) == TR_MESSAGE) {
        return tr_error_set(error, TR_ERR_INVALID, "a client can submit only commands, from its own seat");
    }
    return tr_driver_queue_command(driver, &driver->timeline.tracks[own.seat].pending, &own,
                                   closed || tr_driver_known(driver, own.seat) == driver->last_tick);
}

tr_status tr_client_send(tr_client *client, tr_seat to, const void *data, size_t size) {
    const bool exists = (to <= client->driver.seats || to == TR_SERVER) && to != client->receiver.seat;
    return tr_driver_require_outside_step(&client->driver, "tr_client_send")
               ? TR_ERR_BUSY
               : tr_uplink_send_message(&client->uplink, to, exists, data, size);
}

bool tr_client_receive(tr_client *client, tr_match_message *message) {
    return tr_messages_receive(&client->session, message);
}

const tr_error *tr_client_error(const tr_client *client) {
    return &client->session.error;
}

tr_world *tr_client_world(const tr_client *client) {
    return client->driver.world;
}

tr_seat tr_client_seat(const tr_client *client) {
    return client->receiver.seat;
}

bool tr_client_finished(const tr_client *client) {
    return client->exchange.finished;
}

tr_match_result tr_client_get_result(const tr_client *client) {
    return client->session.result;
}

bool tr_client_poll(tr_client *client, tr_match_event *event) {
    return tr_session_poll(&client->session, event);
}

tr_status tr_client_keep_frames(tr_client *client, uint32_t seconds) {
    if (tr_driver_require_outside_step(&client->driver, "tr_client_keep_frames")) {
        return TR_ERR_BUSY;
    }
    tr_frame_recorder_set(&client->recorder, &client->drawing.source, seconds);
    return TR_OK;
}

const tr_frame_recorder *tr_frame_recorder_of(const tr_client *client) {
    return &client->recorder;
}

bool tr_client_next_warning(tr_client *client, tr_error *warning) {
    if (client->clock.past_needed && !client->has_warned_of_past) {
        client->has_warned_of_past = true;
        tr_error_set(warning, TR_ERR_LIMIT,
                     "shots are not judged as they are drawn: the past has %" PRIu32
                     " ticks, and this link and budget need %" PRIu32
                     " or more; raise `ticks` or `bytes_per_second`, or narrow the view",
                     client->clock.judged_depth, client->clock.past_needed);
        return true;
    }
    return tr_discard_next_warning(&client->discard, warning);
}

tr_match_stats tr_client_get_stats(const tr_client *client) {
    return client->session.stats;
}

tr_link_stats tr_client_get_link_stats(const tr_client *client) {
    return client->uplink.channel.stats;
}

tr_view_summary tr_client_get_view(const tr_client *client) {
    const tr_world *world = client->driver.world;
    tr_view_summary summary = {0};
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        tr_arena *arena = tr_arena_at(world, type);
        for (uint32_t row = 0; tr_is_sent(arena->info) && row < arena->count; row++) {
            tr_record record;
            uint8_t packed[TR_MAX_SENT_VALUE];
            tr_load_sent_record((tr_node){arena, row}, &record);
            tr_pack_for_seat(arena->info, packed, tr_arena_value(arena, row),
                             record.meta.owner == client->receiver.seat);
            tr_view_summary_add(&summary, &record, packed, arena->info->layout.packed_size);
        }
    }
    return summary;
}
