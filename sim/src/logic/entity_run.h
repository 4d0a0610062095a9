/* One run of an entity system: entity_system.c leads it, reuse.c chooses the calls, and entity_calls.c makes them. */
#ifndef TR_ENTITY_RUN_H
#define TR_ENTITY_RUN_H

#include "memo.h"
#include "sim/src/store/entity.h"

typedef struct tr_anchor {
    const tr_space_info *info;
    const tr_arena *arena;
    uint32_t space, term;
} tr_anchor;

typedef struct tr_run_term {
    tr_arena *arena;
    bool required, excluded, writes, may_await_start;
    tr_output_kind output_kind;
    uint8_t *output;
    tr_delta *buffer; /* for TR_OUTPUT_BUFFER, until it is swapped in */
} tr_run_term;

typedef struct tr_entity_run {
    tr_world *world;
    const tr_system_info *system;
    tr_memo *memo;
    tr_run_term terms[TR_MAX_TERMS];
    uint32_t term_count;
    tr_anchor anchors[TR_MAX_ANCHORS];
    uint32_t anchor_count;
    uint32_t updated_spaces; /* as in tr_run_context */
    /* The rows of the first term to call for, in order. NULL means all rows below `row_count`. */
    const uint32_t *rows;
    uint32_t row_count;
    uint32_t task_count;
} tr_entity_run;

/* Some of a run's calls, on one thread. */
typedef struct tr_task {
    tr_world world;
    tr_call call;
    /* The block of calls that is being made, and the rows of their first term. */
    tr_entity entities[TR_CALL_BLOCK];
    uint32_t rows[TR_CALL_BLOCK];
} tr_task;

/* Finds each term's row for a row of the first term. False if no call is made for that row. */
static TR_INLINE bool tr_match_entity(const tr_entity_run *run, uint32_t row, uint32_t *rows) {
    const tr_arena *lead = run->terms[0].arena;
    const tr_entity_slot entity = tr_entity_at(lead, row);
    if (lead->metas.items[row].flags & TR_AWAITS_START ||
        (entity.type == lead->type && tr_entity_row(lead, entity) != row)) {
        return false;
    }
    rows[0] = row;
    for (uint32_t t = 1; t < run->term_count; t++) {
        const tr_run_term *term = &run->terms[t];
        const uint32_t found = tr_entity_row(term->arena, entity);
        rows[t] = found;
        if (found == TR_NONE ? term->required
                             : term->excluded ||
                                   (term->may_await_start && term->arena->metas.items[found].flags & TR_AWAITS_START)) {
            return false;
        }
    }
    return true;
}

/* Makes the calls, and leaves what they logged in the first `task_count` tasks. The failure of the lowest row becomes
 * the world's. */
tr_status tr_make_calls(tr_entity_run *run);
void tr_tasks_destroy(tr_world *world);

#endif
