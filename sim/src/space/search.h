/* What all spatial queries share: the checks before one, and keeping its hits in order in the caller's buffer. */
#ifndef TR_SEARCH_H
#define TR_SEARCH_H

#include "sim/src/store/guard.h"
#include "state.h"

typedef struct tr_search {
    const tr_space_index *index;
    const tr_arena *arena;
    const tr_bitset *stale; /* the rows to skip in the grid that is being scanned, or NULL */
    tr_hit *hits;
    uint32_t count, capacity;
    uint32_t layers;
    bool is_heap; /* `hits` is a heap with the last hit on top; otherwise it is in order */
} tr_search;

/* Inserting in order is fastest for a few hits, but quadratic for many. */
enum { TR_MAX_SORTED_HITS = 24 };

/* The index, if the running code may query it. Otherwise NULL, and world->run.error says why. Between steps, this
 * refreshes the index. */
const tr_space_index *tr_search_open(tr_world *world, tr_space space, uint32_t dimensions);
/* Refuses a query whose arguments have this fault. Returns 0. */
TR_COLD uint32_t tr_search_refuse(tr_world *world, const tr_space_index *index, const char *fault);
void tr_search_add_to_heap(tr_search *search, const tr_member *member, tr_fix distance);
void tr_search_sort_heap(tr_search *search);

/* Starts a search whose result depends only on the members that touch `area`. */
static TR_INLINE tr_search tr_search_begin(tr_world *world, tr_space space, const tr_space_index *index,
                                           const tr_bounds *area, uint32_t layers, tr_hit *hits, uint32_t capacity) {
    if (world->run.call) {
        tr_call_note_area(world->run.call, space.number, area);
    }
    return (tr_search){index, world->store.arenas[index->format.info.type], NULL, hits, 0, capacity, layers, false};
}

/* Searches one grid. Returns false to stop. */
typedef bool tr_grid_fn(void *query, const tr_grid *grid);

/* Calls `search_grid` for each grid of the index's base and overlay. False if it was stopped. */
static TR_INLINE bool tr_search_grids(tr_search *search, tr_grid_fn *search_grid, void *query) {
    const tr_space_version *version = search->index->current;
    for (search->stale = NULL; version; version = version->base) {
        for (const tr_grid *grid = version->grids, *end = grid + version->grid_count; grid != end; grid++) {
            if (!search_grid(query, grid)) {
                return false;
            }
        }
        search->stale = &search->index->stale;
    }
    return true;
}

static TR_INLINE bool tr_search_is_stale(const tr_search *search, const tr_member *member) {
    return search->stale && tr_bitset_has(search->stale, member->row);
}

static TR_INLINE bool tr_search_wants(const tr_search *search, const tr_member *member) {
    return member->layers & search->layers && !tr_search_is_stale(search, member);
}

/* The distance past which a member can no longer be among the hits. The capacity must not be 0. */
static TR_INLINE tr_fix tr_search_horizon(const tr_search *search) {
    return search->count < search->capacity ? TR_FIX_MAX
                                            : search->hits[search->is_heap ? 0 : search->count - 1].distance;
}

static TR_INLINE bool tr_hit_is_after(const tr_hit *hit, tr_fix distance, tr_id node) {
    return hit->distance != distance ? hit->distance > distance : hit->node.bits > node.bits;
}

static TR_INLINE void tr_hit_fill(tr_hit *hit, const tr_arena *arena, uint32_t dimensions, const tr_member *member,
                                  tr_fix distance) {
    hit->node = member->node;
    hit->parent = member->parent;
    hit->at3 = (tr_vec3){member->words[0], member->words[1], dimensions == 3 ? member->words[2] : 0};
    hit->distance = distance;
    hit->value = tr_arena_value(arena, member->row);
}

static TR_INLINE void tr_search_add(tr_search *search, uint32_t dimensions, const tr_member *member, tr_fix distance) {
    if (!TR_LIKELY(search->count < TR_MAX_SORTED_HITS)) {
        tr_search_add_to_heap(search, member, distance);
        return;
    }
    const tr_id node = member->node;
    tr_hit *const hits = search->hits;
    tr_hit *place = hits + search->count;
    if (TR_LIKELY(search->count < search->capacity)) {
        search->count++;
    } else if (place == hits || !tr_hit_is_after(--place, distance, node)) {
        return;
    }
    for (; place != hits && tr_hit_is_after(place - 1, distance, node); place--) {
        *place = place[-1];
    }
    tr_hit_fill(place, search->arena, dimensions, member, distance);
}

/* Puts the hits in order, and returns how many there are. */
static TR_INLINE uint32_t tr_search_end(tr_search *search) {
    if (search->is_heap) {
        tr_search_sort_heap(search);
    }
    return search->count;
}

#endif
