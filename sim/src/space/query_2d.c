/* Radius and nearest queries in 2D. A crowd makes these for every entity and tick, so the common case has code of its
 * own: a system that finds a few points or equal circles within a moderate distance. Mispredicted branches would take
 * most of its time, so it has as few as it can. Every other case goes to tr_find_around. */
#include "distance.h"
#include "query.h"
#include "search.h"

/* Without the low ROUGH_BITS of each coordinate, the square of a radius of TR_RADIUS_BITS fits in 64 bits. */
enum { MAX_CANDIDATES = 128, ROUGH_BITS = 16, CENTRE_BITS = 62 };
/* Fewer members than this stay in the processor's cache. */
enum { PREFETCH_FROM = 4096, PREFETCH_ROWS = 3 };

/* The index if this is the common case, else NULL. */
static TR_INLINE const tr_space_index *open_common(const tr_world *world, tr_space space, tr_fix x, tr_fix y,
                                                   tr_fix reach) {
    const uint64_t bias = UINT64_C(1) << (CENTRE_BITS - 1);
    const uint64_t excess =
        (((uint64_t)x + bias) | ((uint64_t)y + bias)) >> CENTRE_BITS | (uint64_t)reach >> TR_RADIUS_BITS;
    if (!TR_LIKELY(!excess && space.number <= TR_MAX_SPACES && world->run.spaces >> space.number & 1)) {
        return NULL;
    }
    const tr_space_index *index = world->spaces->indexes[space.number];
    return TR_LIKELY(index->view.base && (world->run.call || world->run.access[index->format.info.type])) ? index
                                                                                                          : NULL;
}

static TR_INLINE void note_area(tr_world *world, tr_space space, tr_fix x, tr_fix y, tr_fix reach) {
    if (world->run.call) {
        tr_call_note_square(world->run.call, space.number, x, y, reach);
    }
}

/* A difference that wraps around is still far larger than any radius here. */
static TR_INLINE tr_fix offset(tr_fix to, tr_fix from) {
    return (tr_fix)((uint64_t)to - (uint64_t)from);
}

static TR_INLINE tr_wide square_to(const tr_member *member, tr_fix x, tr_fix y) {
    return tr_wide_add(tr_wide_square(offset(member->words[0], x)), tr_wide_square(offset(member->words[1], y)));
}

static TR_INLINE bool is_within(const tr_member *member, tr_fix x, tr_fix y, tr_fix radius) {
    return !tr_wide_is_less(tr_wide_square(radius), square_to(member, x, y));
}

static TR_INLINE uint64_t rough_limit(tr_fix radius) {
    const uint64_t rough = ((uint64_t)radius >> ROUGH_BITS) + 3;
    return rough * rough;
}

/* For a member within a radius, this is below that radius's rough_limit. For the others it seldom is. */
static TR_INLINE uint64_t rough_square_to(const tr_member *member, tr_fix x, tr_fix y) {
    const uint64_t along_x = (uint64_t)(offset(member->words[0], x) >> ROUGH_BITS);
    const uint64_t along_y = (uint64_t)(offset(member->words[1], y) >> ROUGH_BITS);
    return along_x * along_x + along_y * along_y;
}

/* The members that may be within the radius. */
typedef struct candidates {
    size_t count;
    size_t from_base; /* how many of them; the rest are from the overlay */
    const tr_member *members[MAX_CANDIDATES];
} candidates;

static TR_INLINE void collect_list(const tr_grid *grid, tr_fix x, tr_fix y, tr_fix radius, candidates *found) {
    const uint64_t limit = rough_limit(radius);
    size_t count = 0;
    for (uint32_t i = 0, end = grid->count; i < end; i++) {
        const tr_member *member = tr_grid_member(grid, TR_PLAIN_STRIDE, i);
        found->members[count] = member;
        count += rough_square_to(member, x, y) < limit;
    }
    found->count = count;
}

/* Adds candidates from two runs of cells, which share one loop and so one mispredicted end. */
static TR_INLINE bool collect_runs(const tr_grid *grid, size_t first, size_t first_end, size_t second,
                                   size_t second_end, tr_fix x, tr_fix y, tr_fix radius, candidates *found) {
    if (!TR_LIKELY(first_end <= grid->mask && second_end <= grid->mask)) {
        return false;
    }
    size_t at = grid->starts[first];
    const size_t jump_from = grid->starts[first_end];
    const size_t jump = grid->starts[second] - jump_from;
    const size_t end = grid->starts[second_end] - jump;
    size_t count = found->count;
    if (!TR_LIKELY(end - at + count < MAX_CANDIDATES)) {
        return false;
    }
    const uint8_t *const members = grid->members;
    const uint64_t limit = rough_limit(radius);
    for (; at != end; at++) {
        const size_t index = at + jump - (jump & (0 - (size_t)(at < jump_from)));
        const tr_member *member = (const void *)(members + index * TR_PLAIN_STRIDE);
        found->members[count] = member;
        count += rough_square_to(member, x, y) < limit;
    }
    found->count = count;
    return true;
}

