#include "delivery_meter.h"

#include "sim/src/base/memory.h"

#include <string.h>

static tr_delivery between(tr_delivery_mark earlier, tr_delivery_mark later) {
    return (tr_delivery){later.bytes - earlier.bytes, (uint16_t)(later.receiver_ms - earlier.receiver_ms)};
}

tr_delivery tr_delivery_meter_add(tr_delivery_meter *meter, uint16_t receiver_ms, uint32_t bytes, uint32_t least_ms) {
    const tr_delivery_mark now = {receiver_ms, meter->bytes += bytes};
    const uint32_t since_newest = between(meter->marks[0], now).ms;
    if (meter->count > 0 && since_newest > INT16_MAX) {
        return (tr_delivery){0}; /* a later acknowledgement has overtaken this one */
    }
    tr_delivery span = {0};
    for (uint32_t i = 0; i < meter->count && span.ms < least_ms; i++) {
        span = between(meter->marks[i], now);
    }
    /* The marks are kept apart, so that they reach far enough back however often the receiver acknowledges. */
    if (meter->count == 0 || since_newest > least_ms / 3) {
        memmove(meter->marks + 1, meter->marks, sizeof meter->marks - sizeof *meter->marks);
        meter->marks[0] = now;
        meter->count = TR_MIN(meter->count + 1, TR_DELIVERY_MARKS);
    }
    return span.ms < least_ms ? (tr_delivery){0} : span;
}

tr_delivery tr_delivery_meter_lately(const tr_delivery_meter *meter) {
    return meter->count > 0 ? between(meter->marks[meter->count - 1], meter->marks[0]) : (tr_delivery){0};
}
