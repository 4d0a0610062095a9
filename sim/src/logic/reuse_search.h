/* The search for the calls that a re-run must make again. reuse.c leads it, and reuse_nearby.c follows the spatial
 * queries. */
#ifndef TR_REUSE_SEARCH_H
#define TR_REUSE_SEARCH_H

#include "reuse.h"

typedef struct tr_reuse_search {
    tr_entity_run *run;
    tr_world *world;
    tr_reuse_scratch *scratch;
    const tr_arena *lead;
    uint32_t marked, most; /* calls; past `most`, all are made */
} tr_reuse_search;

static inline bool tr_reuse_is_over(const tr_reuse_search *s) {
    return s->marked > s->most;
}

static inline void tr_reuse_give_up(tr_reuse_search *s) {
    s->marked = s->most + 1;
}

static TR_INLINE void tr_mark_call(tr_reuse_search *s, uint32_t row, tr_rerun_cause cause) {
    if (row < s->lead->count && !tr_bitset_has(&s->scratch->marked, row)) {
        tr_bitset_add(&s->scratch->marked, row);
        s->scratch->causes.items[row] = (uint8_t)cause;
        s->marked++;
    }
}

/* The rows that an entity has in an arena, or TR_NONE: its component's, and its own if it is a child of that type. The
 * entity may be one of the old run, whose slot is now free. */
static TR_INLINE void tr_find_entity_rows(const tr_arena *arena, tr_entity_slot entity, uint32_t rows[2]) {
    rows[0] = tr_link_get(tr_arena_link(arena, entity.type, TR_COMPONENT), entity.slot);
    rows[1] = TR_NONE;
    if (entity.type == arena->type) {
        const uint32_t own = arena->slot_rows.items[entity.slot];
        const tr_meta *meta = own < arena->count ? &arena->metas.items[own] : NULL;
        rows[1] = meta && meta->slot == entity.slot && !(meta->flags & TR_IS_COMPONENT) ? own : TR_NONE;
    }
}

static TR_INLINE void tr_mark_entity(tr_reuse_search *s, tr_entity_slot entity, tr_rerun_cause cause) {
    uint32_t rows[2];
    tr_find_entity_rows(s->lead, entity, rows);
    tr_mark_call(s, rows[0], cause);
    tr_mark_call(s, rows[1], cause);
}

/* Marks the calls whose queries of this index may find something else. */
void tr_mark_nearby(tr_reuse_search *s, uint32_t space);

#endif
