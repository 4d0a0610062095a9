/* While a system or hook runs, rows stay where they are: growth leaves them in the older block, and disposal only
 * marks them. Compaction packs the arenas again afterwards. It never allocates. */
#ifndef TR_COMPACT_H
#define TR_COMPACT_H

#include "world.h"

void tr_compact_arenas(tr_world *world);

static inline void tr_request_compaction(tr_world *world, tr_arena *arena) {
    if (!arena->uncompacted) {
        arena->uncompacted = true;
        arena->next_uncompacted = world->store.uncompacted;
        world->store.uncompacted = arena;
    }
}

/* Compacts the arenas, which invalidates every pointer and query. */
static inline void tr_compact(tr_world *world) {
    world->store.epoch++;
    world->store.may_be_writing = false;
    if (world->store.uncompacted || world->store.retired.count > 0) {
        tr_compact_arenas(world);
    }
}

#endif
