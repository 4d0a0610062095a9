#include "pacing.h"

/* Of the window, for the time between records and for a lost one. */
#define SPARE_TICKS 2.0
/* How much slower or faster the world runs while the delay changes. */
#define DELAY_CHANGE 0.25

enum { MIN_CATCH_UP = 32 /* ticks in a frame */ };

static double wanted_delay(const tr_pacing *pacing) {
    const tr_driver *driver = pacing->downlink->uplink->driver;
    return tr_clamp(pacing->span + SPARE_TICKS - driver->window, pacing->least_delay, tr_max_input_delay(driver));
}

/* Only the newest record of an update is a sample, so that a long frame does not look like a long round trip. */
static void measure_span(tr_pacing *pacing, bool first) {
    const tr_downlink *downlink = pacing->downlink;
    const double span = tr_input_clock_goal(&downlink->clock) - (double)downlink->header.tick;
    if (first) {
        pacing->span = span;
    } else if (downlink->header.tick > pacing->spanned_tick) {
        tr_follow_sample(&pacing->span, span, span > pacing->span);
    }
    pacing->spanned_tick = downlink->header.tick;
}

static void advance_inputs(tr_pacing *pacing, double ticks, bool may_run) {
    tr_downlink *downlink = pacing->downlink;
    const tr_driver *driver = downlink->uplink->driver;
    const bool was_running = pacing->running;
    pacing->running = may_run && downlink->clock.has_lead;
    const double step = tr_input_clock_advance(&downlink->clock, pacing->input_time, ticks, was_running && may_run);
    if (!pacing->running) {
        return;
    }
    /* While nothing comes, the relay may be standing still too. */
    const double newest = (double)TR_MAX(downlink->header.tick, downlink->arrived.tick);
    pacing->input_time = tr_clamp(was_running ? pacing->input_time + step : tr_input_clock_goal(&downlink->clock), 0,
                                  newest + driver->window + tr_max_input_delay(driver));
    measure_span(pacing, !was_running);
    const double change = wanted_delay(pacing) - pacing->delay;
    pacing->delay += was_running ? tr_clamp(change, -DELAY_CHANGE * ticks, DELAY_CHANGE * ticks) : change;
    /* After a mere hitch every input is asked for, since some may still be in time. */
    const double late = was_running ? TR_LEAP_SECONDS * driver->tick_rate : 0;
    const double in_time = pacing->input_time - tr_input_clock_margin(&downlink->clock);
    if (!was_running || in_time - late > (double)tr_driver_known(driver, downlink->uplink->hello.seat)) {
        pacing->too_late = (uint64_t)TR_MAX(in_time, 0);
    }
    downlink->uplink->channel.stats.advantage = downlink->clock.advantage;
    driver->session->stats.input_delay = (uint64_t)(pacing->delay + 0.5);
}

static bool more_will_come(const tr_downlink *downlink) {
    return downlink->uplink->state == TR_UPLINK_SEATED && downlink->arrived.tick < downlink->uplink->driver->last_tick;
}

static void advance_spectator(const tr_pacing *pacing, double ticks, double most) {
    const tr_downlink *downlink = pacing->downlink;
    tr_driver *driver = downlink->uplink->driver;
    driver->session->stats.speed =
        tr_spectator_speed(driver, (double)downlink->arrived.tick - pacing->spectator_delay, more_will_come(downlink));
    tr_driver_add_time(driver, ticks * driver->session->stats.speed, TR_MAX(most, 2.0 * driver->window));
}

void tr_pacing_advance(tr_pacing *pacing, double ticks, bool may_run, bool corrected) {
    tr_driver *driver = pacing->downlink->uplink->driver;
    /* A world that is behind catches up by a window in each frame, and faster while nobody plays in it. */
    const uint32_t catch_up = pacing->running ? driver->window : TR_MAX(driver->window, MIN_CATCH_UP);
    const double most =
        corrected ? 4.0 * tr_max_input_delay(driver) : catch_up + TR_MIN(ticks, TR_LEAP_SECONDS * driver->tick_rate);
    if (!pacing->downlink->uplink->hello.seat) {
        advance_spectator(pacing, ticks, most);
        return;
    }
    advance_inputs(pacing, ticks, may_run);
    const double goal = pacing->running ? pacing->input_time - pacing->delay : (double)pacing->downlink->arrived.tick;
    driver->accumulator = tr_clamp(goal - (double)driver->reached, 0, most);
}

uint64_t tr_pacing_limit(const tr_pacing *pacing) {
    const tr_downlink *downlink = pacing->downlink;
    const bool delayed = !downlink->uplink->hello.seat && more_will_come(downlink);
    const uint64_t newest = downlink->arrived.tick;
    return pacing->running
               ? TR_MAX((uint64_t)pacing->input_time, downlink->decoded.tick)
               : TR_MIN(downlink->decoded.tick, newest - (delayed ? TR_MIN(pacing->spectator_delay, newest) : 0));
}

/* The ticks that are too late get what the relay will guess. */
void tr_pacing_ask_inputs(const tr_pacing *pacing, uint64_t tick) {
    tr_uplink *uplink = pacing->downlink->uplink;
    tr_driver *driver = uplink->driver;
    tr_timeline *timeline = &driver->timeline;
    const tr_seat first = uplink->hello.seat;
    const uint64_t due = pacing->running ? TR_MIN((uint64_t)pacing->input_time, tr_downlink_horizon(driver)) : 0;
    for (uint64_t next = tr_driver_known(driver, first) + 1; next <= TR_MIN(tick, due); next++) {
        for (tr_seat seat = first; seat < first + uplink->hello.seat_count; seat++) {
            if (next <= pacing->too_late) {
                tr_timeline_put(timeline, seat, next, tr_timeline_latest(timeline, seat)->input, 0);
            } else {
                tr_uplink_ask_input(uplink, seat, 0);
            }
            tr_timeline_advance(timeline, seat);
        }
    }
}
