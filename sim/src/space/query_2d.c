/* Radius and nearest queries in 2D. A crowd makes these for every entity and tick, so the common case has code of its
 * own: a system that finds a few points or equal circles within a moderate distance. Every other case goes to
 * tr_find_around. */
#include "distance.h"
#include "probe.h"
#include "query.h"
#include "search.h"

enum { CENTRE_BITS = 62 };

/* Whether a circle's bounds can be computed without overflow. */
static TR_INLINE bool is_moderate(tr_fix x, tr_fix y, tr_fix radius) {
    const uint64_t bias = UINT64_C(1) << (CENTRE_BITS - 1);
    return !((((uint64_t)x + bias) | ((uint64_t)y + bias)) >> CENTRE_BITS | (uint64_t)radius >> TR_RADIUS_BITS);
}

/* The index if this is the common case, else NULL. */
static TR_INLINE const tr_space_index *open_common(const tr_world *world, tr_space space, tr_fix x, tr_fix y,
                                                   tr_fix radius) {
    if (!TR_LIKELY(is_moderate(x, y, radius) && space.number <= TR_MAX_SPACES &&
                   world->run.spaces >> space.number & 1)) {
        return NULL;
    }
    const tr_space_index *index = world->spaces->indexes[space.number];
    return TR_LIKELY(index->view.base && (world->run.call || world->run.access[index->format.info.type])) ? index
                                                                                                          : NULL;
}

/* Apart, so that the common case need not build a vector in memory. */
TR_NOINLINE static uint32_t find_uncommon(tr_world *world, tr_space space, tr_fix x, tr_fix y, tr_fix radius,
                                          uint32_t layers, tr_hit *hits, uint32_t capacity, bool by_distance) {
    return tr_find_around(world, space, 2, (tr_vec3){x, y, 0}, radius, by_distance, layers, hits, capacity);
}

/* For a circle that is no wider than a cell. */
static TR_INLINE bool is_near_overlay(const tr_view_2d *view, const tr_grid *base, tr_fix x, tr_fix y, tr_fix reach) {
    return view->near_overlay[(y - reach) >> base->shift & 63] >> ((x - reach) >> base->shift & 63) & 1;
}

/* These probe around each entity of the block from place `first` on, and return a bit for each where they could not. */

TR_NOINLINE static uint64_t probe_list_ahead(tr_call *call, size_t first, const tr_view_2d *view, tr_fix reach) {
    tr_grid list = *view->base;
    list.rough_shift = TR_LIST_ROUGH_SHIFT;
    for (size_t place = first, size = call->block_size; place < size; place++) {
        tr_foreseen_query *query = &call->lookahead.queries[place];
        const tr_fix x = tr_load_fix(call->positions[place], 0);
        const tr_fix y = tr_load_fix(call->positions[place], 1);
        *query = (tr_foreseen_query){x, y, .base = tr_probe_list(&list, x, y, reach)};
    }
    return 0;
}

/* For a circle that is no wider than a cell. That covers at most two cells on each axis, which even the smallest table
 * keeps apart. Each loop is short, so that the processor can run many of its turns at once. */
