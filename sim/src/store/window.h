/* The clock, and what a world keeps of each tick in its window of history. */
#ifndef TR_WINDOW_H
#define TR_WINDOW_H

#include "delta.h"
#include "run_context.h"
#include "sim/src/base/seatset.h"

typedef struct tr_tick_record {
    tr_delta *deltas; /* newest first, so those that are not sealed lead */
    uint8_t *inputs;
    tr_bytes commands;  /* in the form of logic/commands.h */
    tr_seatset present; /* the seats that have joined and not left, by the end of the tick */
    tr_sequence edits;
} tr_tick_record;

/* Who may move the clock. From TR_BY_DRIVER on, the caller cannot edit simulated state either. */
typedef enum tr_controller { TR_BY_CALLER, TR_BY_SETUP, TR_BY_DRIVER, TR_BY_PLAYBACK, TR_BY_CALLBACK } tr_controller;

typedef struct tr_history {
    tr_tick now, oldest, final;
    tr_tick furthest;        /* the latest tick that the clock has ever been at */
    tr_tick_record *current; /* that of `now` */
    tr_tick_record *records; /* a ring, by tick */
    uint32_t record_count;
    uint32_t length; /* how many ticks back the world can go */
    uint32_t splits; /* how often a step may split a type's deltas */
    tr_values input_bytes;
    tr_controller controller;
    bool edits_locked;
} tr_history;

#endif
