/* Reading a tick for which foreign state has no save; see sim/src/store/foreign_skip.h. */
#ifndef TR_RECOMPUTE_H
#define TR_RECOMPUTE_H

#include <treering/world.h>

/* Returns a scratch world at `tick`, made by running the ticks since the latest saved one again. The present tick must
 * have a save. The world's nodes, pointers and effects are untouched, so a listener can be the caller. NULL, with the
 * error set, on failure. */
tr_world *tr_recompute(tr_world *world, tr_tick tick);

#endif
