/* The window of history, and two of the three ways back. The third is in rollback.h.
 *
 * The window runs from tr_oldest_tick to tr_now. These calls are for use between steps. */
#ifndef TREERING_HISTORY_H
#define TREERING_HISTORY_H

#include <treering/world.h>

TR_BEGIN_C

TR_API tr_tick tr_oldest_tick(const tr_world *world);

/* No rewind or rollback goes back past the final tick, though earlier ticks in the window can still be read. A
 * tick becomes final when you say so, or when it is the oldest in the window. */
TR_API tr_tick tr_final_tick(const tr_world *world);
TR_API tr_status tr_finalize(tr_world *world, tr_tick tick);

/* The whole world and its clock become exactly what they were at `tick`. Runs no hooks, and never allocates. */
TR_API tr_status tr_rewind(tr_world *world, tr_tick tick);

/* Nodes of these types that existed at `tick` and exist now get their values back. The tree, the clock and all
 * other types stay as they are. It is an ordinary write. */
TR_API tr_status tr_restore(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count);

/* tr_read as of `tick`, even for a node that has gone since. Valid until the next call that changes anything. */
TR_API const void *tr_read_at(tr_world *world, tr_id node, tr_type type, tr_tick tick);

/* The input with which `tick` was produced. */
TR_API const void *tr_input_at(tr_world *world, tr_seat seat, tr_tick tick);

TR_END_C
#endif
