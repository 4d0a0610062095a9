/* The driver's tick loop, and its rollbacks. driver_setup.c starts it and loads states. */
#include "driver.h"

#include "sim/src/logic/commands.h"
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/hook.h"
#include "sim/src/store/trim.h"

/* Each seat's input for a tick: the true one, or else a guess. */
static void gather_inputs(tr_driver *driver, uint64_t tick) {
    const tr_timeline *timeline = &driver->timeline;
    const tr_layout *layout = tr_input_layout(driver->world);
    uint8_t *input = driver->inputs.bytes;
    memset(input, 0, tr_inputs_size(driver->world));
    for (tr_seat seat = 1; seat <= driver->seats; seat++, input += layout->size) {
        if (!timeline->tracks[seat].ring) {
            continue;
        }
        const tr_seat_tick *given = tr_timeline_at(timeline, seat, tick);
        const tr_seat_tick *used = given->has_input ? given : tr_timeline_latest(timeline, seat);
        tr_layout_unpack(layout, input, used->input, 1);
        if (used != given && driver->predict && timeline->tracks[seat].use_predict) {
            driver->predict(seat, tick - used->tick, input, driver->user);
        }
    }
}

/* A seat that a snapshot had is present before its player comes, and does not join again. */
static tr_status gather_joins_and_leaves(tr_driver *driver, uint64_t tick, tr_seatset *present) {
    tr_status status = TR_OK;
    TR_EACH_SEAT(seat, driver) {
        const bool joins = !tr_seatset_has(present, seat);
        if (!status &&
            tr_timeline_at(&driver->timeline, seat, tick)->event.kind == (joins ? TR_SEAT_JOINS : TR_SEAT_LEAVES)) {
            tr_seatset_put(present, seat, joins);
            status = tr_submit(driver->world, &(tr_command){.seat = seat, .kind = joins ? TR_JOIN : TR_LEAVE});
        }
    }
    return status;
}

static tr_status submit_lag(const tr_driver *driver, tr_seat seat, tr_fix ticks) {
    tr_sampling sampling;
    sampling.count = 0;
    if (driver->policy->sampling) {
        driver->policy->sampling(driver->policy_user, seat, ticks, &sampling);
    }
    return tr_submit_lag(driver->world, seat, ticks, &sampling);
}

/* Submits a tick's commands to the world, and moves `present` on from the tick before. Of two commands that fail only
 * together the later is blamed, so the players' come last. */
static tr_status gather_commands(tr_driver *driver, uint64_t tick, tr_seatset *present) {
    tr_world *world = driver->world;
    const tr_timeline *timeline = &driver->timeline;
    tr_submitted(world)->count = 0;
    tr_status status = gather_joins_and_leaves(driver, tick, present);
    for (tr_seat seat = 0; seat <= driver->seats && !status; seat++) {
        const tr_seat_tick *given = tr_timeline_at(timeline, seat, tick);
        const uint32_t lag = (given->has_input ? given : tr_timeline_latest(timeline, seat))->lag;
        if (given->commands.count > 0 && !tr_bytes_append(tr_submitted(world), tr_world_allocator(world),
                                                          given->commands.items, given->commands.count)) {
            return tr_out_of_memory(world);
        }
        const tr_fix ticks = TR_MIN((tr_fix)lag << TR_LAG_SHIFT, tr_deepest_past(world) * TR_FIX_ONE);
        status = ticks ? submit_lag(driver, seat, ticks) : TR_OK;
    }
    return status;
}

void tr_driver_commit(tr_driver *driver, tr_seat seat) {
    tr_timeline_advance(&driver->timeline, seat);
    const uint64_t tick = tr_driver_known(driver, seat);
    if (tick > tr_driver_now(driver) || (driver->mispredicted && driver->mispredicted <= tick)) {
        return;
    }
    const tr_seat_tick *actual = tr_timeline_at(&driver->timeline, seat, tick);
    const tr_layout *layout = tr_input_layout(driver->world);
    uint8_t guess[TR_MAX_INPUT_SIZE];
    tr_layout_pack(
        layout, guess,
        tr_tick_record_at(driver->world, driver->first_tick + tick)->inputs + (size_t)(seat - 1) * layout->size, 1);
    /* The guess is always that there are no commands, and that nobody joins or leaves. */
    if (tick <= driver->pruned || memcmp(guess, actual->input, layout->packed_size) != 0 ||
        actual->commands.count > 0 || actual->event.kind == TR_SEAT_JOINS || actual->event.kind == TR_SEAT_LEAVES) {
        driver->mispredicted = tick;
    }
}

tr_seat_tick *tr_driver_ask_input(tr_driver *driver, tr_seat seat, uint32_t lag) {
    const uint64_t tick = tr_driver_known(driver, seat) + 1;
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t input[TR_MAX_INPUT_SIZE] = {0};
    uint8_t packed[TR_MAX_INPUT_SIZE];
    const tr_controller controller = tr_set_controller(driver->world, TR_BY_DRIVER);
    driver->input(driver->world, seat, driver->first_tick + tick, input, driver->user);
    tr_set_controller(driver->world, controller);
    tr_layout_pack(tr_input_layout(driver->world), packed, input, 1);
    return tr_timeline_put(&driver->timeline, seat, tick, packed, lag);
}

