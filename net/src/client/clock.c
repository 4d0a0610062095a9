#include "clock.h"

/* An estimate follows a worse sample quickly and a better one slowly, and so rides on top of the jitter. */
#define WORSE 0.5
#define BETTER 0.02
#define MARGIN_TICKS 1.0
#define SPARE_PER_LATE_RUN 0.5
#define SPARE_LEAK_PER_SECOND 0.2
#define MAX_SPARE_SECONDS 0.2
#define SETTLING_SECONDS 0.5
#define MAX_CORRECTION 0.1
#define LEAP_SECONDS 0.25
#define STATES_BEHIND 3

static double rate_of(const tr_client_clock *clock) {
    return clock->driver->tick_rate;
}

static void follow(double *estimate, double sample, bool worse) {
    *estimate += (sample - *estimate) * (worse ? WORSE : BETTER);
}

double tr_steady_clock(const tr_client_clock *clock) {
    return (double)clock->driver->session->now_ns / TR_SECOND_NS * rate_of(clock);
}

void tr_client_clock_time_state(tr_client_clock *clock, const tr_state_header *header) {
    const double lag = (double)header->tick - tr_steady_clock(clock);
    if (!clock->state_number) {
        clock->lag = lag;
    } else if (header->tick > clock->state_tick) {
        const double spacing =
            (double)(header->tick - clock->state_tick) / (double)(header->number - clock->state_number);
        follow(&clock->lag, lag, lag < clock->lag || lag > clock->lag + LEAP_SECONDS * rate_of(clock));
        follow(&clock->spacing, spacing, false);
        clock->spacing = clock->has_spacing ? clock->spacing : spacing;
        clock->has_spacing = true;
    }
    clock->state_number = header->number;
    clock->state_tick = header->tick;
}

void tr_client_clock_steer(tr_client_clock *clock, const tr_state_header *header) {
    const double lead =
        (header->offset >> 63 ? -(double)(0 - header->offset) : (double)header->offset) / TR_CLOCK_PARTS;
    if (header->flags & TR_HAS_OFFSET) {
        follow(&clock->lead, lead, lead > clock->lead || lead < clock->lead - LEAP_SECONDS * rate_of(clock));
        clock->lead = clock->has_lead ? clock->lead : lead;
        clock->has_lead = true;
    }
    const bool late = header->late_inputs > clock->late_inputs;
    if (late) {
        clock->driver->session->stats.late_inputs += header->late_inputs - clock->late_inputs;
        clock->late_inputs = header->late_inputs;
    }
    /* A long run of them is a stall or a new latency, which spare lead does nothing for. */
    if (late && !clock->was_late) {
        clock->spare = TR_MIN(clock->spare + SPARE_PER_LATE_RUN, MAX_SPARE_SECONDS * rate_of(clock));
    }
    clock->was_late = late;
}

/* An input leaves with the first update after its tick is due, up to a frame late. */
static double present_goal(const tr_client_clock *clock) {
    return tr_steady_clock(clock) + clock->lead + clock->frame + MARGIN_TICKS + clock->spare;
}

static double view_goal(const tr_client_clock *clock) {
    const double behind =
        clock->interpolation_ms ? clock->interpolation_ms * rate_of(clock) / 1000 : STATES_BEHIND * clock->spacing;
    return tr_clamp(tr_steady_clock(clock) + clock->lag - behind, 0, (double)clock->state_tick);
}

uint64_t tr_client_clock_start(tr_client_clock *clock) {
    tr_driver *driver = clock->driver;
    const uint64_t room = TR_MIN(driver->window, driver->last_tick - driver->reached);
    driver->accumulator =
        clock->has_lead ? tr_clamp(present_goal(clock) - (double)driver->reached, 0, (double)room) : 0;
    clock->view = clock->running ? clock->view : view_goal(clock);
    clock->running = true;
    return driver->reached + (uint64_t)TR_MAX(driver->accumulator - clock->frame - MARGIN_TICKS, 0);
}

static double speed_for(const tr_client_clock *clock, double error) {
    return 1 + tr_clamp(error / (SETTLING_SECONDS * rate_of(clock)), -MAX_CORRECTION, MAX_CORRECTION);
}

void tr_client_clock_advance(tr_client_clock *clock, double ticks) {
    tr_driver *driver = clock->driver;
    const double leap = LEAP_SECONDS * rate_of(clock);
    /* One long frame is a hitch, which no lead could have covered. */
    clock->frame += (TR_MIN(ticks, leap) - clock->frame) * (clock->running ? BETTER : WORSE);
    clock->spare = TR_MAX(clock->spare - SPARE_LEAK_PER_SECOND * ticks / rate_of(clock), 0);
    if (!clock->running || !clock->has_lead) {
        return;
    }
    const double error = present_goal(clock) - (tr_driver_clock(driver) + ticks);
    const double speed = driver->session->stats.speed = error < -leap ? 0.5 : speed_for(clock, error);
    clock->advantage = -error;
    /* While it is far behind, every input is late. */
    tr_driver_add_time(driver, ticks * speed + (error > leap / 2 ? error : 0), driver->window + 1.0);
}

void tr_client_clock_move_view(tr_client_clock *clock, double ticks) {
    const double error = view_goal(clock) - (clock->view + ticks);
    const double step = error > LEAP_SECONDS * rate_of(clock) ? error + ticks : ticks * speed_for(clock, error);
    clock->view = TR_MIN(clock->view + step, (double)clock->state_tick);
}