TR_NOINLINE static uint64_t probe_cells_ahead(tr_call *call, size_t first, const tr_view_2d *view, tr_fix reach) {
    const tr_grid base = *view->base;
    const size_t size = call->block_size;
    tr_foreseen_query *const queries = call->lookahead.queries;
    tr_runs runs[TR_CALL_BLOCK];
    uint64_t failed = 0;
    for (size_t place = first; place < size; place++) {
        const tr_fix x = queries[place].x = tr_load_fix(call->positions[place], 0);
        const tr_fix y = queries[place].y = tr_load_fix(call->positions[place], 1);
        if (!TR_LIKELY(is_moderate(x, y, 0) &&
                       tr_find_runs(&base, (y - reach) >> base.shift, x, y, reach, &runs[place]))) {
            runs[place] = (tr_runs){.counts = {UINT32_MAX}};
        }
    }
    for (size_t place = first; place < size; place++) {
        tr_foreseen_query *query = &queries[place];
        query->overlay.members = 0;
        if (!TR_LIKELY(tr_probe_runs(&base, &runs[place], tr_rough_circle_at(&base, query->x, query->y, reach),
                                     &query->base))) {
            failed |= UINT64_C(1) << place;
            query->base = (tr_grid_probe){0};
        }
    }
    for (size_t place = first; place < size; place++) {
        const tr_grid_probe *probe = &queries[place].base;
        const uint64_t members = probe->members | !probe->members;
        tr_prefetch_beyond(base.members, tr_probed_index(probe, tr_lowest_bit(members)) * TR_PLAIN_STRIDE + 16);
        tr_prefetch_beyond(base.members, tr_probed_index(probe, tr_bit_length(members) - 1) * TR_PLAIN_STRIDE + 32);
    }
    for (size_t place = first; view->overlay && place < size; place++) {
        tr_foreseen_query *query = &queries[place];
        if (!(failed >> place & 1) && is_near_overlay(view, &base, query->x, query->y, reach) &&
            !tr_probe_lines(view->overlay, (query->y - reach) >> base.shift, query->x, query->y, reach,
                            &query->overlay)) {
            failed |= UINT64_C(1) << place;
        }
    }
    return failed;
}

/* Logs a call's query. If the call before made the same one around its own entity, the rest of the block will most
 * likely too. Their probes are then done at once, in a loop that can overlap its cache misses. Only the first query of
 * each call counts. */
TR_NOINLINE static void note_query(tr_call *call, const tr_space_index *index, tr_space space, tr_fix x, tr_fix y,
                                   tr_fix radius) {
    tr_query_lookahead *ahead = &call->lookahead;
    const uint32_t number = call->calls_before + call->place;
    if (!tr_call_note_square(call, space.number, x, y, radius) || number < ahead->next_call) {
        return;
    }
    const bool repeated = ahead->space.number == space.number && ahead->radius == radius && number == ahead->next_call;
    const tr_fix reach = radius + index->format.shared_size[0];
    ahead->space = space;
    ahead->radius = radius;
    ahead->next_call = number + 1;
    const bool is_list = index->view.base->mask == 0;
    if (repeated && (is_list || reach <= index->view.half_cell)) {
        const uint64_t failed =
            (is_list ? probe_list_ahead : probe_cells_ahead)(call, call->place + 1, &index->view, reach);
        ahead->foreseen = UINT64_MAX << call->place << 1 & ~failed;
        ahead->next_call = call->calls_before + call->block_size;
    }
}

/* The probes that were done ahead for this query, or NULL. */
static TR_INLINE const tr_foreseen_query *foreseen(const tr_call *call, tr_space space, tr_vec2 centre, tr_fix radius) {
    if (!call || !(call->lookahead.foreseen >> call->place & 1)) {
        return NULL;
    }
    const tr_foreseen_query *query = &call->lookahead.queries[call->place];
    return TR_LIKELY(query->x == centre.x && query->y == centre.y && call->lookahead.radius == radius &&
                     call->lookahead.space.number == space.number)
               ? query
               : NULL;
}

/* A difference that wraps around is still far larger than any radius here. */
static TR_INLINE tr_fix offset(tr_fix to, tr_fix from) {
    return (tr_fix)((uint64_t)to - (uint64_t)from);
}

static TR_INLINE tr_wide square_to(const tr_member *member, tr_fix x, tr_fix y) {
    return tr_wide_add(tr_wide_square(offset(member->words[0], x)), tr_wide_square(offset(member->words[1], y)));
}

/* A query in progress, and the members that it has found. */
typedef struct circle {
    const tr_space_index *index;
    tr_fix x, y, reach;
    uint32_t layers;
    size_t count;
    const tr_member **members; /* room for TR_MAX_SORTED_HITS */
} circle;

