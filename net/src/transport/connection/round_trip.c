#include "round_trip.h"

#include "sim/src/base/memory.h"

enum {
    LEAST_SLACK_MS = 40, /* each side reads its socket once a frame, so even an idle path varies by two frames */
    UNMEASURED_MS = 250,
    MAX_BACKOFF_MS = 500
};

static uint32_t smoothed_ms(const tr_round_trip *trip) {
    return trip->latest_ms ? trip->smoothed / 8 : UNMEASURED_MS;
}

static uint32_t distance(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

void tr_round_trip_add(tr_round_trip *trip, uint32_t sample_ms) {
    if (trip->latest_ms) {
        trip->variation = (3 * trip->variation + distance(trip->smoothed, 8 * sample_ms)) / 4;
        trip->smoothed = (7 * trip->smoothed + 8 * sample_ms) / 8;
        /* A queue changes the round trip gradually, so the step from one sample to the next is mostly noise. */
        trip->jitter = (15 * trip->jitter + 8 * distance(trip->latest_ms, sample_ms)) / 16;
    } else {
        /* A match sends few reliable messages, so a cautious first guess would slow its repeats for a long time. */
        trip->variation = sample_ms;
        trip->smoothed = 8 * sample_ms;
    }
    trip->latest_ms = sample_ms;
}

uint32_t tr_round_trip_loss_delay(const tr_round_trip *trip) {
    const uint32_t longest = TR_MAX(smoothed_ms(trip), trip->latest_ms);
    return longest + TR_MAX(longest / 8, trip->jitter / 2);
}

/* The backoff is bounded, so that the stream resumes soon after an outage. */
uint32_t tr_round_trip_timeout(const tr_round_trip *trip, uint32_t timeouts) {
    const uint32_t first = smoothed_ms(trip) + TR_MAX(trip->variation / 2, LEAST_SLACK_MS);
    return TR_MIN(first << TR_MIN(timeouts, 4), TR_MAX(first, MAX_BACKOFF_MS));
}
