#include "query_cache.h"

#include "call.h"
#include "entity.h"
#include "find.h"

/* The row of a parent's component, where one of the two is local and the other is not. A parked one is not
 * visited, but its parent is not without it. */
static uint32_t row_across(const tr_world *world, tr_id parent, const tr_arena *arena, tr_term_mode mode) {
    tr_node holder = tr_proxy_of(world, parent);
    if (holder.arena && tr_node_meta(holder)->flags & TR_IS_PARKED && mode != TR_WITHOUT) {
        return TR_NONE;
    }
    if (!tr_is_local(arena)) {
        parent = tr_public_id(world, parent);
        holder.arena = world->store.arenas[tr_id_type(parent)];
        holder.row = tr_row_of(world, holder.arena, parent);
    }
    return holder.arena && holder.row != TR_NONE
               ? tr_link_get(tr_arena_link(arena, holder.arena->type, TR_COMPONENT), tr_node_meta(holder)->slot)
               : TR_NONE;
}

static bool rules_out(tr_term_mode mode, uint32_t row) {
    return row == TR_NONE ? mode == TR_READ || mode == TR_WRITE : mode == TR_WITHOUT;
}

/* Finds each term's row for one row of the first term. False if that row does not match. */
static bool match_row(const tr_world *world, const tr_selection *selection, uint32_t row, uint32_t *rows) {
    const tr_arena *lead = selection->arenas[0];
    const tr_meta *meta = &lead->metas.items[row];
    if (meta->flags & (TR_IS_DISPOSED | TR_IS_PARKED) ||
        (selection->term_count > 1 && !(meta->flags & TR_IS_COMPONENT))) {
        return false;
    }
    rows[0] = row;
    for (uint32_t t = 1; t < selection->term_count; t++) {
        const tr_term_mode mode = selection->terms[t].mode;
        const tr_arena *arena = selection->arenas[t];
        rows[t] =
            TR_LIKELY(tr_is_local(arena) == tr_is_local(lead))
                ? tr_link_get(tr_arena_link(arena, tr_id_type(lead->parents[row]), TR_COMPONENT), meta->parent_slot)
                : row_across(world, lead->parents[row], arena, mode);
        if (rules_out(mode, rows[t])) {
            return false;
        }
    }
    return true;
}

/* The same for a selection of entities. */
TR_NOINLINE static bool match_entity(const tr_selection *selection, uint32_t row, uint32_t *rows) {
    const tr_arena *lead = selection->arenas[0];
    const uint16_t flags = lead->metas.items[row].flags;
    if (flags & TR_IS_DISPOSED) {
        return false;
    }
    const tr_entity_slot entity = tr_entity_at(lead, row);
    for (uint32_t t = 0; t < selection->term_count; t++) {
        rows[t] = tr_entity_row(selection->arenas[t], entity);
        if (rules_out(selection->terms[t].mode, rows[t])) {
            return false;
        }
    }
    rows[selection->term_count] = flags & TR_IS_COMPONENT ? TR_NONE : row;
    return rows[0] == row;
}

bool tr_writes_only_external(const tr_world *world, const tr_term *terms, uint32_t term_count, const uint32_t *rows) {
    bool any = false;
    for (uint32_t t = 0; t < term_count; t++) {
        if (tr_mode_writes(terms[t].mode) && rows[t] != TR_NONE) {
            if (!(world->store.arenas[terms[t].type.number]->metas.items[rows[t]].flags & TR_IS_EXTERNAL)) {
                return false;
            }
            any = true;
        }
    }
    return any;
}

/* How many rows from a matching one on are known to match, from a mere comparison of parents. Components that
 * were added together stay side by side, so this is most often all of them. */
static uint32_t aligned_length(const tr_selection *selection, const uint32_t *rows) {
    const tr_id *parents = selection->arenas[0]->parents + rows[0];
    uint32_t length = UINT32_MAX;
    for (uint32_t t = 0; t < selection->term_count; t++) {
        const tr_arena *arena = selection->arenas[t];
        if (rows[t] == TR_NONE || tr_is_local(arena) || arena->dead.count > 0 || arena->split > 0 ||
            (selection->term_count > 1 && arena->has_children)) {
            return 1;
        }
        length = TR_MIN(length, arena->count - rows[t]);
    }
    uint32_t same = selection->term_count > 1 ? 1 : length;
    for (; same < length; same++) {
        for (uint32_t t = 1; t < selection->term_count; t++) {
            if (!tr_same(selection->arenas[t]->parents[rows[t] + same], parents[same])) {
                return same;
            }
        }
    }
    return same;
}

static bool continues(const tr_selection *selection, const uint32_t *run, const uint32_t *rows) {
    /* A local arena has no array of the parents as users know them, so its spans are of one row. */
    if (tr_is_local(selection->arenas[0])) {
        return false;
    }
    if (selection->entities && (rows[selection->term_count] == TR_NONE) != (run[selection->stride - 1] == TR_NONE)) {
        return false;
    }
    for (uint32_t t = 0; t < selection->term_count; t++) {
        const uint32_t first = run[1 + t];
        if (rows[t] != (first == TR_NONE ? TR_NONE : first + run[0]) ||
            (first != TR_NONE && selection->arenas[t]->split > 0 &&
             tr_arena_contiguous(selection->arenas[t], first) <= run[0])) {
            return false;
        }
    }
    return true;
}

