#include "tracker.h"

void tr_tracker_attach(tr_world *world, tr_tracker *tracker) {
    if (!tracker->attached) {
        *tracker = (tr_tracker){true, world->store.tracker_count, .changed = world->registry.stateful};
        world->store.trackers[world->store.tracker_count++] = tracker;
    }
}

tr_changed_rows *tr_tracked_rows(const tr_tracker *tracker, tr_arena *arena) {
    tr_changed_rows *rows = &arena->changed[tracker->number];
    if (TR_LIKELY(rows->values.words)) {
        return rows;
    }
    if (!tr_changed_rows_resize(rows, arena->allocator, arena->capacity)) {
        tr_untrack_rows(tracker, arena);
        return NULL;
    }
    tr_bitset_add_range(&rows->values, 0, arena->count);
    tr_bitset_add_range(&rows->records, 0, arena->count);
    return rows;
}

void tr_untrack_rows(const tr_tracker *tracker, tr_arena *arena) {
    tr_changed_rows_release(&arena->changed[tracker->number], arena->allocator);
}

void tr_trackers_mark_undone(tr_world *world, const tr_typeset *types) {
    for (uint32_t i = 0; i < world->store.tracker_count; i++) {
        tr_typeset_add_all(&world->store.trackers[i]->undone, types);
    }
}
