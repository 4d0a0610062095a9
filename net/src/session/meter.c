/* A reading is a count, the time in milliseconds, and the other side's latest time plus how long it was held. */
#include "channel.h"

enum { SMOOTHING = 16, LOSS_SMOOTHING = 64, NO_ECHO = 0, LONGEST_ROUND_TRIP_MS = 30000 };

static uint16_t stamp_of(uint64_t ns) {
    return (uint16_t)(ns / TR_MILLISECOND_NS);
}

/* A plain mean at first, so that the estimate is soon of use. */
static void blend(double *estimate, double sample, uint32_t samples, uint32_t smoothing) {
    *estimate += (sample - *estimate) / TR_MIN(samples, smoothing);
}

void tr_meter_write(const tr_session *session, tr_channel *channel, tr_writer *writer) {
    tr_meter *meter = &channel->meter;
    const uint16_t echo = (uint16_t)(meter->stamp + stamp_of(session->now_ns - meter->stamp_ns));
    tr_put_number(writer, ++meter->sent, 1);
    tr_put_number(writer, stamp_of(session->now_ns), 2);
    tr_put_number(writer, meter->heard ? TR_MAX(echo, 1U) : NO_ECHO, 2);
}

bool tr_meter_read(const tr_session *session, tr_channel *channel, const uint8_t *reading) {
    tr_meter *meter = &channel->meter;
    tr_link_stats *stats = &channel->stats;
    const uint8_t step = (uint8_t)(reading[0] - meter->received);
    const uint16_t stamp = (uint16_t)tr_load_le(reading + 1, 2);
    const uint16_t echo = (uint16_t)tr_load_le(reading + 3, 2);
    /* After a long silence the numbers may have wrapped, and say nothing. */
    const bool recent = meter->heard && session->now_ns - meter->stamp_ns < TR_SECOND_NS;
    if (recent && (step == 0 || step > INT8_MAX)) {
        return false;
    }
    for (uint32_t i = 1; recent && i <= step; i++) {
        meter->gaps += meter->gaps < LOSS_SMOOTHING;
        blend(&stats->loss, i < step, meter->gaps, LOSS_SMOOTHING);
    }
    meter->heard = true;
    meter->received = reading[0];
    meter->stamp = stamp;
    meter->stamp_ns = session->now_ns;
    const uint16_t round_trip = (uint16_t)(stamp_of(session->now_ns) - echo);
    if (echo != NO_ECHO && round_trip < LONGEST_ROUND_TRIP_MS) {
        meter->round_trips += meter->round_trips < SMOOTHING;
        blend(&stats->round_trip_ms, round_trip, meter->round_trips, SMOOTHING);
        const double deviation = round_trip - stats->round_trip_ms;
        blend(&stats->jitter_ms, deviation < 0 ? -deviation : deviation, meter->round_trips, SMOOTHING);
    }
    return true;
}
