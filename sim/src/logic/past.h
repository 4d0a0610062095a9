/* A past is a ring of rows: the i-th node of tick T is in row i * depth + T % depth. So it grows by appending, and a
 * tick overwrites only its own rows. A row holds its tick, the node, the parent and the value, all in packed form. */
#ifndef TR_PAST_H
#define TR_PAST_H

#include "logic.h"

enum { TR_PAST_TICK_AT = 0, TR_PAST_NODE_AT = 8, TR_PAST_PARENT_AT = 16, TR_PAST_VALUE_AT = 24 };

static inline bool tr_past_keeps(const tr_past_desc *past, const tr_arena *source, uint32_t row) {
    return !(source->metas.items[row].flags & TR_IS_DISPOSED) &&
           (!past->on.number || tr_id_type(source->parents[row]) == past->on.number);
}

static inline uint64_t tr_past_row(const tr_past_desc *past, tr_tick tick, uint32_t index) {
    return (uint64_t)index * past->ticks + tick % past->ticks;
}

#endif
