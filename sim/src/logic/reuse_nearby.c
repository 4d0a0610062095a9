/* Finds the calls whose spatial queries reach a member that differs, at its old place or its new one. */
#include "reuse_search.h"
#include "sim/src/store/run_diff.h"

/* So many comparisons of boxes cost about as much as a call. */
enum { TESTS_PER_CALL = 16 };
/* A tile's side is this power of two times the reach. */
enum { TILE_BITS = 2 };

static TR_INLINE bool touches(const tr_bounds *a, const tr_bounds *b) {
    bool all = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        all &= a->low[axis] <= b->high[axis] && b->low[axis] <= a->high[axis];
    }
    return all;
}

/* Lists the old and the new bounds of each member that differs. False if memory runs out. */
static bool list_bounds(tr_reuse_search *s, uint32_t space, const tr_arena *arena, const tr_run_diff *diff) {
    const tr_space_info *info = tr_space_info_of(s->world, space);
    tr_reuse_scratch *scratch = s->scratch;
    if (!TR_RESERVE(&s->world->allocator, scratch->places, UINT64_C(2) * diff->rows.count)) {
        return false;
    }
    tr_differing_place *place = scratch->places.items;
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        const uint32_t row = diff->rows.items[i];
        if (row < diff->old_count && tr_space_has(info, tr_old_run_parent(arena, row))) {
            tr_space_get_bounds(s->world, space, tr_old_run_value(arena, row), &place++->bounds);
        }
        if (row < arena->count && tr_space_has(info, arena->parents[row])) {
            tr_space_get_bounds(s->world, space, tr_arena_value(arena, row), &place++->bounds);
        }
    }
    scratch->places.count = (uint32_t)(place - scratch->places.items);
    return true;
}

static TR_INLINE tr_bounds widened(const tr_bounds *box, uint64_t reach) {
    tr_bounds wide;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint64_t below = (uint64_t)box->low[axis] - (uint64_t)INT64_MIN;
        const uint64_t above = (uint64_t)INT64_MAX - (uint64_t)box->high[axis];
        wide.low[axis] = (tr_fix)((uint64_t)box->low[axis] - TR_MIN(reach, below));
        wide.high[axis] = (tr_fix)((uint64_t)box->high[axis] + TR_MIN(reach, above));
    }
    return wide;
}

/* Members that differ mostly lie close together, so those of one tile share a search. Tiles whose keys clash only make
 * that search wider. False if memory runs out. */
static bool group_by_tile(tr_reuse_search *s, uint64_t reach) {
    tr_reuse_scratch *scratch = s->scratch;
    const uint32_t shift = TR_MIN(tr_bit_length(reach - (reach > 0)) + TILE_BITS, 63);
    if (!TR_RESERVE(&s->world->allocator, scratch->tiles, scratch->places.count)) {
        return false;
    }
    tr_map_clear(&scratch->keys);
    scratch->tiles.count = 0;
    tr_differing_place *tile = NULL;
    uint64_t tile_key = 0;
    for (uint32_t i = 0; i < scratch->places.count; i++) {
        tr_differing_place *place = &scratch->places.items[i];
        uint64_t key = 0;
        for (uint32_t axis = 0; axis < 3; axis++) {
            key = key * TR_GOLDEN + (uint64_t)(place->bounds.low[axis] >> shift);
        }
        if (!tile || key != tile_key) {
            uint32_t *number = tr_map_put(&scratch->keys, &s->world->allocator, key);
            if (!number) {
                return false;
            }
            if (*number == 0) {
                scratch->tiles.items[scratch->tiles.count++] = (tr_differing_place){place->bounds, TR_NONE};
                *number = scratch->tiles.count;
            }
            tile = &scratch->tiles.items[*number - 1];
            tile_key = key;
        }
        for (uint32_t axis = 0; axis < 3; axis++) {
            tile->bounds.low[axis] = TR_MIN(tile->bounds.low[axis], place->bounds.low[axis]);
            tile->bounds.high[axis] = TR_MAX(tile->bounds.high[axis], place->bounds.high[axis]);
        }
        place->next = tile->next;
        tile->next = i;
    }
    return true;
}

typedef struct tile_search {
    tr_reuse_search *search;
    const tr_anchor *anchor;
    uint64_t reach;
    uint32_t first_place;
    uint64_t tests_left; /* before making all calls is cheaper */
} tile_search;

