#include "match.h"

#include "local.h"

/* The row of a parent's component, where one of the two is local and the other is not. A parked one is not
 * visited, but its parent is not without it. */
static uint32_t row_across(const tr_world *world, tr_id parent, const tr_arena *arena, tr_term_mode mode) {
    tr_node holder = tr_anchor_of(world, parent);
    if (holder.arena && tr_node_meta(holder)->flags & TR_IS_PARKED && mode != TR_WITHOUT) {
        return TR_NONE;
    }
    if (!tr_is_local(arena)) {
        parent = tr_public_id(world, parent);
        holder.arena = world->arenas[tr_id_type(parent)];
        holder.row = tr_row_of(world, holder.arena, parent);
    }
    return holder.arena && holder.row != TR_NONE
               ? tr_link_get(tr_arena_link(arena, holder.arena->type, TR_COMPONENT), tr_node_meta(holder)->slot)
               : TR_NONE;
}

/* Finds each term's row for one row of the first term. False if that row does not match. */
static bool match_row(const tr_world *world, const tr_match *match, uint32_t row, uint32_t *rows) {
    const tr_arena *lead = match->arenas[0];
    const tr_meta *meta = &lead->metas.items[row];
    if (meta->flags & (TR_IS_DEAD | TR_IS_PARKED) || (match->term_count > 1 && !(meta->flags & TR_IS_COMPONENT))) {
        return false;
    }
    rows[0] = row;
    for (uint32_t t = 1; t < match->term_count; t++) {
        const tr_term_mode mode = match->terms[t].mode;
        const tr_arena *arena = match->arenas[t];
        rows[t] =
            TR_LIKELY(tr_is_local(arena) == tr_is_local(lead))
                ? tr_link_get(tr_arena_link(arena, tr_id_type(lead->parents[row]), TR_COMPONENT), meta->parent_slot)
                : row_across(world, lead->parents[row], arena, mode);
        if (rows[t] == TR_NONE ? mode == TR_READ || mode == TR_WRITE : mode == TR_WITHOUT) {
            return false;
        }
    }
    return true;
}

/* Whether the query would write something there, and all of that is mirrored. */
static bool writes_only_mirrored(const tr_match *match, const uint32_t *rows) {
    bool any = false;
    for (uint32_t t = 0; t < match->term_count; t++) {
        if (tr_mode_writes(match->terms[t].mode) && rows[t] != TR_NONE) {
            if (!(match->arenas[t]->metas.items[rows[t]].flags & TR_IS_MIRRORED)) {
                return false;
            }
            any = true;
        }
    }
    return any;
}

/* How many rows from a matching one on are known to match, from a mere comparison of parents. Components that
 * were added together stay side by side, so this is most often all of them. */
static uint32_t aligned_length(const tr_match *match, const uint32_t *rows) {
    const tr_id *parents = match->arenas[0]->parents + rows[0];
    uint32_t length = UINT32_MAX;
    for (uint32_t t = 0; t < match->term_count; t++) {
        const tr_arena *arena = match->arenas[t];
        if (rows[t] == TR_NONE || tr_is_local(arena) || arena->dead.count > 0 || arena->split > 0 ||
            (match->term_count > 1 && arena->has_children)) {
            return 1;
        }
        length = TR_MIN(length, arena->count - rows[t]);
    }
    uint32_t same = match->term_count > 1 ? 1 : length;
    for (; same < length; same++) {
        for (uint32_t t = 1; t < match->term_count; t++) {
            if (!tr_same(match->arenas[t]->parents[rows[t] + same], parents[same])) {
                return same;
            }
        }
    }
    return same;
}

static bool continues(const tr_match *match, const uint32_t *run, const uint32_t *rows) {
    /* A local arena has no array of the parents as users know them, so its spans are of one row. */
    if (tr_is_local(match->arenas[0])) {
        return false;
    }
    for (uint32_t t = 0; t < match->term_count; t++) {
        const uint32_t first = run[1 + t];
        if (rows[t] != (first == TR_NONE ? TR_NONE : first + run[0]) ||
            (first != TR_NONE && match->arenas[t]->split > 0 &&
             tr_arena_contiguous(match->arenas[t], first) <= run[0])) {
            return false;
        }
    }
    return true;
}

