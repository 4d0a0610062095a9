/* Estimates a connection's round trip, and from it how long to wait before a segment is sent again. */
#ifndef TR_ROUND_TRIP_H
#define TR_ROUND_TRIP_H

#include <stdint.h>

typedef struct tr_round_trip {
    uint32_t latest_ms;                   /* 0 until measured */
    uint32_t smoothed, variation, jitter; /* in eighths of a millisecond */
} tr_round_trip;

void tr_round_trip_add(tr_round_trip *trip, uint32_t sample_ms);
/* Returns how long after its sending a segment counts as lost, once a later one has been acknowledged. */
uint32_t tr_round_trip_loss_delay(const tr_round_trip *trip);
/* Returns how long to wait for an acknowledgement, after so many timeouts in a row. */
uint32_t tr_round_trip_timeout(const tr_round_trip *trip, uint32_t timeouts);

#endif
