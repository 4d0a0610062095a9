/* While a system or hook runs, rows stay where they are: growth leaves them in the older block, and disposal only
 * marks them. Settling packs the arenas again afterwards. It never allocates. */
#ifndef TR_SETTLE_H
#define TR_SETTLE_H

#include "world.h"

void tr_settle_arenas(tr_world *world);

static inline void tr_unsettle(tr_world *world, tr_arena *arena) {
    if (!arena->unsettled) {
        arena->unsettled = true;
        arena->next_unsettled = world->unsettled;
        world->unsettled = arena;
    }
}

/* Ends the life of every pointer and query. */
static inline void tr_settle(tr_world *world) {
    world->epoch++;
    if (world->unsettled || world->retired.count > 0) {
        tr_settle_arenas(world);
    }
}

#endif
