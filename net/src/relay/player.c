#include "player.h"

#include "net/src/replication/wire.h"
#include "net/src/session/result.h"
#include "snapshot/src/files/recorder.h"

#include <inttypes.h>

/* Beyond the window. It keeps a tick long enough to explain a desync in it. */
enum { SPARE_HISTORY = 32 };

/* The estimate of loss stays above this for about 130 packets after one is lost. */
#define NOTABLE_LOSS 0.002

static bool is_own(const tr_relay_player *player, tr_seat seat) {
    const tr_hello *hello = &player->uplink.hello;
    return seat >= hello->seat && seat < hello->seat + hello->seat_count;
}

static bool is_present(const tr_driver *driver, tr_seat seat) {
    return tr_seatset_has(&tr_tick_record_at(driver->world, tr_final_tick(driver->world))->present, seat);
}

static tr_status confirm(void *user) {
    tr_relay_player *player = user;
    tr_driver *driver = player->uplink.driver;
    /* The game has had what these ticks send out, before a state took the world back. */
    if (tr_driver_now(driver) <= player->verifier.replay_until) {
        tr_outboxes_retract(driver->world, tr_final_tick(driver->world), NULL);
    }
    TR_EACH_SEAT(seat, driver) {
        driver->timeline.tracks[seat].use_predict = is_present(driver, seat);
    }
    tr_status status = tr_downlink_decode(&player->downlink);
    status = status ? status : tr_driver_confirm(driver, player->downlink.decoded.tick);
    status = status ? status : tr_verifier_check(&player->verifier);
    status = status ? status : tr_downlink_decode(&player->downlink);
    driver->limit = tr_pacing_limit(&player->pacing);
    return status;
}

static tr_status supply(void *user, uint64_t tick) {
    const tr_pacing *pacing = &((const tr_relay_player *)user)->pacing;
    tr_pacing_ask_inputs(pacing, tick + (uint64_t)pacing->delay);
    return TR_OK;
}

/* Only a guess can fail a step, since the relay has left the culprits out of each final tick. */
static void ignore_culprit(const tr_culprit *culprit, void *user) {
    (void)culprit;
    (void)user;
}

static const tr_policy policy = {.prepare = confirm, .supply = supply, .stepped = confirm, .blame = ignore_culprit};

tr_status tr_relay_player_check_desc(const tr_peer_desc *desc, tr_error *error) {
    const uint64_t last = (uint64_t)desc->seat + TR_MAX(desc->seat_count, 1) - 1;
    bool has_address = false;
    for (size_t i = 0; i < TR_COUNT_OF(desc->addresses); i++) {
        has_address |= desc->addresses[i] != NULL;
    }
    if (strlen(desc->relay) > TR_MAX_ADDRESS) {
        return tr_error_set(error, TR_ERR_LIMIT, "the relay's address is longer than %d bytes", TR_MAX_ADDRESS);
    }
    if (last > desc->match.seats || (desc->seat == 0 && desc->seat_count > 0)) {
        return tr_error_set(error, TR_ERR_INVALID, "there is no seat %" PRIu64 "; seats are 1 to %" PRIu32,
                            desc->seat ? last : 0, desc->match.seats);
    }
    if (desc->seat_count > TR_MAX_PEERS) {
        return tr_error_set(error, TR_ERR_LIMIT, "a machine has at most %d seats", TR_MAX_PEERS);
    }
    if (has_address || desc->from || desc->max_spectators) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "a peer with a relay has no `addresses`; give `from` and `max_spectators` to the relay");
    }
    return TR_OK;
}

tr_status tr_relay_player_start(tr_relay_player *player, tr_driver *driver, const tr_peer_desc *desc, tr_error *error) {
    tr_uplink *uplink = &player->uplink;
    driver->policy = &policy;
    driver->policy_user = player;
    driver->config = (tr_match_config){.mode = TR_RELAY_MODE, .ticks = desc->ticks};
    *uplink = (tr_uplink){
        .driver = driver, .handlers = &tr_downlink_handlers, .user = &player->downlink, .had_seat = desc->rejoin};
    const tr_status status =
        tr_driver_start(driver, &desc->match, driver->window + SPARE_HISTORY, NULL, &uplink->hello, error);
    if (status) {
        return status;
    }
    uplink->hello.seat = desc->seat;
    uplink->hello.seat_count = (uint8_t)(desc->seat ? TR_MAX(desc->seat_count, 1) : 0);
    memcpy(uplink->address, desc->relay, strlen(desc->relay));
    player->verifier.downlink = &player->downlink;
    player->pacing = (tr_pacing){
        .downlink = &player->downlink, .least_delay = desc->input_delay, .spectator_delay = desc->spectator_delay};
    tr_outboxes_abandon(driver->world); /* the world will come from the relay */
    if (!tr_downlink_init(&player->downlink, uplink) || tr_set_recordability(driver->world, TR_PROVISIONAL, NULL)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
    }
    return tr_uplink_dial(uplink, error);
}

void tr_relay_player_release(tr_relay_player *player) {
    if (player->uplink.driver) {
        tr_uplink_close(&player->uplink);
    }
    tr_verifier_release(&player->verifier);
    tr_downlink_release(&player->downlink);
}

static bool is_ready(const tr_relay_player *player) {
    return player->ready_seating == player->uplink.seatings && player->uplink.state == TR_UPLINK_SEATED;
}

