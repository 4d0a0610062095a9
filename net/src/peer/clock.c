/* Each member measures how far the others' clock readings lag behind its own on arrival, and tells them. Half the
 * difference of two such leads is the offset between the clocks, whatever the latency. Both sides then run a little
 * slower or faster, by equal and opposite amounts, so the match as a whole keeps time. */
#include "state.h"

enum { PARTS_OF_TICK = 16, SMOOTHING = 8, SPECTATOR_CUSHION_MS = 100, LEAST_CATCH_UP = 32 /* ticks in a frame */ };

/* An offset shrinks by about half in a second. That is slow beside the half second in which it is measured, so the
 * clocks settle without swinging. The steady part, which makes up for drift, is slower again, and leaks so that the two
 * sides' cannot wander off together. */
#define CORRECTION_PER_SECOND 0.3
#define STEADY_RATE 0.1
#define STEADY_LEAK (1.0 / 60)
#define STEADY_RANGE_SECONDS 0.04
#define MOST_CORRECTION 0.1

static double within(double value, double most) {
    return tr_clamp(value, -most, most);
}

static double clock_of(const tr_peer *peer) {
    return (double)peer->reached + peer->owed;
}

/* The extra half keeps frames that run at the tick rate away from the edge between two ticks, where the least
 * jitter would give some frames none and others two. */
void tr_clock_start(tr_peer *peer) {
    peer->owed = 1.5;
}

static double member_speed(tr_peer *peer, double seconds) {
    double offset = 0;
    uint32_t count = 0;
    TR_EACH_PARTNER(partner, peer) {
        if (partner->bound && partner->lead_samples > 0 && !tr_state_of(peer, partner->seat)->interrupted) {
            offset += partner->channel.stats.advantage;
            count++;
        }
    }
    offset = count ? offset / count / peer->world->registry.origin.tick_rate : 0;
    const double correction = CORRECTION_PER_SECOND * offset;
    /* A large offset is a jump, not drift. */
    const double steady = offset == within(offset, STEADY_RANGE_SECONDS) ? correction : 0;
    peer->drift += (STEADY_RATE * steady - STEADY_LEAK * peer->drift) * TR_MIN(seconds, 1);
    return 1 - within(correction + peer->drift, MOST_CORRECTION);
}

/* A spectator keeps a small cushion beyond its delay, and hurries, up to four times, when it has more. */
static double spectator_speed(const tr_peer *peer) {
    const double rate = peer->world->registry.origin.tick_rate;
    const double spare =
        ((double)peer->guest.newest - peer->spectator_delay - clock_of(peer)) / rate - SPECTATOR_CUSHION_MS / 1000.0;
    const bool more_will_come = peer->guest.sponsor && !tr_guest_has_all(peer);
    return 1 + TR_MAX(TR_MIN(spare, 3), more_will_come ? -MOST_CORRECTION : 0);
}

void tr_clock_advance(tr_peer *peer, uint64_t elapsed_ns) {
    const double seconds = (double)elapsed_ns / TR_SECOND_NS;
    if (peer->running) {
        peer->port.stats.speed = peer->member ? member_speed(peer, seconds) : spectator_speed(peer);
        peer->owed += seconds * peer->world->registry.origin.tick_rate * peer->port.stats.speed;
    }
    /* A guest that wants a seat catches up as fast as a frame allows. */
    const bool catches_up = peer->running && !peer->member && peer->seat;
    peer->owed = catches_up ? TR_MAX(peer->window, LEAST_CATCH_UP) : TR_MIN(peer->owed, 2.0 * peer->window);
}

void tr_clock_write(tr_peer *peer, tr_partner *partner, tr_writer *writer, uint64_t base) {
    tr_meter_write(&peer->port, &partner->channel, writer);
    tr_put_near(writer, peer->reached * PARTS_OF_TICK + (uint64_t)(peer->owed * PARTS_OF_TICK), base * PARTS_OF_TICK);
    /* Zero stands for no lead yet, and is a sixteenth of a tick away from a true one. */
    const int64_t lead = (int64_t)(partner->lead * PARTS_OF_TICK + (partner->lead < 0 ? -0.5 : 0.5));
    tr_put_near(writer, partner->lead_samples ? (uint64_t)(lead + (lead == 0)) : 0, 0);
}

tr_timing tr_clock_read(tr_reader *reader, uint64_t base) {
    tr_timing timing = {.reading = tr_get_bytes(reader, TR_READING_SIZE)};
    timing.clock = (double)tr_get_near(reader, base * PARTS_OF_TICK) / PARTS_OF_TICK;
    const uint64_t lead = tr_get_near(reader, 0);
    timing.lead = (lead >> 63 ? -(double)(0 - lead) : (double)lead) / PARTS_OF_TICK;
    return timing;
}

void tr_clock_note(tr_peer *peer, tr_partner *partner, const tr_timing *timing) {
    if (!tr_meter_read(&peer->port, &partner->channel, timing->reading)) {
        return;
    }
    partner->clock = timing->clock;
    partner->clock_ns = peer->port.now_ns;

    if (partner->bound && peer->running && partner->roster.flags & TR_IS_RUNNING) {
        const double most = 4.0 * peer->window;
        partner->lead_samples += partner->lead_samples < SMOOTHING;
        partner->lead += (within(clock_of(peer) - timing->clock, most) - partner->lead) / partner->lead_samples;
        partner->channel.stats.advantage = timing->lead != 0 ? (partner->lead - within(timing->lead, most)) / 2 : 0;
    }
}

void tr_clock_adopt(tr_peer *peer, const tr_partner *partner) {
    const double seconds =
        (double)(peer->port.now_ns - partner->clock_ns) / TR_SECOND_NS + partner->channel.stats.round_trip_ms / 2000;
    const double ahead = partner->clock + seconds * peer->world->registry.origin.tick_rate - (double)peer->reached;
    peer->owed = TR_MAX(TR_MIN(ahead, 2.0 * peer->window), 0);
}