static TR_INLINE const tr_member *member_at(const tr_grid *grid, const tr_grid_probe *probe, uint64_t bits) {
    return (const void *)(grid->members + tr_probed_index(probe, tr_lowest_bit(bits)) * TR_PLAIN_STRIDE);
}

static TR_INLINE bool is_in_circle(const circle *c, const tr_member *member) {
    return member->layers & c->layers &&
           tr_is_in_circle(offset(member->words[0], c->x), offset(member->words[1], c->y), c->reach);
}

static TR_INLINE bool is_stale(const circle *c, const tr_member *member) {
    return tr_bitset_has(&c->index->stale, member->row);
}

/* Adds the members of a probe that are in the circle. False if there are too many. */
static TR_INLINE bool take(circle *c, const tr_grid *grid, const tr_grid_probe *probe, bool is_base) {
    for (uint64_t rest = probe->members; rest; rest &= rest - 1) {
        const tr_member *member = member_at(grid, probe, rest);
        /* Nearly all are in the circle, but in a re-run no processor could predict which are stale. */
        if (TR_LIKELY(is_in_circle(c, member))) {
            c->members[c->count] = member;
            c->count += !is_base || !is_stale(c, member);
        }
        if (!TR_LIKELY(c->count < TR_MAX_SORTED_HITS)) {
            return false;
        }
    }
    return true;
}

/* If one member of a probe is clearly nearer than all the others, leaves only that one, so that they need no root. */
static TR_INLINE void narrow_to_nearest(const circle *c, const tr_grid *grid, tr_grid_probe *probe) {
    /* Without their low bits, squares fit in 64 bits. Each is then off by less than 3 * reach + 2, and those of
     * distances that round to the same differ by less than 2 * reach + 2. */
    const uint32_t shift = TR_MAX(tr_bit_length((uint64_t)c->reach), 29) - 29;
    const uint64_t reach = ((uint64_t)c->reach >> shift) + 1;
    uint64_t least = UINT64_MAX;
    uint64_t second = UINT64_MAX;
    uint64_t nearest = probe->members;
    for (uint64_t rest = probe->members; rest; rest &= rest - 1) {
        const tr_member *member = member_at(grid, probe, rest);
        /* A square that wraps around is that of a member far outside the circle, which the test below rejects. */
        const uint64_t x = (uint64_t)(offset(member->words[0], c->x) >> shift);
        const uint64_t y = (uint64_t)(offset(member->words[1], c->y) >> shift);
        const uint64_t square = x * x + y * y;
        nearest = square < least ? rest : nearest;
        second = TR_MIN(second, TR_MAX(least, square));
        least = TR_MIN(least, square);
    }
    /* All members whose shapes hold the centre are at distance 0. */
    const uint64_t radius = ((uint64_t)c->index->format.shared_size[0] >> shift) + 1;
    const tr_member *member = member_at(grid, probe, nearest);
    if (is_in_circle(c, member) && !is_stale(c, member) && second > TR_MAX(least, radius * radius) + 10 * reach) {
        probe->members = nearest & (0 - nearest);
    }
}

static TR_INLINE bool take_cells(circle *c, const tr_grid *grid, bool is_base) {
    const int64_t last = (c->y + c->reach) >> grid->shift;
    bool ok = tr_grid_keeps_lines_apart(grid, (uint64_t)(2 * c->reach >> grid->shift) + 2) ||
              c->reach <= c->index->view.half_cell;
    for (int64_t line = (c->y - c->reach) >> grid->shift; ok && line <= last; line += 2) {
        tr_grid_probe probe;
        ok = tr_probe_lines(grid, line, c->x, c->y, c->reach, &probe) && take(c, grid, &probe, is_base);
    }
    return ok;
}