static tr_status play(tr_relay_player *player, double ticks) {
    tr_uplink *uplink = &player->uplink;
    tr_driver *driver = uplink->driver;
    bool corrected = false;
    tr_status status = tr_verifier_update(&player->verifier, &corrected);
    player->pacing.running &= player->downlink.has_state && is_ready(player);
    if (status || !player->downlink.has_state) {
        return status;
    }
    uplink->joined |= !uplink->hello.seat || (is_ready(player) && is_present(driver, uplink->hello.seat));
    tr_pacing_advance(&player->pacing, ticks, uplink->joined && is_ready(player), corrected);
    status = tr_driver_advance(driver);
    status = tr_is_game_failure(status) ? tr_verifier_excuse(&player->verifier, status) : status;
    /* The inputs keep their time even while the world waits. */
    tr_pacing_ask_inputs(&player->pacing, UINT64_MAX);
    const uint64_t arrived = player->downlink.arrived.tick;
    if (tr_driver_now(driver) >= arrived && arrived + tr_max_input_delay(driver) >= player->downlink.header.tick) {
        player->ready_seating = uplink->seatings;
    }
    return status;
}

/* A spectator that is far behind does not keep the relay waiting while it plays out what it has. */
static bool needs_nothing(const tr_relay_player *player) {
    const tr_driver *driver = player->uplink.driver;
    return tr_has_result(driver->session) ||
           (!player->uplink.hello.seat && player->downlink.has_state && !player->verifier.desynced &&
            player->downlink.arrived.tick == driver->last_tick &&
            driver->reached + driver->tick_rate < driver->last_tick);
}

static void send_progress(tr_relay_player *player, uint32_t index, uint64_t last_input, uint32_t input_count) {
    tr_uplink *uplink = &player->uplink;
    const tr_driver *driver = uplink->driver;
    const uint64_t received = tr_tick_log_end(&player->downlink.stream);
    const tr_progress progress = {.has_gap = player->downlink.seen > received,
                                  .ready = is_ready(player),
                                  .finished = uplink->finished,
                                  .lossy = uplink->channel.stats.loss > NOTABLE_LOSS,
                                  .index = index,
                                  .stamp = (uint64_t)(tr_steady_clock(driver) * TR_CLOCK_PARTS),
                                  .received = received,
                                  .last_input = last_input,
                                  .input_count = input_count};
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_PROGRESS, false);
    tr_meter_write(driver->session, &uplink->channel, writer);
    tr_put_progress(writer, &progress);
    tr_uplink_put_inputs(uplink, writer, (tr_seat)(uplink->hello.seat + index), last_input, input_count);
    tr_channel_send(driver->session, &uplink->channel, &packet);
}

/* The inputs after tick `reported` are new. A long frame can give more of them than one packet holds. */
static void report(tr_relay_player *player, uint64_t reported) {
    tr_uplink *uplink = &player->uplink;
    const uint64_t last = tr_driver_known(uplink->driver, uplink->hello.seat);
    if (!tr_uplink_take_report_turn(uplink, player->pacing.running && last != reported)) {
        return;
    }
    if (!player->pacing.running) {
        send_progress(player, 0, 0, 0);
        return;
    }
    const uint64_t delivered = TR_MAX(player->downlink.header.newest_input, player->downlink.decoded.tick);
    const uint32_t count = tr_uplink_count_inputs(uplink, uplink->hello.seat, delivered);
    for (uint32_t index = 0; index < uplink->hello.seat_count; index++) {
        for (uint64_t sent = TR_MAX(reported, delivered); count > 0 && sent + count < last; sent += count) {
            send_progress(player, index, sent + count, count);
        }
        send_progress(player, index, last, count);
    }
}

tr_status tr_relay_player_update(tr_relay_player *player, double seconds) {
    tr_uplink *uplink = &player->uplink;
    const tr_driver *driver = uplink->driver;
    const uint64_t known = tr_driver_known(driver, uplink->hello.seat);
    tr_status status = tr_session_receive(driver->session, tr_uplink_handle, uplink);
    if (status) {
        return status;
    }
    tr_uplink_update(uplink);
    status = play(player, seconds * driver->tick_rate);
    const tr_status concluding = status == TR_ERR_NO_MEMORY ? status : tr_verifier_conclude(&player->verifier);
    uplink->finished |= needs_nothing(player);
    report(player, known);
    return concluding ? concluding : status;
}

tr_status tr_relay_player_submit(tr_relay_player *player, const tr_command *command) {
    tr_driver *driver = player->uplink.driver;
    tr_command own = *command;
    own.seat = command->seat ? command->seat : player->uplink.hello.seat;
    if (command->kind != TR_DELIVER || !is_own(player, own.seat) ||
        tr_category_of(driver->world, command->type) == TR_MESSAGE) {
        return tr_error_set(&driver->session->error, TR_ERR_INVALID,
                            "a relay's player can submit only commands, from its own seat");
    }
    return tr_driver_queue_command(driver, &driver->timeline.tracks[own.seat].pending, &own,
                                   player->uplink.state == TR_UPLINK_CLOSED ||
                                       tr_driver_known(driver, own.seat) == driver->last_tick);
}

tr_status tr_relay_player_send(tr_relay_player *player, tr_seat to, const void *data, size_t size) {
    const bool exists =
        (to <= player->uplink.driver->seats || to == TR_SERVER || to >= TR_FIRST_SPECTATOR) && !is_own(player, to);
    return tr_uplink_send_message(&player->uplink, to, exists, data, size);
}
