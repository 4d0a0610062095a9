/* Sparse saving: choosing the predicted ticks for which a match saves foreign state.
 *
 * The save of a predicted tick is wasted if the next rollback undoes the tick. But skipping it costs a re-run if the
 * tick is confirmed first. So after a rollback, ticks are saved as far past the confirmed one as any recent prediction
 * has held, and no further. Where predictions usually hold, that is every tick. The choice never reaches a result. */
#ifndef TR_SPARSE_SAVING_H
#define TR_SPARSE_SAVING_H

#include <treering/world.h>

enum { TR_SAVING_SAMPLES = 16 };

/* Only the rollbacks that rewind foreign state count. */
typedef struct tr_sparse_saving {
    tr_tick confirmed;                /* at the latest rollback */
    uint64_t held[TR_SAVING_SAMPLES]; /* a ring: how many ticks past that each of the latest predictions was right */
    uint64_t pending;                 /* the same for the rollback in progress */
    uint32_t next;                    /* in the ring */
    uint32_t pause;                   /* every tick is saved for so many more rollbacks */
} tr_sparse_saving;

/* Call whenever the world's history starts afresh. */
void tr_sparse_saving_start(tr_sparse_saving *saving, tr_world *world);

/* Call before a rollback to `right`, after which the ticks up to `confirmed` become final. Returns the tick to roll
 * back to instead, which is earlier if `right` has no save. */
tr_tick tr_sparse_saving_begin(tr_sparse_saving *saving, tr_world *world, tr_tick right, tr_tick confirmed);
/* Call if that rollback has succeeded. */
void tr_sparse_saving_end(tr_sparse_saving *saving, tr_world *world, tr_tick confirmed);

/* Gives every tick up to `confirmed` a save, by a rollback if need be, and fails as that does. */
tr_status tr_sparse_saving_catch_up(tr_world *world, tr_tick confirmed);

/* Call after a step or a rollback has failed. If the undo could not restore foreign state, this rewinds the world to
 * its latest saved tick, and returns true. It never allocates, and keeps the world's error. */
bool tr_sparse_saving_recover(tr_sparse_saving *saving, tr_world *world);

#endif