/* Adds the candidates in a grid that has a table. False if this is not the common case after all. */
TR_NOINLINE static bool collect_cells(const tr_grid *grid, tr_fix x, tr_fix y, tr_fix radius, candidates *found) {
    const int64_t left = (x - radius) >> grid->shift;
    const size_t cells = tr_grid_run_length(left, (x + radius) >> grid->shift);
    const int64_t last_line = (y + radius) >> grid->shift;
    bool ok = tr_grid_keeps_lines_apart(grid, (uint64_t)(2 * radius >> grid->shift) + 2);
    for (int64_t line = (y - radius) >> grid->shift; ok && line <= last_line; line += 2) {
        const size_t first = tr_grid_entry(grid, left, line, 0);
        const size_t second = tr_grid_entry(grid, left, line + 1, 0);
        ok = collect_runs(grid, first, first + cells, second, second + cells * (line < last_line), x, y, radius, found);
    }
    return ok;
}

/* collect_cells for a circle that is no wider than a cell. That covers at most two cells on each axis, which even the
 * smallest table keeps apart. */
static TR_INLINE bool collect_four_cells(const tr_view_2d *view, tr_fix x, tr_fix y, tr_fix radius, candidates *found) {
    const tr_grid *grid = view->base;
    const int64_t left = (x - radius) >> grid->shift;
    const size_t cells = tr_grid_run_length(left, (x + radius) >> grid->shift);
    const int64_t line = (y - radius) >> grid->shift;
    const size_t second_cells = cells & (size_t)(line - ((y + radius) >> grid->shift));
    const size_t first = tr_grid_entry(grid, left, line, 0);
    const size_t second = tr_grid_entry(grid, left, line + 1, 0);
    const bool near_overlay = view->near_overlay[line & 63] >> (left & 63) & 1;
    if (!collect_runs(grid, first, first + cells, second, second + second_cells, x, y, radius, found)) {
        return false;
    }
    found->from_base = found->count;
    return TR_LIKELY(!near_overlay) || collect_cells(view->overlay, x, y, radius, found);
}

TR_NOINLINE static bool collect_any(const tr_view_2d *view, tr_fix x, tr_fix y, tr_fix radius, candidates *found) {
    if (view->base->mask == 0) {
        collect_list(view->base, x, y, radius, found);
    } else if (!collect_cells(view->base, x, y, radius, found)) {
        return false;
    }
    found->from_base = found->count;
    return !view->overlay || collect_cells(view->overlay, x, y, radius, found);
}

/* Systems mostly go through the rows in order and query around each. So after a query around the member in `row`, this
 * fetches what one around a later row will need, first the table entries and then the members. */
static TR_INLINE void prefetch_next(const tr_space_index *index, const tr_arena *arena, size_t row, tr_fix radius) {
    if (index->view.base->count < PREFETCH_FROM || row + PREFETCH_ROWS + PREFETCH_ROWS >= arena->count) {
        return;
    }
    const tr_grid *grid = index->view.base;
    const uint8_t *next = tr_arena_value(arena, (uint32_t)row + PREFETCH_ROWS) + index->format.info.position_offset;
    const uint8_t *later =
        tr_arena_value(arena, (uint32_t)row + 2 * PREFETCH_ROWS) + index->format.info.position_offset;
    for (int64_t up = 0; up < 2; up++) {
        const size_t entry = tr_grid_entry(grid, offset(tr_load_fix(next, 0), radius) >> grid->shift,
                                           (offset(tr_load_fix(next, 1), radius) >> grid->shift) + up, 0);
        const uint8_t *members = grid->members + (size_t)grid->starts[entry] * TR_PLAIN_STRIDE;
        TR_PREFETCH(members);
        tr_prefetch_beyond(members, 64);
        tr_prefetch_beyond(members, 128);
        TR_PREFETCH(&grid->starts[tr_grid_entry(grid, offset(tr_load_fix(later, 0), radius) >> grid->shift,
                                                (offset(tr_load_fix(later, 1), radius) >> grid->shift) + up, 0)]);
    }
}

/* Apart, so that the common case need not build a vector in memory. */
TR_NOINLINE static uint32_t find_uncommon(tr_world *world, tr_space space, tr_fix x, tr_fix y, tr_fix reach,
                                          uint32_t layers, tr_hit *hits, uint32_t capacity, bool by_distance) {
    return tr_find_around(world, space, 2, (tr_vec3){x, y, 0}, reach, by_distance, layers, hits, capacity);
}

static TR_INLINE bool is_hit(const tr_space_index *index, const candidates *found, size_t i, uint32_t layers, tr_fix x,
                             tr_fix y, tr_fix radius) {
    const tr_member *member = found->members[i];
    return member->layers & layers && is_within(member, x, y, radius) &&
           (!tr_bitset_has(&index->stale, member->row) || i >= found->from_base);
}

