/* Measures the queue on the way to the receiver, as the rise of the one-way delay above its lowest. The difference
 * between the two sides' clocks cancels out. */
#ifndef TR_QUEUE_METER_H
#define TR_QUEUE_METER_H

#include <stdbool.h>
#include <stdint.h>

enum { TR_RECENT_DELAYS = 4 };

/* All zero when it starts. */
typedef struct tr_queue_meter {
    bool started;
    uint64_t sent_ms;                  /* of the latest sample */
    uint16_t lowest;                   /* a delay is the receiver's time less the sender's, and wraps */
    uint16_t recent[TR_RECENT_DELAYS]; /* newest first */
    uint32_t count;                    /* of those that count; the user may clear it */
    uint32_t jitter;                   /* the usual step from one delay to the next, in eighths of a millisecond */
} tr_queue_meter;

/* Takes one sample for each time of sending, since the later segments of a flush also wait for the earlier ones.
 * `most_ms` is how far the round trip has risen. Any rise beyond that is the drift of the clocks, and no queue. */
void tr_queue_meter_add(tr_queue_meter *meter, uint64_t sent_ms, uint16_t receiver_ms, uint32_t most_ms);
/* Returns the wait that all the recent samples have had, which a single late packet does not raise. */
uint32_t tr_queue_meter_wait_ms(const tr_queue_meter *meter);
/* Counts that wait as part of the path from now on. */
void tr_queue_meter_rebase(tr_queue_meter *meter);

#endif
