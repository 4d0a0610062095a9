/* The history window: reading earlier ticks, rewinding to one, and restoring values from one. To correct a
 * misprediction, see rollback.h.
 *
 * The window runs from tr_oldest_tick to tr_now, both included. Call these functions between steps. */
#ifndef TREERING_HISTORY_H
#define TREERING_HISTORY_H

#include <treering/world.h>

TR_BEGIN_C

/* Returns the oldest tick that the history still holds. */
TR_API tr_tick tr_oldest_tick(const tr_world *world);

/* Returns the latest final (confirmed) tick. No rewind or rollback can go back to before it, though earlier ticks in
 * the window can still be read. A tick becomes final through tr_finalize, or by being the oldest in the window. */
TR_API tr_tick tr_final_tick(const tr_world *world);

/* Makes every tick up to `tick` final, which confirms their effects and passes their messages to the router. A tick
 * that is already final is no error. */
TR_API tr_status tr_finalize(tr_world *world, tr_tick tick);

/* Takes the whole world and its clock back to exactly what they were at `tick`, and discards the later ticks. Runs no
 * hooks, and never allocates. A tick before the final tick gives TR_ERR_FINAL. */
TR_API tr_status tr_rewind(tr_world *world, tr_tick tick);

/* Gives the nodes of the listed types the values that they had at `tick`, if they existed then and exist now. The tree,
 * the clock and all other types stay as they are. The restore counts as an ordinary write in the current tick. */
TR_API tr_status tr_restore(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count);

/* Returns what tr_read gave at `tick`, even for a node that has been disposed since. The pointer is valid until the
 * next call that changes anything. */
TR_API const void *tr_read_at(tr_world *world, tr_id node, tr_type type, tr_tick tick);

/* Returns the input of a seat with which `tick` was produced, or NULL on failure. */
TR_API const void *tr_input_at(tr_world *world, tr_seat seat, tr_tick tick);

TR_END_C
#endif
