/* Running ticks, for tr_step and for the rollbacks of the layer above. */
#ifndef TR_STEP_H
#define TR_STEP_H

#include "logic.h"

/* Starts the history afresh at `tick`, with the state that the world has now. Inputs become zero, and commands, effects
 * and messages that are not final are dropped. */
void tr_history_reset(tr_world *world, tr_tick tick);

/* Stores one tick's inputs, or with NULL zeros, with their padding zeroed. Returns whether they changed. */
bool tr_store_inputs(const tr_world *world, tr_tick_record *tick_record, const void *inputs);

/* NULL, with the error set, if there is no such seat. */
const void *tr_input_in(tr_world *world, const tr_tick_record *tick_record, tr_seat seat);

/* Call whenever ticks may have become final. */
void tr_release_final(tr_world *world);

/* Produces the next tick from the inputs in its record. `only` has a flag for each system in running order, or is
 * NULL for all that are not disabled. A tick that fails is undone. */
tr_status tr_run_tick(tr_world *world, const bool *only);

/* tr_step, but even a step that succeeds is undone. */
tr_status tr_try_step(tr_world *world, const void *inputs);

/* Runs the `on_join` systems, as edits, for those of the seats up to `founders` that are not present. */
tr_status tr_seat_founders(tr_world *world, uint32_t founders);

#endif
