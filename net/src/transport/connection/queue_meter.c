#include "queue_meter.h"

#include "sim/src/base/memory.h"

#include <string.h>

enum { MAX_STEP_MS = 100 /* a longer one is a pause of the receiver, and no jitter */ };

static uint32_t excess(uint16_t delay, uint16_t over) {
    const uint16_t difference = (uint16_t)(delay - over);
    return difference > INT16_MAX ? 0 : difference;
}

void tr_queue_meter_add(tr_queue_meter *meter, uint64_t sent_ms, uint16_t receiver_ms, uint32_t most_ms) {
    const uint16_t delay = (uint16_t)(receiver_ms - sent_ms);
    if (!meter->started) {
        meter->lowest = meter->recent[0] = delay;
    } else if (sent_ms <= meter->sent_ms) {
        return;
    }
    /* A queue changes the delay gradually, so the step from one sample to the next is mostly noise. */
    const uint32_t step = excess(delay, meter->recent[0]) + excess(meter->recent[0], delay);
    meter->jitter = (15 * meter->jitter + 8 * TR_MIN(step, MAX_STEP_MS)) / 16;
    meter->lowest = excess(meter->lowest, delay) ? delay : meter->lowest;
    meter->lowest = excess(delay, meter->lowest) > most_ms ? (uint16_t)(delay - most_ms) : meter->lowest;
    memmove(meter->recent + 1, meter->recent, sizeof meter->recent - sizeof *meter->recent);
    meter->recent[0] = delay;
    meter->count = TR_MIN(meter->count + 1, TR_RECENT_DELAYS);
    meter->sent_ms = sent_ms;
    meter->started = true;
}

uint32_t tr_queue_meter_wait_ms(const tr_queue_meter *meter) {
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < TR_RECENT_DELAYS; i++) {
        least = TR_MIN(least, excess(meter->recent[i], meter->lowest));
    }
    return least;
}

void tr_queue_meter_rebase(tr_queue_meter *meter) {
    meter->lowest = (uint16_t)(meter->lowest + tr_queue_meter_wait_ms(meter));
}
