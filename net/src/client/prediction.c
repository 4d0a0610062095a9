#include "prediction.h"

#include "effects.h"
#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"

/* Takes up the complete state as it is. The inputs that could no longer arrive in time are not asked for: they are what
 * the server will guess. */
static tr_status jump_to_state(tr_placement *placement) {
    const tr_receiver *receiver = placement->receiver;
    tr_driver *driver = receiver->driver;
    const tr_seat seat = receiver->seat;
    const tr_seat_tick *latest = tr_timeline_latest(&driver->timeline, seat);
    tr_driver_skip_to(driver, receiver->complete.tick);
    driver->limit = UINT64_MAX;
    if (!receiver->clock->running) {
        TR_NOTIFY(driver, TR_MATCH_STARTED, seat, TR_BYE_QUIETLY, "playing seat %d", seat);
    }
    for (const uint64_t too_late = tr_client_clock_start(receiver->clock); tr_driver_known(driver, seat) < too_late;) {
        tr_timeline_put(&driver->timeline, seat, tr_driver_known(driver, seat) + 1, latest->input, latest->lag);
        tr_driver_commit(driver, seat);
    }
    placement->broken = true;
    return tr_place_predicted(&placement->predicted, placement);
}

static tr_status correct(tr_comparison *comparison) {
    tr_placement *placement = comparison->placement;
    tr_driver *driver = placement->receiver->driver;
    tr_rollback_cause cause = {.tick = driver->first_tick + placement->receiver->complete.tick,
                               .everything = placement->broken,
                               .types = placement->doubted,
                               .replaceable = &placement->predicted};
    const tr_status status = cause.everything ? TR_OK : tr_compare_prediction(comparison, &cause.types);
    if (status || (!cause.everything && tr_typeset_next(&cause.types, 0) == TR_NONE)) {
        return status;
    }
    return tr_driver_correct(driver, &cause, &(tr_correction){.replace = tr_place_predicted, .user = placement});
}

static tr_status reconcile(tr_prediction *prediction) {
    tr_placement *placement = prediction->comparison->placement;
    tr_receiver *receiver = placement->receiver;
    tr_driver *driver = receiver->driver;
    const tr_arrival *complete = &receiver->complete;
    const bool running = receiver->clock->running;
    const bool ready = running || (tr_receiver_is_loaded(receiver) &&
                                   (receiver->clock->input.has_lead || complete->tick == driver->last_tick));
    if (!complete->number || !ready || (prediction->compared == complete->number && !placement->broken)) {
        return TR_OK;
    }
    tr_status status = tr_list_awaited(placement);
    if (!status) {
        status =
            !running || complete->tick > driver->reached ? jump_to_state(placement) : correct(prediction->comparison);
    }
    placement->broken = status != TR_OK;
    status = status ? status : tr_confirm_effects(placement);
    if (status) {
        return status;
    }
    /* What a client's systems send to other scenes is the server's to deliver. */
    tr_outbox *messages = &tr_outboxes_of(driver->world)->messages;
    messages->entries.count = messages->final_count = 0;
    prediction->compared = receiver->replica.needed_number = complete->number;
    prediction->uplink->finished |= complete->settled && complete->tick == driver->last_tick;
    return tr_driver_confirm(driver, complete->tick);
}

/* Each connection begins with an empty world. */
static tr_status clear_world(tr_prediction *prediction) {
    tr_placement *placement = prediction->comparison->placement;
    if (prediction->has_cleared && prediction->seating == prediction->uplink->seatings) {
        return TR_OK;
    }
    placement->doubted = (tr_typeset){0};
    placement->broken = placement->drawing = false;
    prediction->source->emptied = true;
    const tr_status status = tr_evict_all(placement);
    prediction->has_cleared = !status;
    prediction->seating = prediction->uplink->seatings;
    prediction->compared = 0;
    return status;
}

static tr_status prepare(void *user) {
    tr_prediction *prediction = user;
    tr_placement *placement = prediction->comparison->placement;
    const tr_receiver *receiver = placement->receiver;
    const bool has_work = receiver->replica.has_news || prediction->compared != receiver->complete.number ||
                          placement->broken || receiver->driver->accumulator >= 1 ||
                          tr_driver_now(receiver->driver) < receiver->driver->reached;
    tr_status status = clear_world(prediction);
    status = status || !receiver->clock->running || !has_work ? status : tr_place_newest(placement);
    return status ? status : reconcile(prediction);
}

static tr_status supply(void *user, uint64_t tick) {
    const tr_prediction *prediction = user;
    const tr_receiver *receiver = prediction->comparison->placement->receiver;
    tr_driver *driver = receiver->driver;
    const tr_seat seat = receiver->seat;
    if (tick > tr_driver_known(driver, seat)) {
        const double behind = ((double)tick - tr_client_clock_drawn(receiver->clock)) * (1 << (32 - TR_LAG_SHIFT));
        /* Rounded up, since rounding down could carry the time into the next tick, and past a jump. */
        const uint32_t lag =
            tr_deepest_past(driver->world) ? TR_MAX_LAG - (uint32_t)(TR_MAX_LAG - tr_clamp(behind, 0, TR_MAX_LAG)) : 0;
        tr_uplink_ask_input(prediction->uplink, seat, lag);
        tr_driver_commit(driver, seat);
    }
    return TR_OK;
}

const tr_policy tr_client_policy = {.prepare = prepare, .supply = supply};