/* Gives the ticks that ran on a wrong guess what the timeline has for them now, and adds what changed to the cause.
 * What can fail comes first, so that no replaced input is left without its re-run. */
static tr_status revise_ticks(tr_driver *driver, tr_rollback_cause *cause) {
    tr_world *world = driver->world;
    const uint64_t now = tr_driver_now(driver);
    tr_seatset present = tr_tick_record_at(world, driver->first_tick + driver->mispredicted - 1)->present;
    /* Ending the game's edits of local nodes keeps a re-run that fails from undoing them. */
    tr_status status = tr_plan_reserve(world) ? tr_edit_begin(world, &(tr_edit){0}) : TR_ERR_NO_MEMORY;
    for (uint64_t tick = driver->mispredicted; tick <= now && !status; tick++) {
        status = gather_commands(driver, tick, &present);
        status = status ? status : tr_commands_replace(world, driver->first_tick + tick, tr_submitted(world));
    }
    if (status) {
        return status;
    }
    cause->commands = tr_take_replaced_topics(world);
    for (uint64_t tick = driver->mispredicted; tick <= now; tick++) {
        gather_inputs(driver, tick);
        cause->input |=
            tr_store_inputs(world, tr_tick_record_at(world, driver->first_tick + tick), driver->inputs.bytes);
    }
    return TR_OK;
}

static tr_status roll_back(tr_driver *driver, tr_rollback_cause *cause, tr_tick present,
                           const tr_correction *correction) {
    tr_match_stats *stats = &driver->session->stats;
    const tr_status status = driver->mispredicted ? revise_ticks(driver, cause) : TR_OK;
    if (status) {
        return status;
    }
    driver->mispredicted = 0;
    stats->rollbacks++;
    stats->rollback_ticks += present - cause->tick;
    stats->deepest_rollback = TR_MAX(stats->deepest_rollback, present - cause->tick);
    return tr_roll_back_to(driver->world, cause, present, correction);
}

tr_status tr_driver_correct(tr_driver *driver, tr_rollback_cause *cause, const tr_correction *correction) {
    return roll_back(driver, cause, driver->first_tick + driver->reached, correction);
}

/* Call after a failed step. Returns whether the world has had to go back further, to its latest saved tick. */
static bool recover(tr_driver *driver) {
    const bool rewound = tr_sparse_saving_recover(&driver->saving, driver->world);
    driver->mispredicted = driver->mispredicted <= tr_driver_now(driver) ? driver->mispredicted : 0;
    return rewound;
}

/* If a tick failed as it was re-run, the world is now before it, and the tick loop goes on from there. */
static tr_status end_rerun(tr_driver *driver, tr_status status, tr_tick present) {
    if (status) {
        recover(driver);
    }
    tr_trim(driver->world);
    return tr_is_game_failure(status) && tr_now(driver->world) < present ? TR_OK : status;
}

tr_status tr_driver_confirm(tr_driver *driver, uint64_t tick) {
    tr_world *world = driver->world;
    const tr_tick present = tr_now(world);
    const tr_tick confirmed = driver->first_tick + TR_MIN(tick, tr_driver_now(driver));
    if (driver->mispredicted) {
        const uint64_t first = driver->mispredicted;
        const tr_tick from = tr_sparse_saving_begin(&driver->saving, world, driver->first_tick + first - 1, confirmed);
        tr_status status = roll_back(driver, &(tr_rollback_cause){.tick = from}, present, &(tr_correction){0});
        if (!status) {
            tr_sparse_saving_end(&driver->saving, world, confirmed);
        }
        status = end_rerun(driver, status, present);
        if (status) {
            driver->mispredicted = first <= tr_driver_now(driver) ? first : 0;
            return status;
        }
    }
    const tr_status status = tr_sparse_saving_catch_up(world, TR_MIN(confirmed, tr_now(world)));
    if (status && end_rerun(driver, status, present)) {
        return status;
    }
    return tr_finalize(world, TR_MIN(confirmed, tr_now(world)));
}

/* One try at the next tick. */
typedef struct attempt {
    tr_driver *driver;
    bool blamed;
} attempt;

static void blame(const tr_culprit *culprit, void *user) {
    attempt *a = user;
    tr_driver *driver = a->driver;
    a->blamed = true;
    driver->pruned = TR_MAX(driver->pruned, tr_driver_now(driver) + 1);
    driver->policy->blame(culprit, driver->policy_user);
}

static tr_status supply_and_step(tr_driver *driver, uint64_t tick, bool *stepped) {
    tr_world *world = driver->world;
    tr_seatset present = tr_tick_record_at(world, tr_now(world))->present;
    tr_status status = driver->policy->supply(driver->policy_user, tick);
    if (!status) {
        gather_inputs(driver, tick);
        status = gather_commands(driver, tick, &present);
    }
    *stepped = !status;
    return status ? status : tr_step(world, driver->inputs.bytes);
}