static bool is_within_reach(tile_search *t, uint32_t row) {
    tr_bounds at = {{0}, {0}};
    const uint8_t *position = tr_arena_value(t->anchor->arena, row) + t->anchor->info->position_offset;
    for (uint32_t axis = 0; axis < t->anchor->info->dimensions; axis++) {
        memcpy(&at.low[axis], position + axis * sizeof(tr_fix), sizeof(tr_fix));
        at.high[axis] = at.low[axis];
    }
    const tr_bounds around = widened(&at, t->reach);
    const tr_differing_place *places = t->search->scratch->places.items;
    for (uint32_t i = t->first_place; i != TR_NONE && t->tests_left > 0; i = places[i].next, t->tests_left--) {
        if (touches(&around, &places[i].bounds)) {
            return true;
        }
    }
    return false;
}

static bool mark_members(const uint32_t *rows, uint32_t count, void *user) {
    tile_search *t = user;
    const tr_arena *arena = t->anchor->arena;
    for (uint32_t i = 0; i < count; i++) {
        /* Most that are near a difference differ themselves, and are marked already. */
        if (!tr_run_diff_has_value(arena, rows[i]) && is_within_reach(t, rows[i])) {
            tr_mark_entity(t->search, tr_entity_at(arena, rows[i]), TR_RERUN_NEARBY);
        }
    }
    t->tests_left -= TR_MIN(t->tests_left, count);
    return t->tests_left > 0 && !tr_reuse_is_over(t->search);
}

/* False if all calls should be made. */
static bool mark_within_reach(tr_reuse_search *s, const tr_anchor *anchor, uint64_t reach) {
    const tr_reuse_scratch *scratch = s->scratch;
    tile_search t = {s, anchor, reach, .tests_left = (uint64_t)TESTS_PER_CALL * 4 * TR_MAX(s->lead->count, 1024)};
    bool going = !tr_run_update_space(s->run, anchor->space) && group_by_tile(s, reach);
    for (uint32_t i = 0; going && i < scratch->tiles.count; i++) {
        const tr_bounds box = widened(&scratch->tiles.items[i].bounds, reach);
        t.first_place = scratch->tiles.items[i].next;
        going = tr_space_visit(s->world, anchor->space, &box, mark_members, &t);
    }
    return going;
}

/* Marks the calls whose queries were not around their entities. Unless `compared`, each counts as reached. */
static void mark_by_areas(tr_reuse_search *s, uint32_t space, bool compared) {
    const tr_call_log *log = &s->run->memo->log;
    for (uint32_t i = 0; i < log->areas.count && !tr_reuse_is_over(s); i++) {
        const tr_call_area *area = &log->areas.items[i];
        bool reached = area->space == space && !compared;
        for (uint32_t j = 0; area->space == space && !reached && j < s->scratch->places.count; j++) {
            reached = touches(&area->box, &s->scratch->places.items[j].bounds);
        }
        if (reached) {
            tr_mark_call(s, area->row, TR_RERUN_NEARBY);
        }
    }
}

void tr_mark_nearby(tr_reuse_search *s, uint32_t space) {
    const tr_call_log *log = &s->run->memo->log;
    tr_arena *arena = s->world->store.arenas[tr_space_info_of(s->world, space)->type];
    const tr_run_diff *diff = tr_run_diff_update(s->world, arena);
    const bool listed = diff && !diff->saturated && list_bounds(s, space, arena, diff);
    if (!diff || (listed && s->scratch->places.count == 0)) {
        return;
    }
    for (uint32_t i = 0; i < s->run->anchor_count && !tr_reuse_is_over(s); i++) {
        const uint64_t reach = log->reach[i][space - 1];
        tr_system_state *state = s->run->system->state;
        if (reach && !(listed && !state->mostly_nearby && mark_within_reach(s, &s->run->anchors[i], reach - 1))) {
            state->mostly_nearby |= listed;
            tr_reuse_give_up(s);
        }
    }
    const uint64_t affordable = (uint64_t)TESTS_PER_CALL * TR_MAX(log->areas.count, 1024);
    mark_by_areas(s, space, listed && (uint64_t)s->scratch->places.count * log->areas.count <= affordable);
}
