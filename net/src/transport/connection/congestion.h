/* Congestion control for the reliable stream. It watches the round trip, and gives way as soon as a queue forms on the
 * path, because the match's inputs wait in that same queue. docs/connections.md gives the rules. */
#ifndef TR_CONGESTION_H
#define TR_CONGESTION_H

#include <stdbool.h>
#include <stdint.h>

enum { TR_SEGMENT_SIZE = 1192 /* the most stream bytes in one datagram */, TR_RECENT_SAMPLES = 4 };

typedef struct tr_congestion {
    uint32_t window; /* bytes that may be in flight */
    uint32_t credit; /* bytes that pacing allows now */
    uint64_t paced_ms, reduced_ms;
    bool slow_start;
    bool limited;                          /* data is waiting for the window, or for pacing */
    uint64_t startup_acked, startup_lost;  /* bytes, during slow start */
    uint32_t base_ms;                      /* the round trip without a queue */
    uint32_t recent_ms[TR_RECENT_SAMPLES]; /* the latest round trips, newest first; 0 for none */
    uint32_t smoothed, variation, jitter;  /* of the round trip, in eighths of a millisecond; 0 until measured */
    uint32_t frame;                        /* the time between two chances to send, in the same unit */
} tr_congestion;

/* Starts afresh, as on a new path. Only the estimate of the round trip stays. */
void tr_congestion_restart(tr_congestion *control, uint64_t now_ms);

/* Returns whether a segment may be sent now, and if so counts it against the pacing. */
bool tr_congestion_take(tr_congestion *control, uint64_t now_ms, uint32_t in_flight, uint32_t size);

/* Takes an acknowledgement of `size` new bytes, the newest of which was sent at `sent_ms`. */
void tr_congestion_on_ack(tr_congestion *control, uint64_t now_ms, uint64_t sent_ms, uint32_t size);
void tr_congestion_on_loss(tr_congestion *control, uint32_t size);
/* Call when several probes in a row have had no answer. */
void tr_congestion_on_outage(tr_congestion *control);

/* Returns how long after its sending a segment counts as lost, once a later one has been acknowledged. */
uint32_t tr_congestion_loss_delay(const tr_congestion *control);
/* Returns how long to wait for an acknowledgement, after so many timeouts in a row. */
uint32_t tr_congestion_timeout(const tr_congestion *control, uint32_t timeouts);

#endif
