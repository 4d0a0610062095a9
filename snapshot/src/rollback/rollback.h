/* The one path of every rollback. */
#ifndef TR_ROLLBACK_H
#define TR_ROLLBACK_H

#include "plan.h"

/* How the state at the cause's tick is put right. Either function may be NULL. */
typedef struct tr_correction {
    /* For a cause with replaceable types: gives the nodes of `types` the state that they had then. */
    tr_status (*replace)(const tr_typeset *types, void *user);
    /* Edits the cause's types, once the world is back there. */
    void (*edit)(tr_world *world, void *user);
    void *user;
} tr_correction;

/* Plans from the cause, takes the plan's types back to its tick, and re-runs up to `present`. If a step fails, the
 * world is left at the last good tick; but where state is replaced, the types may be at different ticks until this is
 * called again for everything. */
tr_status tr_roll_back_to(tr_world *world, const tr_rollback_cause *cause, tr_tick present,
                          const tr_correction *correction);

#endif
