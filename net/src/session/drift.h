/* Measures how fast another machine's clock runs beside ours, from the times that its packets carry.
 *
 * The difference between the two clocks is averaged over each second, and its slope taken from one second to the next.
 * The median of the latest slopes is not misled by a stall, a jump of a clock, or a change of latency. */
#ifndef TR_DRIFT_H
#define TR_DRIFT_H

#include "channel.h"

enum { TR_DRIFT_SLOPES = 9 };

typedef struct tr_drift {
    double rate; /* by which its clock is faster than ours: 0.01 is 1%; 0 until it is known */

    uint16_t stamp_offset; /* its latest time less ours, in milliseconds that wrap */
    double offset;         /* the same without the wrap, in seconds */
    uint64_t second_ns;    /* when the present second began */
    uint32_t samples;      /* in the present second */
    double sum_offset, sum_time;
    double mean_offset, mean_time; /* of the second before */
    uint32_t seconds;
    double slopes[TR_DRIFT_SLOPES];
} tr_drift;

/* Takes in the reading that the meter has just accepted. */
void tr_drift_add(tr_drift *drift, const tr_meter *meter);

#endif
