/* A tracker tells its reader which types and rows have changed since the reader last cleared them. A reader's work is
 * then in proportion to what was written. A change shows once its delta has been closed or published. */
#ifndef TR_TRACKER_H
#define TR_TRACKER_H

#include "world.h"

/* It starts as zero, and its owner keeps it until the world is destroyed. */
typedef struct tr_tracker {
    bool attached;
    uint32_t number;
    tr_typeset changed;
    tr_typeset undone; /* the types that have gone back in time */
} tr_tracker;

/* Starts tracking, with every type as changed. It is harmless to call it again. */
void tr_tracker_attach(tr_world *world, tr_tracker *tracker);

/* The changed rows of an arena, which at first are all. A change of the row count alone marks nothing. NULL if memory
 * runs out. */
tr_changed_rows *tr_tracked_rows(const tr_tracker *tracker, tr_arena *arena);
/* Stops tracking an arena's rows, and frees their sets. */
void tr_untrack_rows(const tr_tracker *tracker, tr_arena *arena);

void tr_trackers_mark_undone(tr_world *world, const tr_typeset *types);

static inline void tr_trackers_mark_changed(tr_world *world, uint32_t type) {
    for (uint32_t i = 0; i < world->store.tracker_count; i++) {
        tr_typeset_add(&world->store.trackers[i]->changed, type);
    }
}

#endif
