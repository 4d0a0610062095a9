/* What a relay and its followers say to each other, as docs/relay-protocol.md says. A *follower* is a player or a
 * spectator. The relay writes a *record* of each tick that it has run, and each follower gets the records after its
 * first state as one stream of bytes. Ticks count from the start of the match. */
#ifndef TR_RELAY_PROTOCOL_H
#define TR_RELAY_PROTOCOL_H

#include "net/src/session/driver.h"
#include "net/src/session/transfer.h"

/* A state that puts a desync right, as the purpose of a transfer. */
enum { TR_FOR_CORRECTING = TR_FOR_JOINING + 1 };

/* Bytes of the stream that a follower may have yet to acknowledge. */
enum { TR_MAX_STREAM_BACKLOG = 1 << 24 };

/* A place between two records. */
typedef struct tr_log_position {
    uint64_t tick;   /* of the record before it */
    uint64_t offset; /* in bytes */
} tr_log_position;

/* The part of a stream that is still needed. */
typedef struct tr_tick_log {
    tr_bytes bytes;
    uint64_t start; /* the offset of the first of them */
} tr_tick_log;

static inline uint64_t tr_tick_log_end(const tr_tick_log *buffer) {
    return buffer->start + buffer->bytes.count;
}

/* Allows the bytes before that offset to be forgotten. */
void tr_tick_log_trim(tr_tick_log *buffer, uint64_t offset);
/* Gives the record at a position, and moves past it. False, and no move, if it is not all there. */
bool tr_tick_log_next(const tr_tick_log *buffer, tr_log_position *position, tr_reader *record);

typedef struct tr_relayed_tick {
    bool has_checksum;
    uint64_t checksum;
    tr_reader changes;  /* each is a seat less one, in a byte, and its packed input */
    tr_reader commands; /* all that the tick ran with, joins and leaves too */
} tr_relayed_tick;

/* Appends the record of the world's present tick, which must be final. A failure is the world's, and adds nothing. */
tr_status tr_relayed_tick_append(const tr_driver *driver, tr_tick_log *buffer);
/* Splits the record of a tick into its parts. False if it is cut short. */
bool tr_relayed_tick_read(const tr_driver *driver, uint64_t tick, tr_reader record, tr_relayed_tick *parts);
/* Whether the parts name only seats and commands that the world has. */
bool tr_relayed_tick_is_valid(const tr_driver *driver, const tr_relayed_tick *parts);

/* What begins a TR_PACKET_TICKS, after its reading. */
typedef struct tr_ticks_header {
    bool running, has_offset;
    uint64_t tick; /* the latest that this follower may have */
    uint64_t newest_input, late_inputs;
    uint64_t offset; /* of the clocks, as in tr_caller */
} tr_ticks_header;

void tr_put_ticks_header(tr_writer *writer, const tr_ticks_header *header);
tr_ticks_header tr_get_ticks_header(tr_reader *reader);

/* What begins a TR_PACKET_PROGRESS, after its reading. The inputs of one seat follow, up to that of `last_input`. */
typedef struct tr_progress {
    bool has_gap;   /* bytes have come that lie past the ones that it lacks */
    bool ready;     /* it has caught up, so its seats may join */
    bool finished;  /* it needs nothing more */
    bool lossy;     /* it has lately missed a packet of ticks */
    uint32_t index; /* of the seat, among the follower's own */
    uint64_t stamp; /* its steady clock */
    uint64_t received;
    uint64_t last_input;
    uint32_t input_count;
} tr_progress;

void tr_put_progress(tr_writer *writer, const tr_progress *progress);
tr_progress tr_get_progress(tr_reader *reader);

#endif