/* False if this is not the common case after all. */
static TR_INLINE bool take_all(circle *c) {
    const tr_view_2d *view = &c->index->view;
    if (view->base->mask == 0) {
        const tr_grid_probe probe = tr_probe_list(view->base, c->x, c->y, c->reach);
        return take(c, view->base, &probe, true);
    }
    const bool near_overlay =
        c->reach <= view->half_cell ? is_near_overlay(view, view->base, c->x, c->y, c->reach) : view->overlay != NULL;
    return take_cells(c, view->base, true) && (!near_overlay || take_cells(c, view->overlay, false));
}

static TR_INLINE uint32_t fill_by_id(const tr_world *world, const circle *c, tr_hit *hits, uint32_t capacity) {
    /* The ids of one type share their top bits. That leaves room in a key for the member's number, and keys sort
     * without a branch. */
    uint64_t keys[TR_MAX_SORTED_HITS];
    for (size_t i = 0; i < c->count; i++) {
        uint64_t key = c->members[i]->node.bits << 8 | i;
        for (size_t k = 0; k < i; k++) {
            const uint64_t held = keys[k];
            keys[k] = TR_MIN(held, key);
            key ^= held ^ keys[k];
        }
        keys[i] = key;
    }
    const tr_arena *arena = world->store.arenas[c->index->format.info.type];
    const size_t count = TR_MIN(c->count, capacity);
    for (size_t i = 0; i < count; i++) {
        tr_hit_fill(&hits[i], arena, 2, c->members[keys[i] & 0xFF], 0);
    }
    return (uint32_t)count;
}

static TR_INLINE uint32_t fill_by_distance(const tr_world *world, const circle *c, tr_hit *hits, uint32_t capacity) {
    const uint64_t radius = (uint64_t)c->index->format.shared_size[0];
    tr_search search = {c->index, world->store.arenas[c->index->format.info.type], .hits = hits, .capacity = capacity};
    for (size_t i = 0; i < c->count; i++) {
        const uint64_t length = tr_small_root(square_to(c->members[i], c->x, c->y));
        tr_search_add(&search, 2, c->members[i], (tr_fix)(length - TR_MIN(length, radius)));
    }
    return search.count;
}

/* Given a tr_vec2, gcc stores its halves and loads it whole, which stalls the processor. So these take x and y. */
TR_NOINLINE static uint32_t find_common(tr_world *world, tr_space space, tr_fix x, tr_fix y, tr_fix radius,
                                        uint32_t layers, tr_hit *hits, uint32_t capacity, bool by_distance) {
    const tr_space_index *index = open_common(world, space, x, y, radius);
    if (!index) {
        return find_uncommon(world, space, x, y, radius, layers, hits, capacity, by_distance);
    }
    const tr_member *members[TR_MAX_SORTED_HITS];
    circle c = {index, x, y, radius + index->format.shared_size[0], layers, 0, members};
    /* The nearest of many are found sooner by searching outwards. */
    if ((by_distance && index->view.base->mask && c.reach > index->view.half_cell) || !TR_LIKELY(take_all(&c))) {
        return find_uncommon(world, space, x, y, radius, layers, hits, capacity, by_distance);
    }
    if (world->run.call) {
        note_query(world->run.call, index, space, x, y, radius);
    }
    return by_distance ? fill_by_distance(world, &c, hits, capacity) : fill_by_id(world, &c, hits, capacity);
}

static TR_INLINE uint32_t find_foreseen(tr_world *world, const tr_foreseen_query *query, uint32_t layers, tr_hit *hits,
                                        uint32_t capacity, bool by_distance) {
    const tr_query_lookahead *ahead = &world->run.call->lookahead;
    const tr_space_index *index = world->spaces->indexes[ahead->space.number];
    const tr_member *members[TR_MAX_SORTED_HITS];
    circle c = {index, query->x, query->y, ahead->radius + index->format.shared_size[0], layers, 0, members};
    tr_grid_probe base = query->base;
    if (by_distance && capacity == 1 && base.members & (base.members - 1)) {
        narrow_to_nearest(&c, index->view.base, &base);
    }
    if (!TR_LIKELY(take(&c, index->view.base, &base, true) && take(&c, index->view.overlay, &query->overlay, false))) {
        return find_uncommon(world, ahead->space, c.x, c.y, ahead->radius, layers, hits, capacity, by_distance);
    }
    return by_distance ? fill_by_distance(world, &c, hits, capacity) : fill_by_id(world, &c, hits, capacity);
}

