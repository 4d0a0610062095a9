#include "drift.h"

enum { FEWEST_SLOPES = 3 };

/* Jitter alone can look like this much drift, and the correction of offsets makes up for as much. */
#define LEAST_RATE 0.003

/* Of an even number, it takes the middle one that is nearer to zero. */
static double median(const double *values, uint32_t count) {
    double sorted[TR_DRIFT_SLOPES] = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = i;
        for (; at > 0 && sorted[at - 1] > values[i]; at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = values[i];
    }
    return tr_clamp(0, sorted[(count - 1) / 2], sorted[count / 2]);
}

static void end_second(tr_drift *drift) {
    const double offset = drift->sum_offset / drift->samples;
    const double time = drift->sum_time / drift->samples;
    if (drift->seconds > 0) {
        drift->slopes[(drift->seconds - 1) % TR_DRIFT_SLOPES] =
            (offset - drift->mean_offset) / (time - drift->mean_time);
    }
    if (drift->seconds >= FEWEST_SLOPES) {
        const double rate = median(drift->slopes, TR_MIN(drift->seconds, (uint32_t)TR_DRIFT_SLOPES));
        drift->rate = rate > LEAST_RATE || rate < -LEAST_RATE ? rate : 0;
    }
    drift->seconds++;
    drift->mean_offset = offset;
    drift->mean_time = time;
    drift->sum_offset = drift->sum_time = 0;
    drift->samples = 0;
}

void tr_drift_add(tr_drift *drift, const tr_meter *meter) {
    const uint16_t stamp_offset = (uint16_t)(meter->stamp - meter->stamp_ns / TR_MILLISECOND_NS);
    const int32_t change = (uint16_t)(stamp_offset - drift->stamp_offset + 0x8000) - 0x8000;
    if (drift->samples > 0 && meter->stamp_ns - drift->second_ns >= TR_SECOND_NS) {
        end_second(drift);
    }
    drift->second_ns = drift->samples > 0 ? drift->second_ns : meter->stamp_ns;
    drift->stamp_offset = stamp_offset;
    drift->offset += change / 1000.0;
    drift->sum_offset += drift->offset;
    drift->sum_time += (double)meter->stamp_ns / TR_SECOND_NS;
    drift->samples++;
}
