/* Congestion control for the reliable stream. The match's inputs would wait in any queue that the stream builds on the
 * path. So the stream is paced below the highest rate that the path has delivered, and looks for a higher one only in
 * probes that are too short to build much of a queue. docs/connections.md gives the rules. */
#ifndef TR_CONGESTION_H
#define TR_CONGESTION_H

#include "delivery_meter.h"
#include "queue_meter.h"

#include <stdbool.h>

enum { TR_SEGMENT_SIZE = 1192 /* the most stream bytes in one datagram */ };

typedef struct tr_ack {
    uint64_t sent_ms;     /* of the newest segment that has arrived */
    uint16_t receiver_ms; /* when this was sent, on the receiver's clock */
    uint32_t size;        /* bytes that no earlier acknowledgement had named */
} tr_ack;

typedef struct tr_rate_probe {
    uint32_t from;     /* the capacity when it began; 0 unless it is being sent, or its outcome is awaited */
    uint32_t left_ms;  /* of its sending */
    uint32_t borrowed; /* bytes that it has sent beyond the pace, for which a pause then makes up */
    uint32_t best;     /* the highest rate delivered since it began */
    uint32_t rest_ms;  /* from `ended_ms` to the next one */
    uint64_t ended_ms;
} tr_rate_probe;

typedef struct tr_congestion {
    uint32_t capacity; /* bytes a second that the path is taken to carry */
    bool measured;     /* the capacity is more than a first guess */
    bool limited;      /* data is waiting for pacing, or for the window */
    int64_t credit;    /* bytes that pacing allows now */
    uint64_t paced_ms, reduced_ms;
    uint64_t idle_ms;       /* when the stream last had nothing to send */
    uint64_t full_ms;       /* when the window was first full after that, or 0 */
    uint32_t frame, span;   /* usual times, in eighths of a millisecond: between two flushes, and of a measured span */
    uint32_t round_trip_ms; /* without a queue of this stream's; 0 until measured */
    uint32_t reductions;    /* in a row, that have not emptied the queue */
    uint32_t acked, lost;   /* bytes, since the share of loss was last looked at */
    tr_delivery_meter delivery;
    tr_queue_meter queue;
    tr_rate_probe probe;
} tr_congestion;

/* Starts afresh, as on a new path. */
void tr_congestion_restart(tr_congestion *control, uint64_t now_ms);

/* Returns the most bytes that a new segment may have now, or 0 if none may be sent. */
uint32_t tr_congestion_allowance(tr_congestion *control, uint64_t now_ms, uint32_t in_flight);
void tr_congestion_on_send(tr_congestion *control, uint32_t size);
/* Call when the stream has nothing to send. */
void tr_congestion_on_idle(tr_congestion *control, uint64_t now_ms);
void tr_congestion_on_ack(tr_congestion *control, uint64_t now_ms, const tr_ack *ack);
void tr_congestion_on_loss(tr_congestion *control, uint32_t size);

#endif
