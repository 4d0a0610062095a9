/* Telling the profiler and the statistics what runs. */
#ifndef TR_LOGIC_PROFILE_H
#define TR_LOGIC_PROFILE_H

#include "memo.h"

void tr_profile_report(tr_world *world, tr_zone_kind kind, tr_tick tick, bool begins);

static inline void tr_zone_begin(tr_world *world, tr_zone_kind kind, tr_tick tick) {
    if (world->logic->profiler.begin) {
        tr_profile_report(world, kind, tick, true);
    }
}

static inline void tr_zone_end(tr_world *world, tr_zone_kind kind, tr_tick tick) {
    if (world->logic->profiler.end) {
        tr_profile_report(world, kind, tick, false);
    }
}

/* The running entity system has made `calls` calls, for these rows or with NULL for all. */
void tr_profile_calls(tr_world *world, const tr_memo *memo, const uint32_t *rows, uint32_t row_count, uint32_t calls);

#endif
