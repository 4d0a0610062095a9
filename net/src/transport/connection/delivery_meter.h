/* Measures the rate at which a stream arrives. It goes by the receiver's clock, so the way back does not distort it. */
#ifndef TR_DELIVERY_METER_H
#define TR_DELIVERY_METER_H

#include <stdint.h>

enum { TR_DELIVERY_MARKS = 8 };

typedef struct tr_delivery_mark {
    uint16_t receiver_ms;
    uint32_t bytes; /* the total at that time */
} tr_delivery_mark;

/* All zero when it starts. */
typedef struct tr_delivery_meter {
    uint32_t bytes; /* wraps */
    uint32_t count;
    tr_delivery_mark marks[TR_DELIVERY_MARKS]; /* newest first */
} tr_delivery_meter;

typedef struct tr_delivery {
    uint32_t bytes, ms;
} tr_delivery;

/* Counts bytes that have arrived by that time. Returns what has arrived in the shortest span that ends then and lasts
 * at least `least_ms`, or zeros if the meter has not run for so long. */
tr_delivery tr_delivery_meter_add(tr_delivery_meter *meter, uint16_t receiver_ms, uint32_t bytes, uint32_t least_ms);
/* Returns what has arrived in the longest span that the meter remembers. */
tr_delivery tr_delivery_meter_lately(const tr_delivery_meter *meter);

#endif
