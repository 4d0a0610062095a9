/* The reliable channel: a stream of bytes in each direction, in which each message follows its 2-byte size. */
#ifndef TR_STREAM_H
#define TR_STREAM_H

#include "congestion.h"
#include "round_trip.h"

#include "sim/src/base/cursor.h"

#include <treering/limits.h>

enum {
    TR_STREAM_PREFIX = 2,
    TR_MAX_RANGES = 64,
    TR_MAX_ACK_SIZE = 2 + 2 + TR_MAX_VARINT + 1 + TR_MAX_RANGES * 6,
    TR_IDLE_BUFFER = 4096 /* a buffer that has grown past this is freed once it is empty */
};

typedef enum tr_segment_state { TR_SEGMENT_IN_FLIGHT, TR_SEGMENT_LOST, TR_SEGMENT_ACKED } tr_segment_state;

/* A part of the stream that has been sent in one datagram. */
typedef struct tr_segment {
    uint64_t offset, sent_ms;
    uint32_t size;
    tr_segment_state state;
} tr_segment;

typedef struct tr_stream_sender {
    tr_bytes buffer;                /* the stream from `base` on */
    uint64_t base, acked, sent;     /* offsets: all before `acked` has arrived, and all before `sent` has left */
    TR_LIST(tr_segment) segments;   /* from `acked` to `sent` */
    uint32_t in_flight, lost_count; /* bytes, and segments that wait to be sent again */
    uint64_t highest_acked;         /* the end of the furthest segment that has arrived */
    uint64_t echoed_ms;             /* when the newest segment that has arrived was sent */
    uint64_t timer_ms;              /* the latest sending or acknowledgement */
    uint64_t progress_ms;           /* when `acked` last advanced, or had nothing to wait for */
    uint32_t timeouts;              /* in a row */
    bool probe_due;                 /* one segment may leave, whatever the window */
    bool ending;                    /* no message follows, and no input on this connection either */
    tr_round_trip trip;
    tr_congestion congestion;
} tr_stream_sender;

static inline uint64_t tr_stream_end(const tr_stream_sender *sender) {
    return sender->base + sender->buffer.count;
}

/* Returns how many bytes have not been acknowledged. */
static inline uint32_t tr_stream_backlog(const tr_stream_sender *sender) {
    return (uint32_t)(tr_stream_end(sender) - sender->acked);
}

/* Returns whether at most one segment waits to be sent. */
static inline bool tr_stream_is_short(const tr_stream_sender *sender) {
    return tr_stream_end(sender) - sender->sent + (uint64_t)sender->lost_count * TR_SEGMENT_SIZE <= TR_SEGMENT_SIZE;
}

static inline const uint8_t *tr_segment_bytes(const tr_stream_sender *sender, const tr_segment *segment) {
    return sender->buffer.items + (segment->offset - sender->base);
}

/* Queues a message. Returns false, and queues nothing, if memory runs out. */
bool tr_stream_write_message(tr_stream_sender *sender, const tr_allocator *allocator, const void *data, size_t size);
/* Returns the next segment that may leave now, and counts it as sent. NULL if there is none. */
const tr_segment *tr_stream_next_segment(tr_stream_sender *sender, const tr_allocator *allocator, uint64_t now_ms);
/* Reads the body of an acknowledgement. One that names bytes that were never sent fails the reader. */
void tr_stream_read_ack(tr_stream_sender *sender, const tr_allocator *allocator, uint64_t now_ms, tr_reader *reader);
/* Finds the segments that are overdue. Call it after reading all the datagrams that have arrived. */
void tr_stream_detect_loss(tr_stream_sender *sender, uint64_t now_ms);
/* Sends again whatever is in flight, at the pace of a new connection. */
void tr_stream_change_path(tr_stream_sender *sender, uint64_t now_ms);
void tr_stream_sender_release(tr_stream_sender *sender, const tr_allocator *allocator);

typedef struct tr_stream_range {
    uint64_t begin, end;
} tr_stream_range;

typedef struct tr_stream_receiver {
    tr_bytes buffer;                       /* the stream from `base` on, with gaps */
    uint64_t base, delivered, complete;    /* offsets: there is no gap before `complete` */
    tr_stream_range ranges[TR_MAX_RANGES]; /* what has arrived beyond `complete`, in order */
    uint32_t range_count;
    uint16_t echo; /* the time stamp of the newest segment */
    bool ack_due;
} tr_stream_receiver;

typedef enum tr_stream_result { TR_STREAM_WAITING, TR_STREAM_MESSAGE, TR_STREAM_INVALID } tr_stream_result;

/* Stores a segment. One that finds no room is dropped, and so is sent again. Returns false if it lies further ahead
 * than a sender's backlog allows. */
bool tr_stream_store(tr_stream_receiver *receiver, const tr_allocator *allocator, uint16_t stamp, uint64_t offset,
                     tr_reader bytes);
/* Takes the next whole message, of up to `most` bytes. It stays valid until the next call with this receiver. */
tr_stream_result tr_stream_read_message(tr_stream_receiver *receiver, const tr_allocator *allocator, size_t most,
                                        tr_reader *message);
/* Writes the body of an acknowledgement, in at most TR_MAX_ACK_SIZE bytes. */
void tr_stream_write_ack(tr_stream_receiver *receiver, uint64_t now_ms, tr_writer *writer);

#endif
