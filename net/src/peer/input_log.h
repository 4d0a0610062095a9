/* The known inputs of every seat, in packed form, and their encoding. Ticks count from the start of the match. */
#ifndef TR_INPUT_LOG_H
#define TR_INPUT_LOG_H

#include "sim/src/base/cursor.h"

#include <treering/limits.h>

/* Bytes of one seat's commands in one tick. With the largest input, they still fit in a packet. */
enum { TR_MAX_RUN_COMMANDS = 512 };

/* What a tick of a seat's stream says about seats. Every peer writes a join or a leave into the stream itself. An
 * admission comes from a guest's sponsor, and so is agreed just as an input is. */
typedef enum tr_note_kind { TR_NOTE_NONE, TR_NOTE_JOIN, TR_NOTE_LEAVE, TR_NOTE_ADMIT } tr_note_kind;

typedef struct tr_note {
    uint8_t kind, seat, count; /* the last two for an admission */
} tr_note;

typedef struct tr_extras {
    tr_bytes commands;
    tr_note note;
} tr_extras;

/* A seat's inputs are known without gaps up to known[seat - 1]. Tick 0 is known, and zero. */
typedef struct tr_input_log {
    uint8_t *bytes;
    tr_extras *extras; /* beside each input */
    uint32_t seats, size;
    uint32_t capacity; /* a ring of this many ticks */
    uint64_t known[TR_MAX_PEERS];
} tr_input_log;

/* Ticks with the same input. Only the first can have commands or a note. */
typedef struct tr_run {
    uint64_t length;
    const uint8_t *input; /* NULL for zero */
    tr_reader commands;
    tr_note note;
} tr_run;

/* Release it even if this fails. */
bool tr_input_log_init(tr_input_log *log, const tr_allocator *allocator, uint32_t seats, uint32_t size,
                       uint32_t capacity);
void tr_input_log_release(tr_input_log *log, const tr_allocator *allocator);
/* Forgets everything: every seat is known up to `tick`, where its input is in `packed`. */
void tr_input_log_restart(tr_input_log *log, uint64_t tick, const uint8_t *packed);

/* Makes room in the seat's next tick for as much of so many bytes of commands as one tick carries. */
bool tr_input_log_reserve(tr_input_log *log, const tr_allocator *allocator, tr_seat seat, uint32_t size);
/* Adds the first tick of a run. False if memory runs out, which it cannot if its commands have room. */
bool tr_input_log_append(tr_input_log *log, const tr_allocator *allocator, tr_seat seat, const tr_run *run);

/* Writes as many of the seat's ticks from `first` to `last` as fit, and returns the tick after them. */
uint64_t tr_runs_write(tr_writer *writer, const tr_input_log *log, tr_seat seat, uint64_t first, uint64_t last);
/* The most that one tick can add to that. */
size_t tr_runs_bound(const tr_input_log *log, tr_seat seat, uint64_t tick);
/* False at the end, or if the reader fails. */
bool tr_run_read(tr_reader *reader, uint32_t input_size, tr_run *run);

static inline size_t tr_input_log_index(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return (size_t)(tick % log->capacity) * log->seats + seat - 1;
}

static inline uint8_t *tr_input_log_at(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return log->bytes + tr_input_log_index(log, seat, tick) * log->size;
}

static inline tr_extras *tr_input_log_extras(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return &log->extras[tr_input_log_index(log, seat, tick)];
}

static inline bool tr_input_log_holds(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return log->known[seat - 1] < tick + log->capacity;
}

#endif
