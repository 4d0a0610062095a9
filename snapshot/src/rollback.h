/* A client's rollback. */
#ifndef TR_ROLLBACK_H
#define TR_ROLLBACK_H

#include "plan.h"

/* Gives the predicted nodes of those types the state that the server had. */
typedef tr_status tr_put_right_fn(const tr_typeset *types, void *user);

/* Plans from the mistake, puts the plan's types right, and re-runs up to `present`. If it fails, the types may be at
 * different ticks until it is called again for everything. */
tr_status tr_roll_back_predicted(tr_world *world, const tr_mistake *mistake, tr_tick present,
                                 tr_put_right_fn *put_right, void *user);

#endif
