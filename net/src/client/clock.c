#include "clock.h"

#define STATES_BEHIND 3
#define BACKLOG_LEAK 0.02 /* of the time that passes */
#define BACKLOG_SETTLING_SECONDS 0.25
#define SHORTFALL_LEAK 0.05 /* so that a past which is too short now and then is reported too */
#define TURN_MARGIN 1.2     /* since one turn can be longer than the next */
#define SLOWEST_VIEW 0.5

static double rate_of(const tr_client_clock *clock) {
    return clock->driver->tick_rate;
}

static double usual_delay(const tr_client_clock *clock) {
    return clock->interpolation_ms ? clock->interpolation_ms * rate_of(clock) / 1000 : STATES_BEHIND * clock->spacing;
}

/* How much older than the drawn time a value may be that a node is drawn from. A past must reach back to that too. */
static double turn_length(const tr_client_clock *clock) {
    return TURN_MARGIN * clock->latest_backlog + clock->spacing;
}

/* A past must reach from the client's inputs back to a time at which each node has a value on either side. */
static void check_past(tr_client_clock *clock) {
    const double lead = tr_input_clock_goal(&clock->input) - (tr_steady_clock(clock->driver) + clock->lag);
    const double needed =
        lead + clock->input.frame + 1 + usual_delay(clock) + clock->latest_backlog + turn_length(clock);
    const bool too_short = clock->running && clock->judged_depth > 0 && needed > clock->judged_depth;
    clock->shortfall = TR_MAX(clock->shortfall + clock->spacing * (too_short ? 1 : -SHORTFALL_LEAK), 0);
    if (too_short && clock->shortfall > rate_of(clock)) {
        clock->past_needed = (uint32_t)tr_clamp(needed + 1, clock->past_needed, INT32_MAX);
    }
}

void tr_client_clock_time_state(tr_client_clock *clock, const tr_state_header *header) {
    const double lag = (double)header->tick - tr_steady_clock(clock->driver);
    if (!clock->state_number) {
        clock->lag = lag;
    } else if (header->tick > clock->state_tick) {
        const double spacing =
            (double)(header->tick - clock->state_tick) / (double)(header->number - clock->state_number);
        tr_follow_sample(&clock->lag, lag, lag < clock->lag || lag > clock->lag + TR_LEAP_SECONDS * rate_of(clock));
        tr_follow_sample(&clock->spacing, spacing, false);
        clock->spacing = clock->has_spacing ? clock->spacing : spacing;
        clock->has_spacing = true;
    }
    clock->state_number = header->number;
    clock->state_tick = header->tick;
}

void tr_client_clock_take_backlog(tr_client_clock *clock, uint32_t backlog) {
    clock->latest_backlog = backlog;
    clock->backlog = TR_MAX(clock->backlog, backlog);
    check_past(clock);
}

static double view_goal(const tr_client_clock *clock) {
    const double usual = tr_steady_clock(clock->driver) + clock->lag - usual_delay(clock);
    /* A node that is aimed at must be drawn between two values, and not held at its last. But the server cannot judge
     * a view that is older than its past. */
    const double oldest = tr_input_clock_goal(&clock->input) + clock->input.frame + 1 - clock->judged_depth;
    const double wanted = tr_clamp(oldest + turn_length(clock), usual - clock->backlog,
                                   usual - TR_MIN(clock->latest_backlog, clock->backlog));
    return tr_clamp(tr_clamp(oldest, wanted, usual), 0, (double)clock->state_tick);
}

uint64_t tr_client_clock_start(tr_client_clock *clock) {
    tr_driver *driver = clock->driver;
    const uint64_t room = TR_MIN(driver->window, driver->last_tick - driver->reached);
    driver->accumulator = clock->input.has_lead
                              ? tr_clamp(tr_input_clock_goal(&clock->input) - (double)driver->reached, 0, (double)room)
                              : 0;
    clock->view = clock->running ? clock->view : view_goal(clock);
    clock->first_view = clock->running ? clock->first_view : (double)driver->reached;
    clock->running = true;
    return driver->reached + (uint64_t)TR_MAX(driver->accumulator - clock->input.frame, 0);
}

void tr_client_clock_advance(tr_client_clock *clock, double ticks) {
    tr_driver *driver = clock->driver;
    tr_driver_add_time(driver, tr_input_clock_advance(&clock->input, tr_driver_clock(driver), ticks, clock->running),
                       driver->window + 1.0);
}

void tr_client_clock_move_view(tr_client_clock *clock, double ticks) {
    const double gain = ticks * tr_input_clock_drift(&clock->input);
    clock->lag += gain;
    ticks += gain;
    const double error = view_goal(clock) - (clock->view + ticks);
    const double speed = clock->backlog > 0 && error < 0
                             ? TR_MAX(1 + error / (BACKLOG_SETTLING_SECONDS * rate_of(clock)), SLOWEST_VIEW)
                             : tr_speed_for_error(clock->driver, error);
    const double step = error > TR_LEAP_SECONDS * rate_of(clock) ? error + ticks : ticks * speed;
    clock->backlog = TR_MAX(clock->backlog - BACKLOG_LEAK * ticks, 0);
    clock->view = TR_MIN(clock->view + step, (double)clock->state_tick);
}
