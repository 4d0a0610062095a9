#include "input_clock.h"

#include "net/src/replication/wire.h"

#define WORSE 0.5
#define BETTER 0.02
#define MARGIN_TICKS 1.0
#define FRAME_MARGIN 1.25
#define MARGIN_SECONDS 0.004
#define LONGEST_FRAME_SECONDS 0.3
#define FRAME_MEMORY_SECONDS 4.0
#define SPARE_PER_LATE_RUN 0.5
#define SPARE_LEAK_PER_SECOND 0.2
#define MAX_SPARE_SECONDS 0.2
#define SETTLING_SECONDS 0.5
#define MAX_CORRECTION 0.1
#define MAX_DRIFT 0.25

double tr_steady_clock(const tr_driver *driver) {
    return (double)driver->session->now_ns / TR_SECOND_NS * driver->tick_rate;
}

void tr_follow_sample(double *estimate, double sample, bool worse) {
    *estimate += (sample - *estimate) * (worse ? WORSE : BETTER);
}

double tr_speed_for_error(const tr_driver *driver, double error) {
    return 1 + tr_clamp(error / (SETTLING_SECONDS * driver->tick_rate), -MAX_CORRECTION, MAX_CORRECTION);
}

double tr_input_clock_drift(const tr_input_clock *clock) {
    return tr_clamp(clock->drift.rate, -MAX_DRIFT, MAX_DRIFT);
}

void tr_input_clock_steer(tr_input_clock *clock, const tr_channel *channel, bool has_offset, uint64_t offset,
                          uint64_t late_inputs) {
    const double rate = clock->driver->tick_rate;
    tr_drift_add(&clock->drift, &channel->meter);
    /* The offset is a round trip old. */
    const double lead = (offset >> 63 ? -(double)(0 - offset) : (double)offset) / TR_CLOCK_PARTS +
                        tr_input_clock_drift(clock) * rate * channel->stats.round_trip_ms / 1000;
    if (has_offset) {
        tr_follow_sample(&clock->lead, lead, lead > clock->lead || lead < clock->lead - TR_LEAP_SECONDS * rate);
        clock->lead = clock->has_lead ? clock->lead : lead;
        clock->has_lead = true;
    }
    const bool late = late_inputs > clock->late_inputs;
    if (late) {
        clock->driver->session->stats.late_inputs += late_inputs - clock->late_inputs;
        clock->late_inputs = late_inputs;
    }
    /* A long run of them is a stall or a new latency, which spare lead does nothing for. */
    if (late && !clock->was_late) {
        clock->spare = TR_MIN(clock->spare + SPARE_PER_LATE_RUN, MAX_SPARE_SECONDS * rate);
    }
    clock->was_late = late;
}

/* An input leaves with the first update after its tick is due, up to a frame late. Frames vary in length. */
double tr_input_clock_margin(const tr_input_clock *clock) {
    return clock->frame * FRAME_MARGIN + TR_MAX(MARGIN_TICKS, MARGIN_SECONDS * clock->driver->tick_rate);
}

double tr_input_clock_goal(const tr_input_clock *clock) {
    return tr_steady_clock(clock->driver) + clock->lead + tr_input_clock_margin(clock) + clock->spare;
}

/* Rises to a sample at once, and sinks towards one over some seconds. */
static double hold_peak(const tr_driver *driver, double peak, double sample, double ticks) {
    return TR_MAX(sample, peak + (sample - peak) * TR_MIN(ticks / (FRAME_MEMORY_SECONDS * driver->tick_rate), 1));
}

/* The lead must cover the long frames, and not the average one. But a single long frame is a hitch, which no lead could
 * have covered, so it counts only once another follows. */
static void time_frame(tr_input_clock *clock, double ticks) {
    const double frame = TR_MIN(ticks, LONGEST_FRAME_SECONDS * clock->driver->tick_rate);
    clock->frame = hold_peak(clock->driver, clock->frame, TR_MIN(frame, clock->longest_frame), ticks);
    clock->longest_frame = hold_peak(clock->driver, clock->longest_frame, frame, ticks);
}

double tr_input_clock_advance(tr_input_clock *clock, double present, double ticks, bool running) {
    const tr_driver *driver = clock->driver;
    const double leap = TR_LEAP_SECONDS * driver->tick_rate;
    const double drift = tr_input_clock_drift(clock);
    time_frame(clock, ticks);
    clock->lead += ticks * drift;
    clock->spare = TR_MAX(clock->spare - SPARE_LEAK_PER_SECOND * ticks / driver->tick_rate, 0);
    if (!running || !clock->has_lead) {
        /* The few frames so far say little about the longest. */
        clock->spare = clock->frame / 2;
        return 0;
    }
    const double error = tr_input_clock_goal(clock) - (present + ticks * (1 + drift));
    const double speed = driver->session->stats.speed = error < -leap ? 0.5 : tr_speed_for_error(driver, error) + drift;
    clock->advantage = -error;
    /* While it is far behind, every input is late. */
    return ticks * speed + (error > leap / 2 ? error : 0);
}