static bool build(const tr_world *world, tr_match *match) {
    const uint32_t stride = match->term_count + 1;
    uint32_t *run = NULL;
    match->runs.count = 0;
    memset(match->matched, 0, sizeof match->matched);
    for (uint32_t row = 0; row < match->arenas[0]->count;) {
        uint32_t rows[TR_MAX_TERMS] = {0};
        if (!match_row(world, match, row, rows) || (world->mirror && writes_only_mirrored(match, rows))) {
            row++;
            continue;
        }
        if (!run || !continues(match, run, rows)) {
            if (!TR_RESERVE(&world->allocator, match->runs, match->runs.count + stride)) {
                return false;
            }
            run = match->runs.items + match->runs.count;
            match->runs.count += stride;
            run[0] = 0;
            memcpy(run + 1, rows, match->term_count * sizeof *rows);
        }
        const uint32_t length = world->mirror ? 1 : aligned_length(match, rows);
        for (uint32_t t = 0; t < match->term_count; t++) {
            match->matched[t] += rows[t] == TR_NONE ? 0 : length;
        }
        run[0] += length;
        row += length;
    }
    return true;
}

static tr_match *find_or_add(tr_world *world, const tr_term *terms, uint32_t term_count) {
    tr_arena *lead = world->arenas[terms[0].type.number];
    const uint32_t candidates = tr_gather_candidates(world, terms, term_count);
    for (tr_match *match = lead->matches; match; match = match->next) {
        uint32_t same = 0;
        while (same < term_count && match->terms[same].type.number == terms[same].type.number &&
               match->terms[same].mode == terms[same].mode) {
            same++;
        }
        if (same == term_count && match->term_count == term_count && match->candidates == candidates) {
            return match;
        }
    }
    tr_match *match = tr_alloc(&world->allocator, 1, sizeof *match);
    if (match) {
        *match =
            (tr_match){.next = lead->matches, .term_count = term_count, .arenas = {lead}, .candidates = candidates};
        for (uint32_t t = 0; t < term_count; t++) {
            match->terms[t] = terms[t];
            match->arenas[t] = world->arenas[terms[t].type.number];
        }
        lead->matches = match;
    }
    return match;
}

tr_match *tr_match_for(tr_world *world, const tr_term *terms, uint32_t term_count) {
    tr_match *match = find_or_add(world, terms, term_count);
    if (!match) {
        return NULL;
    }
    if (match->epoch != world->epoch) {
        match->epoch = world->epoch;
        match->readers = 0;
        match->lent = false;
    }
    uint64_t shape = 1;
    for (uint32_t t = 0; t < term_count; t++) {
        shape += match->arenas[t]->shape;
    }
    if (match->shape == shape) {
        match->lent |= match->gathered;
        return match;
    }
    if (match->readers > 0) {
        if (!TR_RESERVE(&world->allocator, world->retired, world->retired.count + 1)) {
            return NULL;
        }
        world->retired.items[world->retired.count++] = match->runs.items;
        memset(&match->runs, 0, sizeof match->runs);
        match->readers = 0;
    }
    match->gathered = false;
    match->shape = build(world, match) && (match->lent || tr_gather_plan(match)) ? shape : 0;
    match->lent |= match->gathered;
    return match->shape ? match : NULL;
}

void tr_match_free_all(tr_arena *arena) {
    while (arena->matches) {
        tr_match *match = arena->matches;
        arena->matches = match->next;
        for (uint32_t t = 0; t < match->term_count; t++) {
            tr_gather_release(&match->gathers[t], arena->allocator);
        }
        tr_free(arena->allocator, match->runs.items);
        tr_free(arena->allocator, match);
    }
}

void tr_match_free_retired(tr_world *world) {
    while (world->retired.count > 0) {
        tr_free(&world->allocator, world->retired.items[--world->retired.count]);
    }
}