static bool build(const tr_world *world, tr_selection *selection) {
    const uint32_t stride = selection->stride;
    uint32_t *run = NULL;
    selection->runs.count = 0;
    selection->skips_external = false;
    memset(selection->matched, 0, sizeof selection->matched);
    for (uint32_t row = 0; row < selection->arenas[0]->count;) {
        uint32_t rows[TR_MAX_TERMS + 1] = {0};
        const bool matches =
            selection->entities ? match_entity(selection, row, rows) : match_row(world, selection, row, rows);
        if (!matches ||
            (world->store.partial && tr_writes_only_external(world, selection->terms, selection->term_count, rows))) {
            selection->skips_external |= matches;
            row++;
            continue;
        }
        if (!run || !continues(selection, run, rows)) {
            if (!TR_RESERVE(&world->allocator, selection->runs, selection->runs.count + stride)) {
                return false;
            }
            run = selection->runs.items + selection->runs.count;
            selection->runs.count += stride;
            run[0] = 0;
            memcpy(run + 1, rows, (stride - 1) * sizeof *rows);
        }
        const uint32_t length = world->store.partial || selection->entities ? 1 : aligned_length(selection, rows);
        for (uint32_t t = 0; t < selection->term_count; t++) {
            selection->matched[t] += rows[t] == TR_NONE ? 0 : length;
        }
        run[0] += length;
        row += length;
    }
    return true;
}

static tr_selection *find_or_add(tr_world *world, const tr_query_desc *desc, uint32_t term_count) {
    const tr_term *terms = desc->terms;
    tr_arena *lead = world->store.arenas[terms[0].type.number];
    const uint32_t candidates = tr_gather_candidates(world, terms, term_count);
    /* Calls on other threads must not share a selection. */
    tr_selection **first = world->run.call ? &world->run.call->selections : &lead->selections;
    for (tr_selection *selection = *first; selection; selection = selection->next) {
        uint32_t same = 0;
        while (same < term_count && selection->terms[same].type.number == terms[same].type.number &&
               selection->terms[same].mode == terms[same].mode) {
            same++;
        }
        if (same == term_count && selection->term_count == term_count && selection->candidates == candidates &&
            selection->entities == desc->entities) {
            return selection;
        }
    }
    tr_selection *selection = tr_alloc(&world->allocator, 1, sizeof *selection);
    if (selection) {
        *selection = (tr_selection){.next = *first,
                                    .term_count = term_count,
                                    .arenas = {lead},
                                    .entities = desc->entities,
                                    .ids_as_stored = !desc->entities && !tr_is_local(lead),
                                    .stride = term_count + 1 + desc->entities,
                                    .candidates = candidates};
        for (uint32_t t = 0; t < term_count; t++) {
            selection->terms[t] = terms[t];
            selection->arenas[t] = world->store.arenas[terms[t].type.number];
        }
        *first = selection;
    }
    return selection;
}

tr_selection *tr_selection_for(tr_world *world, const tr_query_desc *desc, uint32_t term_count) {
    tr_selection *selection = find_or_add(world, desc, term_count);
    if (!selection) {
        return NULL;
    }
    if (selection->epoch != world->store.epoch) {
        selection->epoch = world->store.epoch;
        selection->readers = 0;
        selection->lent = false;
    }
    uint64_t shape = 1;
    for (uint32_t t = 0; t < term_count; t++) {
        shape += selection->arenas[t]->shape;
    }
    if (selection->shape == shape) {
        selection->lent |= selection->gathered;
        return selection;
    }
    if (selection->readers > 0) {
        if (!TR_RESERVE(&world->allocator, world->store.retired, world->store.retired.count + 1)) {
            return NULL;
        }
        world->store.retired.items[world->store.retired.count++] = selection->runs.items;
        memset(&selection->runs, 0, sizeof selection->runs);
        selection->readers = 0;
    }
    selection->gathered = false;
    selection->shape = build(world, selection) && (selection->lent || tr_gather_plan(selection)) ? shape : 0;
    selection->lent |= selection->gathered;
    return selection->shape ? selection : NULL;
}

void tr_selection_free_list(tr_selection **first, const tr_allocator *allocator) {
    while (*first) {
        tr_selection *selection = *first;
        *first = selection->next;
        for (uint32_t t = 0; t < selection->term_count; t++) {
            tr_gather_release(&selection->gathers[t], allocator);
        }
        tr_free(allocator, selection->runs.items);
        tr_free(allocator, selection);
    }
}

void tr_selection_free_retired(tr_world *world) {
    while (world->store.retired.count > 0) {
        tr_free(&world->allocator, world->store.retired.items[--world->store.retired.count]);
    }
}
