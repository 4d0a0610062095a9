#include "gather.h"

#include "query_cache.h"

enum {
    MAX_SIZE = 64,    /* larger values cost more to copy than a span does to start */
    MAX_JOINED = 256, /* rows, so that a copy is still in the cache when it is read */
    SHORT_RUN = 8,    /* rows, on average */
    FEWEST_RUNS = 32,
    LEAST_GAIN = 4
};

uint32_t tr_gather_candidates(const tr_world *world, const tr_term *terms, uint32_t term_count) {
    uint32_t candidates = 0;
    /* The determinism check must see a write through a pointer that was given for reading. */
    for (uint32_t t = 1; t < term_count && world->run.system && !world->run.observer; t++) {
        const uint32_t type = terms[t].type.number;
        const bool small = world->store.arenas[type]->size <= MAX_SIZE;
        candidates |= (uint32_t)(small && !(tr_system_access(world)[type] & TR_MAY_WRITE)) << t;
    }
    return candidates;
}

/* A bit for each term that keeps the run `after` from continuing `before`. All bits if no copy can help. */
static uint32_t breaks(const tr_selection *selection, const uint32_t *before, const uint32_t *after) {
    uint32_t broken = 0;
    for (uint32_t t = 0; t < selection->stride - 1; t++) {
        if ((before[1 + t] == TR_NONE) != (after[1 + t] == TR_NONE)) {
            return UINT32_MAX;
        }
        broken |= (uint32_t)(before[1 + t] != TR_NONE && after[1 + t] != before[1 + t] + before[0]) << t;
    }
    return broken;
}

/* The terms to copy, or 0. */
static uint32_t choose_terms(const tr_selection *selection) {
    const uint32_t stride = selection->stride;
    const uint32_t runs = selection->runs.count / stride;
    if (runs < FEWEST_RUNS || runs < selection->matched[0] / SHORT_RUN) {
        return 0;
    }
    for (uint32_t t = 0; t < selection->term_count; t++) {
        if (selection->arenas[t]->split > 0) {
            return 0;
        }
    }
    uint32_t chosen = 0;
    uint32_t remaining = runs;
    for (uint32_t at = stride; at < selection->runs.count; at += stride) {
        const uint32_t broken = breaks(selection, &selection->runs.items[at - stride], &selection->runs.items[at]);
        if (!(broken & ~selection->candidates)) {
            chosen |= broken;
            remaining--;
        }
    }
    return remaining <= runs / LEAST_GAIN ? chosen : 0;
}

/* Notes where a run's values of the chosen terms come from, and makes it name their places instead. */
static void redirect(tr_selection *selection, uint32_t chosen, uint32_t *run) {
    for (uint32_t t = 1; t < selection->term_count; t++) {
        tr_gather *gather = &selection->gathers[t];
        const uint32_t first = run[1 + t];
        if (chosen >> t & 1 && first != TR_NONE) {
            run[1 + t] = TR_GATHERED | gather->rows.count;
            for (uint32_t i = 0; i < run[0]; i++) {
                gather->rows.items[gather->rows.count++] = first + i;
            }
        }
    }
}

bool tr_gather_plan(tr_selection *selection) {
    const uint32_t chosen = selection->candidates ? choose_terms(selection) : 0;
    if (!chosen) {
        return true;
    }
    for (uint32_t t = 1; t < selection->term_count; t++) {
        const tr_arena *arena = selection->arenas[t];
        tr_gather *gather = &selection->gathers[t];
        gather->rows.count = 0;
        if (chosen >> t & 1 &&
            !(TR_RESERVE(arena->allocator, gather->rows, selection->matched[t]) &&
              tr_values_reserve(&gather->copy, arena->allocator, gather->rows.capacity, arena->size, 0))) {
            return false;
        }
    }
    const uint32_t stride = selection->stride;
    uint32_t *joined = selection->runs.items;
    redirect(selection, chosen, joined);
    for (uint32_t at = stride; at < selection->runs.count; at += stride) {
        uint32_t *run = &selection->runs.items[at];
        redirect(selection, chosen, run);
        if (joined[0] + run[0] <= MAX_JOINED && !breaks(selection, joined, run)) {
            joined[0] += run[0];
        } else {
            joined += stride;
            memmove(joined, run, stride * sizeof *run);
        }
    }
    selection->runs.count = (uint32_t)(joined - selection->runs.items) + stride;
    selection->gathered = true;
    return true;
}

uint8_t *tr_gather_values(const tr_gather *gather, const tr_arena *arena, uint32_t first, uint32_t count) {
    const uint32_t size = arena->size;
    const uint32_t *rows = gather->rows.items + first;
    const uint8_t *values = tr_arena_value(arena, 0);
    uint8_t *copy = gather->copy.bytes + (size_t)first * size;
    for (uint32_t i = 0; i < count; i++) {
        tr_copy(copy + (size_t)i * size, values + (size_t)rows[i] * size, size);
    }
    return copy;
}

void tr_gather_release(tr_gather *gather, const tr_allocator *allocator) {
    tr_free(allocator, gather->rows.items);
    tr_free(allocator, gather->copy.block);
}