/* Given a tr_vec2, gcc stores its halves and loads it whole, which stalls the processor. */
TR_NOINLINE static uint32_t find_within(tr_world *world, tr_space space, tr_fix x, tr_fix y, tr_fix radius,
                                        uint32_t layers, tr_hit *hits, uint32_t capacity) {
    const tr_space_index *index = open_common(world, space, x, y, radius);
    if (!index) {
        return find_uncommon(world, space, x, y, radius, layers, hits, capacity, false);
    }
    const tr_fix reach = radius + index->format.shared_size[0];
    candidates found;
    found.count = 0;
    const bool collected = TR_LIKELY(reach <= index->view.half_cell)
                               ? collect_four_cells(&index->view, x, y, reach, &found)
                               : collect_any(&index->view, x, y, reach, &found);
    if (!TR_LIKELY(collected && found.count <= TR_MAX_SORTED_HITS)) {
        return find_uncommon(world, space, x, y, radius, layers, hits, capacity, false);
    }

    /* The ids of one type share their top bits. That leaves room in a key for the candidate's number, and keys sort
     * without a branch. */
    const tr_arena *arena = world->store.arenas[index->format.info.type];
    uint64_t keys[TR_MAX_SORTED_HITS];
    size_t count = 0;
    size_t own_row = TR_MAX_NODES;
    for (size_t i = 0; i < found.count; i++) {
        if (TR_LIKELY(is_hit(index, &found, i, layers, x, y, reach))) {
            const size_t row = found.members[i]->row;
            own_row ^= (own_row ^ row) & (0 - (size_t)(found.members[i]->words[0] == x));
            uint64_t key = found.members[i]->node.bits << 8 | i;
            for (size_t k = 0; k < count; k++) {
                const uint64_t held = keys[k];
                keys[k] = TR_MIN(held, key);
                key ^= held ^ keys[k];
            }
            keys[count++] = key;
        }
    }
    prefetch_next(index, arena, own_row, reach);
    count = TR_MIN(count, capacity);
    for (size_t i = 0; i < count; i++) {
        tr_hit_fill(&hits[i], arena, 2, found.members[keys[i] & 0xFF], 0);
    }
    note_area(world, space, x, y, radius);
    return (uint32_t)count;
}

uint32_t tr_space_radius2(tr_world *world, tr_space space, tr_vec2 centre, tr_fix radius, uint32_t layers, tr_hit *hits,
                          uint32_t capacity) {
    return find_within(world, space, centre.x, centre.y, radius, layers, hits, capacity);
}

/* Whether any member of a list may be within the radius. Compilers turn this into a few vector instructions. */
static TR_INLINE bool any_near(const tr_view_2d *view, tr_fix x, tr_fix y, tr_fix radius) {
    const uint16_t low_x = tr_coarse(x - radius);
    const uint16_t low_y = tr_coarse(y - radius);
    const uint16_t span = (uint16_t)(tr_coarse(2 * radius) + 1);
    uint16_t any = 0;
    for (size_t i = 0; i < TR_FEW_MEMBERS; i++) {
        any |= ((uint16_t)(view->coarse[0][i] - low_x) <= span) & ((uint16_t)(view->coarse[1][i] - low_y) <= span);
    }
    return any;
}

TR_NOINLINE static uint32_t nearest_in_list(tr_search *search, tr_fix x, tr_fix y, tr_fix reach) {
    const uint64_t radius = (uint64_t)search->index->format.shared_size[0];
    candidates found;
    collect_list(search->index->view.base, x, y, reach, &found);
    for (size_t i = 0; i < found.count; i++) {
        const tr_member *member = found.members[i];
        if (member->layers & search->layers && is_within(member, x, y, reach)) {
            const uint64_t length = tr_small_root(square_to(member, x, y));
            tr_search_add(search, 2, member, (tr_fix)(length - TR_MIN(length, radius)));
        }
    }
    return search->count;
}

TR_NOINLINE static uint32_t find_nearest(tr_world *world, tr_space space, tr_fix x, tr_fix y, tr_fix max_distance,
                                         uint32_t layers, tr_hit *hits, uint32_t capacity) {
    const tr_space_index *index = open_common(world, space, x, y, max_distance);
    if (!index || index->view.base->mask || index->current->base) {
        return find_uncommon(world, space, x, y, max_distance, layers, hits, capacity, true);
    }
    note_area(world, space, x, y, max_distance);
    const tr_fix reach = max_distance + index->format.shared_size[0];
    if (!any_near(&index->view, x, y, reach)) {
        return 0;
    }
    tr_search search = {index, world->store.arenas[index->format.info.type], NULL, hits, 0, capacity, layers, false};
    return nearest_in_list(&search, x, y, reach);
}

uint32_t tr_space_nearest2(tr_world *world, tr_space space, tr_vec2 centre, tr_fix max_distance, uint32_t layers,
                           tr_hit *hits, uint32_t capacity) {
    return find_nearest(world, space, centre.x, centre.y, max_distance, layers, hits, capacity);
}