TR_NOINLINE static uint32_t find_foreseen_by_id(tr_world *world, const tr_foreseen_query *query, uint32_t layers,
                                                tr_hit *hits, uint32_t capacity) {
    return find_foreseen(world, query, layers, hits, capacity, false);
}

/* Most queries in a crowd find the entity itself and at most one other. Those need no loop. */
TR_NOINLINE static uint32_t find_foreseen_pair(tr_world *world, const tr_foreseen_query *query, uint32_t layers,
                                               tr_hit *hits, uint32_t capacity) {
    const tr_query_lookahead *ahead = &world->run.call->lookahead;
    const tr_space_index *index = world->spaces->indexes[ahead->space.number];
    const tr_arena *arena = world->store.arenas[index->format.info.type];
    const circle c = {index, query->x, query->y, ahead->radius + index->format.shared_size[0], layers, 0, NULL};
    const uint64_t second_bit = query->base.members & (query->base.members - 1);
    const tr_member *first = member_at(index->view.base, &query->base, query->base.members);
    if (!TR_LIKELY(is_in_circle(&c, first) && !is_stale(&c, first))) {
        return find_foreseen_by_id(world, query, layers, hits, capacity);
    }
    if (!second_bit) {
        tr_hit_fill(hits, arena, 2, first, 0);
        return 1;
    }
    const tr_member *second = member_at(index->view.base, &query->base, second_bit);
    if (!TR_LIKELY(is_in_circle(&c, second) && !is_stale(&c, second))) {
        return find_foreseen_by_id(world, query, layers, hits, capacity);
    }
    const size_t swapped = first->node.bits > second->node.bits;
    tr_hit_fill(hits + swapped, arena, 2, first, 0);
    tr_hit_fill(hits + !swapped, arena, 2, second, 0);
    return 2;
}

TR_NOINLINE static uint32_t find_foreseen_by_distance(tr_world *world, const tr_foreseen_query *query, uint32_t layers,
                                                      tr_hit *hits, uint32_t capacity) {
    return find_foreseen(world, query, layers, hits, capacity, true);
}

uint32_t tr_space_radius2(tr_world *world, tr_space space, tr_vec2 centre, tr_fix radius, uint32_t layers, tr_hit *hits,
                          uint32_t capacity) {
    const tr_foreseen_query *query = foreseen(world->run.call, space, centre, radius);
    if (!query) {
        return find_common(world, space, centre.x, centre.y, radius, layers, hits, capacity, false);
    }
    const uint64_t but_first = query->base.members & (query->base.members - 1);
    return (but_first & (but_first - 1)) | query->overlay.members || !query->base.members || capacity < 2
               ? find_foreseen_by_id(world, query, layers, hits, capacity)
               : find_foreseen_pair(world, query, layers, hits, capacity);
}

uint32_t tr_space_nearest2(tr_world *world, tr_space space, tr_vec2 centre, tr_fix max_distance, uint32_t layers,
                           tr_hit *hits, uint32_t capacity) {
    const tr_foreseen_query *query = foreseen(world->run.call, space, centre, max_distance);
    if (!query) {
        return find_common(world, space, centre.x, centre.y, max_distance, layers, hits, capacity, true);
    }
    return query->base.members | query->overlay.members
               ? find_foreseen_by_distance(world, query, layers, hits, capacity)
               : 0;
}
