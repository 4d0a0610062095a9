/* The known inputs and commands of every seat, in packed form. Ticks here count from the start of the match. */
#ifndef TR_INPUT_LOG_H
#define TR_INPUT_LOG_H

#include "sim/src/layout.h"

/* A seat's inputs are known without gaps up to known[seat - 1]. Tick 0 is known, and zero. */
typedef struct tr_input_log {
    uint8_t *bytes;
    tr_bytes *commands; /* beside each input */
    uint32_t seats, size;
    uint32_t capacity; /* a ring of this many ticks */
    uint64_t known[TR_MAX_PEERS];
} tr_input_log;

static inline size_t tr_input_log_index(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return (size_t)(tick % log->capacity) * log->seats + seat - 1;
}

static inline uint8_t *tr_input_log_at(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return log->bytes + tr_input_log_index(log, seat, tick) * log->size;
}

static inline tr_bytes *tr_input_log_commands(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return &log->commands[tr_input_log_index(log, seat, tick)];
}

/* Where the commands of the seat's next tick go, emptied. Call it before each append. */
static inline tr_bytes *tr_input_log_next_commands(const tr_input_log *log, tr_seat seat) {
    tr_bytes *commands = tr_input_log_commands(log, seat, log->known[seat - 1] + 1);
    commands->count = 0;
    return commands;
}

static inline void tr_input_log_append(tr_input_log *log, tr_seat seat, const uint8_t *packed) {
    uint8_t *to = tr_input_log_at(log, seat, ++log->known[seat - 1]);
    for (uint32_t i = 0; i < log->size; i++) {
        to[i] = packed[i];
    }
}

/* The last tick for which every seat's input is known. */
static inline uint64_t tr_input_log_complete(const tr_input_log *log) {
    uint64_t complete = UINT64_MAX;
    for (uint32_t i = 0; i < log->seats; i++) {
        complete = TR_MIN(complete, log->known[i]);
    }
    return complete;
}

/* The input if it is known, else the prediction: the last one that is. */
static inline const uint8_t *tr_input_log_best(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return tr_input_log_at(log, seat, TR_MIN(tick, log->known[seat - 1]));
}

#endif