/* Every machine that has all of a tick's inputs leaves out the same culprits. An authority has removed them for good,
 * which may add more to the tick, such as the leave of a client that it has dropped. So it starts over. */
static tr_status step(tr_driver *driver, uint64_t tick) {
    const tr_policy *policy = driver->policy;
    for (;;) {
        attempt a = {.driver = driver};
        bool stepped;
        const tr_status status = supply_and_step(driver, tick, &stepped);
        if (!stepped || !status || recover(driver) || !tr_is_game_failure(status) || !policy->blame) {
            return status;
        }
        /* Each trial is undone, which loads foreign state. */
        if (tr_foreign_save_present(driver->world)) {
            return tr_world_error(driver->world)->status;
        }
        const tr_bytes *unseated = &tr_timeline_at(&driver->timeline, 0, tick)->commands;
        const tr_status isolation = tr_isolate(driver->world, driver->inputs.bytes, unseated->count, blame, &a);
        if (!policy->authoritative || !a.blamed) {
            return isolation ? isolation : tr_step(driver->world, driver->inputs.bytes);
        }
    }
}

/* Returns whether the next tick may not run yet. The time that is spent waiting is given up, since making it up would
 * only fill the window again. */
static bool must_wait(tr_driver *driver) {
    const uint64_t now = tr_driver_now(driver);
    const bool window_full = driver->window && now - tr_driver_final(driver) >= driver->window;
    if (!window_full && now < TR_MIN(driver->limit, driver->last_tick)) {
        return false;
    }
    driver->session->stats.waits += window_full && now != driver->last_tick;
    driver->accumulator = driver->policy->authoritative ? driver->accumulator - (double)(uint64_t)driver->accumulator
                                                        : TR_MIN(driver->accumulator, 0.5);
    return true;
}

tr_status tr_driver_advance(tr_driver *driver) {
    const tr_policy *policy = driver->policy;
    tr_set_controller(driver->world, TR_BY_CALLER);
    tr_status status = policy->prepare ? policy->prepare(driver->policy_user) : TR_OK;
    bool waiting = false;
    while (!status && (tr_driver_now(driver) < driver->reached || driver->accumulator >= 1)) {
        waiting = must_wait(driver);
        if (waiting) {
            break;
        }
        const uint64_t tick = tr_driver_now(driver) + 1;
        status = step(driver, tick);
        if (tr_is_game_failure(status) && tr_driver_now(driver) + 1 < tick) {
            status = TR_OK; /* the world has gone back to a saved tick, and comes to this one again */
            continue;
        }
        driver->accumulator -= status ? policy->authoritative : tick > driver->reached;
        driver->reached = status ? driver->reached : TR_MAX(driver->reached, tick);
        status = status || !policy->stepped ? status : policy->stepped(driver->policy_user);
    }
    tr_set_controller(driver->world, TR_BY_DRIVER);
    tr_present_set_fraction(driver->world, driver->accumulator, waiting);
    return tr_driver_check(driver, status);
}

tr_status tr_driver_check(const tr_driver *driver, tr_status status) {
    if (status) {
        driver->session->error = *tr_world_error(driver->world);
    }
    return status;
}

tr_status tr_driver_require_outside_step(const tr_driver *driver, const char *call) {
    if (tr_is_simulating(driver->world)) {
        return tr_error_set(&driver->session->error, TR_ERR_BUSY, "%s cannot be called from a system or hook", call);
    }
    return TR_OK;
}

tr_status tr_driver_require_idle(const tr_driver *driver, const char *call) {
    if (tr_is_simulating(driver->world) || tr_is_in_callback(driver->world) || driver->session->updating) {
        return tr_error_set(&driver->session->error, TR_ERR_BUSY, "%s cannot be called from a callback", call);
    }
    return TR_OK;
}

tr_status tr_driver_queue_command(tr_driver *driver, tr_bytes *queue, const tr_command *command, bool ended) {
    tr_error *error = &driver->session->error;
    if (ended) {
        return tr_error_set(error, TR_ERR_FINAL, "the match has no tick left for a command");
    }
    if (queue->count > TR_MAX_QUEUED_COMMANDS - TR_MAX_COMMAND_SIZE) {
        return tr_error_set(error, TR_ERR_LIMIT, "the commands that wait for a tick are at the limit of %d bytes",
                            TR_MAX_QUEUED_COMMANDS);
    }
    return tr_driver_check(driver, tr_commands_append(driver->world, queue, command));
}

void tr_driver_report_culprit(const tr_driver *driver, const tr_culprit *culprit) {
    tr_session_notify(driver->session, TR_MATCH_REFUSED, culprit->seat, tr_now(driver->world) + 1, TR_BYE_HARMFUL,
                      "seat %d's %s is dropped: %.200s", culprit->seat, culprit->what, culprit->why);
}
