#include "clock_sync.h"

enum { PARTS_OF_TICK = 16, SMOOTHING = 8 };

/* An offset shrinks by about half in a second. That is slow beside the half second in which it is measured, so the
 * clocks settle without swinging. */
#define CORRECTION_PER_SECOND 0.3
/* Of the speed. Without it, clocks at both ends of the range could never close an offset. */
#define LEAST_ROOM_FOR_OFFSETS 0.03

static double within(double value, double most) {
    return tr_clamp(value, -most, most);
}

double tr_clock_sync_speed(const tr_mesh *mesh) {
    double offset = 0;
    double slowest = 1;
    double fastest = 1;
    uint32_t count = 0;
    TR_EACH_REMOTE(remote, mesh) {
        if (remote->bound && remote->clock.samples > 0 && !mesh->seating->seats[remote->seat].interrupted) {
            const double rate = 1 + within(remote->clock.drift.rate, 3 * TR_MAX_CLOCK_CORRECTION);
            slowest = TR_MIN(slowest, rate);
            fastest = TR_MAX(fastest, rate);
            offset += remote->channel.stats.advantage;
            count++;
        }
    }
    offset = count ? offset / count / mesh->driver->tick_rate : 0;
    /* At this rate, the slowest machine and the fastest each correct their clock by the same share. */
    const double common = 2 * slowest * fastest / (slowest + fastest);
    const double change = within(common - 1, TR_MAX_CLOCK_CORRECTION);
    const double most = TR_MAX(TR_MAX_CLOCK_CORRECTION, TR_MAX(change, -change) + LEAST_ROOM_FOR_OFFSETS);
    return 1 + within(change - CORRECTION_PER_SECOND * offset, most);
}

void tr_clock_sync_adopt(tr_mesh *mesh, const tr_remote *remote) {
    tr_driver *driver = mesh->driver;
    const double seconds = (double)(mesh->session->now_ns - remote->clock.reading_ns) / TR_SECOND_NS +
                           remote->channel.stats.round_trip_ms / 2000;
    const double ahead = remote->clock.reading + seconds * driver->tick_rate - (double)driver->reached;
    driver->accumulator = tr_clamp(ahead, 0, 2.0 * driver->window);
}

void tr_timing_write(tr_mesh *mesh, tr_remote *remote, tr_writer *writer, uint64_t base) {
    const tr_driver *driver = mesh->driver;
    const tr_remote_clock *clock = &remote->clock;
    tr_meter_write(mesh->session, &remote->channel, writer);
    tr_put_near(writer, driver->reached * PARTS_OF_TICK + (uint64_t)(driver->accumulator * PARTS_OF_TICK),
                base * PARTS_OF_TICK);
    /* Zero stands for no lead yet, so a true zero is sent as a sixteenth of a tick. */
    const int64_t lead = (int64_t)(clock->lead * PARTS_OF_TICK + (clock->lead < 0 ? -0.5 : 0.5));
    tr_put_near(writer, clock->samples ? (uint64_t)(lead + (lead == 0)) : 0, 0);
}

tr_timing tr_timing_read(tr_reader *reader, uint64_t base) {
    tr_timing timing = {.reading = tr_get_bytes(reader, TR_READING_SIZE)};
    timing.clock = (double)tr_get_near(reader, base * PARTS_OF_TICK) / PARTS_OF_TICK;
    const uint64_t lead = tr_get_near(reader, 0);
    timing.lead = (lead >> 63 ? -(double)(0 - lead) : (double)lead) / PARTS_OF_TICK;
    return timing;
}

void tr_timing_apply(tr_mesh *mesh, tr_remote *remote, const tr_timing *timing) {
    tr_remote_clock *clock = &remote->clock;
    if (!tr_meter_read(mesh->session, &remote->channel, timing->reading)) {
        return;
    }
    tr_drift_add(&clock->drift, &remote->channel.meter);
    clock->reading = timing->clock;
    clock->reading_ns = mesh->session->now_ns;
    if (remote->bound && mesh->seating->running && remote->roster.flags & TR_IS_RUNNING) {
        const double most = 4.0 * mesh->driver->window;
        clock->samples += clock->samples < SMOOTHING;
        clock->lead += (within(tr_driver_clock(mesh->driver) - timing->clock, most) - clock->lead) / clock->samples;
        remote->channel.stats.advantage = timing->lead != 0 ? (clock->lead - within(timing->lead, most)) / 2 : 0;
    }
}
