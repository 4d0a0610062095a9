/* Keeps an index up to date with its type's rows.
 *
 * The tracker only makes a row a suspect. An open delta reports its rows again and again, and one that has saved a
 * whole type reports them all, so each suspect is compared with what the index holds before anything is built. */
#include "sim/src/store/guard.h"
#include "state.h"

/* An overlay may hold one member in this many. Past that, a new base is about as cheap, and faster to query. */
enum { OVERLAY_SHARE = 8 };
/* With fewer members than one in this many rows, listing them beats a pass over all rows. */
enum { SPARSE_SHARE = 16 };

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a declarator */
#define EACH_ROW(row, set) \
    for (uint32_t row = tr_bitset_next(set, 0); row != TR_NONE; row = tr_bitset_next(set, row + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* How many members a set has, or some number above `most`. */
static uint32_t count_up_to(tr_bitset *set, uint32_t most) {
    uint32_t count = 0;
    for (uint32_t word = tr_bitset_next_word(set, 0); word != TR_NONE && count <= most;
         word = tr_bitset_next_word(set, word + 1)) {
        count += tr_bit_count(set->words[word]);
    }
    return count;
}

static uint32_t overlay_limit(const tr_space_index *index) {
    const uint32_t members = tr_version_base(index->current)->member_count;
    return members > TR_FEW_MEMBERS ? members / OVERLAY_SHARE : 0;
}

/* The sets never shrink, so they also have room for the rows of every saved version. */
static bool reserve_rows(tr_space_index *index, const tr_arena *arena, const tr_changed_rows *changed) {
    const uint32_t words = TR_MAX(changed->values.word_count, changed->records.word_count);
    return words <= index->suspect.word_count || (tr_bitset_resize(&index->stale, arena->allocator, words * 64) &&
                                                  tr_bitset_resize(&index->suspect, arena->allocator, words * 64));
}

static void add_suspects(tr_space_index *index, const tr_arena *arena, tr_changed_rows *changed) {
    index->outdated = true;
    tr_bitset_add_all(&index->suspect, &changed->records);
    const uint32_t limit = overlay_limit(index) + TR_FEW_MEMBERS;
    index->all_suspect = index->all_suspect || count_up_to(&changed->values, limit) > limit;
    if (!index->all_suspect) {
        EACH_ROW(row, &changed->values) {
            if (tr_row_is_member(&index->format, arena, row)) {
                tr_bitset_add(&index->suspect, row);
            }
        }
    }
}

/* Moves the tracker's marks to each index of the arena's type, apart from `except`. */
static bool collect_changes(tr_spaces *spaces, tr_arena *arena, const tr_space_index *except) {
    tr_changed_rows *changed = tr_tracked_rows(&spaces->tracker, arena);
    if (!changed) {
        return false;
    }
    for (uint32_t number = 1; number <= spaces->count; number++) {
        tr_space_index *index = spaces->indexes[number];
        if (index->format.info.type != arena->type) {
            continue;
        }
        if (!reserve_rows(index, arena, changed)) {
            return false;
        }
        if (index->current && index != except) {
            add_suspects(index, arena, changed);
        }
    }
    tr_bitset_clear(&changed->values);
    tr_bitset_clear(&changed->records);
    tr_typeset_remove(&spaces->tracker.changed, arena->type);
    return true;
}

static bool is_unchanged(const tr_member_format *format, const tr_arena *arena, const tr_member *member) {
    tr_any_member now;
    tr_member_load(&now.member, format, arena, member->row);
    return memcmp(&now, member, format->stride) == 0;
}

/* Makes a suspect of each member whose value has changed. False as soon as there are more than `*room`. */
static TR_INLINE bool compare_grid(tr_space_index *index, const tr_arena *arena, const tr_grid *grid, uint32_t *room,
                                   bool plain) {
    const size_t stride = plain ? TR_PLAIN_STRIDE : index->format.stride;
    const uint8_t *const positions = arena->values + index->format.info.position_offset;
    const size_t size = arena->size;
    const uint32_t row_count = arena->count;
    for (const uint8_t *at = grid->members, *end = at + grid->count * stride; at != end; at += stride) {
        const tr_member *member = (const void *)at;
        if (TR_LIKELY(member->row >= row_count ||
                      (plain ? memcmp(member->words, positions + member->row * size, sizeof(tr_vec2)) == 0
                             : is_unchanged(&index->format, arena, member)))) {
            continue;
        }
        tr_bitset_add(&index->suspect, member->row);
        if ((*room)-- == 0) {
            return false;
        }
    }
    return true;
}

static bool compare_all(tr_space_index *index, const tr_arena *arena) {
    const tr_space_version *base = tr_version_base(index->current);
    const bool plain = tr_format_is_plain(&index->format) && arena->split == 0;
    uint32_t room = overlay_limit(index);
    for (const tr_grid *grid = base->grids; grid < base->grids + base->grid_count; grid++) {
        if (!(plain ? compare_grid(index, arena, grid, &room, true) : compare_grid(index, arena, grid, &room, false))) {
            return false;
        }
    }
    tr_bitset_add_all(&index->suspect, &index->stale);
    return true;
}

/* Puts one row's stale bit right. Returns whether the current version may be wrong about the row. */
static bool examine(tr_space_index *index, const tr_arena *arena, uint32_t row) {
    const tr_space_version *base = tr_version_base(index->current);
    const bool was_stale = tr_bitset_has(&index->stale, row);
    bool stale = row < base->row_count;
    bool wrong = stale || was_stale;
    if (tr_row_is_member(&index->format, arena, row)) {
        tr_any_member now;
        tr_member_load(&now.member, &index->format, arena, row);
        stale = !tr_version_has(base, &index->format, &now.member);
        wrong = stale != was_stale || (stale && !tr_version_has(index->current, &index->format, &now.member));
    }
    if (stale) {
        tr_bitset_add(&index->stale, row);
    } else {
        tr_bitset_remove(&index->stale, row);
    }
    return wrong;
}

/* Room for a list of stale rows, a list of members, and a build's own scratch space. */
static bool reserve_scratch(tr_space_index *index, const tr_arena *arena, uint32_t stale, uint32_t members) {
    return TR_RESERVE(arena->allocator, index->scratch, stale + 3 * members + 1);
}

static uint32_t list_members_among(const tr_space_index *index, const tr_arena *arena, tr_bitset *set, uint32_t *rows) {
    uint32_t count = 0;
    EACH_ROW(row, set) {
        rows[count] = row;
        count += tr_row_is_member(&index->format, arena, row);
    }
    return count;
}

static uint32_t list_all_members(const tr_space_index *index, const tr_arena *arena, uint32_t *rows) {
    const tr_space_info info = index->format.info;
    const tr_id *const parents = arena->parents;
    const uint32_t row_count = arena->count;
    const bool compacted = arena->dead.count == 0;
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        rows[count] = row;
        count += compacted ? tr_space_has(&info, parents[row]) : tr_row_is_member(&index->format, arena, row);
    }
    return count;
}

static void suspect_all_members(tr_space_index *index) {
    const tr_space_version *base = tr_version_base(index->current);
    for (const tr_grid *grid = base->grids; grid < base->grids + base->grid_count; grid++) {
        for (uint32_t i = 0; i < grid->count; i++) {
            tr_bitset_add(&index->suspect, tr_grid_member(grid, index->format.stride, i)->row);
        }
    }
    tr_bitset_add_all(&index->suspect, &index->stale);
}

/* Lists the members at the start of the scratch space. TR_NONE if memory runs out. */
static uint32_t list_members(tr_space_index *index, const tr_arena *arena) {
    const tr_space_version *base = index->current ? tr_version_base(index->current) : NULL;
    const uint32_t few = arena->count / SPARSE_SHARE;
    if (base && base->member_count < few) {
        /* Each member is in the base, or stale, or a suspect. */
        suspect_all_members(index);
        const uint32_t most = count_up_to(&index->suspect, few);
        if (most <= few) {
            return reserve_scratch(index, arena, 0, most)
                       ? list_members_among(index, arena, &index->suspect, index->scratch.items)
                       : TR_NONE;
        }
    }
    return TR_RESERVE(arena->allocator, index->scratch, arena->count + 1)
               ? list_all_members(index, arena, index->scratch.items)
               : TR_NONE;
}

/* Gives back what an index needed only while it had far more members. */
static void trim(tr_space_index *index, const tr_arena *arena, uint32_t members) {
    const uint32_t generous = 4 * members + 4096;
    tr_pool_free_from(&index->pool, arena->allocator, (uint64_t)generous * index->format.stride);
    if (index->scratch.capacity / 8 > generous) {
        (void)TR_RESIZE(arena->allocator, index->scratch, generous);
    }
}

static tr_space_version *build_base(tr_space_index *index, const tr_arena *arena) {
    const uint32_t count = list_members(index, arena);
    if (count == TR_NONE || !reserve_scratch(index, arena, 0, count)) {
        return NULL;
    }
    /* First, so that the new base can have the old one's memory if no saved version needs that. */
    tr_space_version_release(NULL, index->current);
    index->current = NULL;
    tr_bitset_clear(&index->stale);
    trim(index, arena, count);
    tr_version_desc desc = {{&index->format, arena, index->scratch.items, count},
                            .scratch = index->scratch.items + count};
    /* A few members share one list, whatever their sizes. */
    desc.shift = count > TR_FEW_MEMBERS ? tr_cell_size_choose(&index->cell_size, &desc.members) : 63;
    return tr_version_build(&index->pool, arena->allocator, &desc);
}

static tr_space_version *build_overlay(tr_space_index *index, const tr_arena *arena, uint32_t stale_count) {
    if (!reserve_scratch(index, arena, stale_count, stale_count)) {
        return NULL;
    }
    uint32_t *const stale_rows = index->scratch.items;
    uint32_t *const rows = stale_rows + stale_count;
    uint32_t listed = 0;
    uint32_t count = 0;
    EACH_ROW(row, &index->stale) {
        stale_rows[listed++] = rows[count] = row;
        count += tr_row_is_member(&index->format, arena, row);
    }
    tr_space_version *base = tr_version_base(index->current);
    const tr_version_desc desc = {
        {&index->format, arena, rows, count}, base->shift, base, stale_rows, stale_count, rows + count};
    tr_space_version *overlay = tr_version_build(&index->pool, arena->allocator, &desc);
    if (overlay) {
        overlay->overlay_costs = index->current->overlay_costs + stale_count;
    }
    return overlay;
}

/* Marks a row stale without a look at the base, which is slow once that has left the cache. */
static bool assume_changed(tr_space_index *index, const tr_arena *arena, uint32_t row) {
    if (!tr_row_is_member(&index->format, arena, row)) {
        return examine(index, arena, row);
    }
    tr_bitset_add(&index->stale, row);
    return true;
}

/* Returns a reference to a version of the rows as they are now, or NULL if memory runs out. If the current version is
 * `restored`, its suspects are known to differ, and a new base would not pay off in later ticks. */
static tr_space_version *next_version(tr_space_index *index, const tr_arena *arena, bool restored) {
    tr_space_version *current = index->current;
    if (!current) {
        return build_base(index, arena);
    }
    /* The tracker does not mark a row for having gone off the end. */
    tr_bitset_add_range(&index->suspect, TR_MIN(current->row_count, arena->count),
                        TR_MAX(current->row_count, arena->count));
    const uint32_t limit = overlay_limit(index);
    if ((index->all_suspect && !compare_all(index, arena)) || count_up_to(&index->suspect, 2 * limit) > 2 * limit) {
        return build_base(index, arena);
    }
    bool wrong = current->row_count != arena->count;
    EACH_ROW(row, &index->suspect) {
        wrong |= restored ? assume_changed(index, arena, row) : examine(index, arena, row);
    }
    if (!wrong) {
        current->references++;
        return current;
    }
    const uint32_t stale_count = count_up_to(&index->stale, limit);
    /* Once overlays have cost as much as a base would, it is time for one. */
    const bool worn = !restored && current->overlay_costs > tr_version_base(current)->member_count;
    return stale_count > limit || worn ? build_base(index, arena) : build_overlay(index, arena, stale_count);
}

static void set_current(tr_space_index *index, tr_space_version *version) {
    tr_space_version_release(NULL, index->current);
    index->current = version;
    index->outdated = index->all_suspect = false;
    tr_bitset_clear(&index->suspect);
}

static tr_status finish(tr_world *world, tr_space_index *index, tr_space_version *version) {
    set_current(index, version);
    tr_view_2d_set(&index->view, &index->format, version);
    return version ? TR_OK : tr_out_of_memory(world);
}

tr_status tr_space_refresh(tr_world *world, uint32_t space) {
    tr_spaces *spaces = world->spaces;
    tr_space_index *index = spaces->indexes[space];
    tr_arena *arena = world->store.arenas[index->format.info.type];
    if (arena->open) {
        tr_delta_publish(arena);
    }
    if ((arena->open || !index->current || tr_typeset_has(&spaces->tracker.changed, arena->type)) &&
        !collect_changes(spaces, arena, NULL)) {
        return finish(world, index, NULL);
    }
    return index->current && !index->outdated ? TR_OK : finish(world, index, next_version(index, arena, false));
}

void tr_space_note_reach(tr_world *world, uint32_t space, uint64_t reach) {
    tr_space_index *index = world->spaces->indexes[space];
    const uint64_t radius = reach + (uint64_t)index->format.shared_size[0];
    if (radius > 0 && radius >> TR_RADIUS_BITS == 0) {
        index->cell_size.query_shifts |= UINT64_C(2) << tr_bit_length(radius - 1);
    }
}

tr_space_version *tr_space_save(tr_world *world, uint32_t space) {
    tr_space_version *version = world->spaces->indexes[space]->current;
    if (version) {
        version->references++;
    }
    return version;
}

tr_status tr_space_restore(tr_world *world, uint32_t space, const tr_space_version *version, const uint32_t *rows,
                           uint32_t count) {
    tr_space_index *index = world->spaces->indexes[space];
    tr_arena *arena = world->store.arenas[index->format.info.type];
    if (!collect_changes(world->spaces, arena, index)) {
        return finish(world, index, NULL);
    }
    /* The count of references is no part of what a version holds. */
    tr_space_version *start = (tr_space_version *)version;
    start->references++;
    set_current(index, start);
    tr_bitset_clear(&index->stale);
    for (uint32_t i = 0; i < start->stale_count; i++) {
        tr_bitset_add(&index->stale, start->stale_rows[i]);
    }
    /* Of the rows that are no members now, an index with few members need look only at its own. */
    const bool few = tr_version_base(start)->member_count + start->stale_count < count;
    if (few) {
        suspect_all_members(index);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (few ? tr_row_is_member(&index->format, arena, rows[i]) : rows[i] < arena->count) {
            tr_bitset_add(&index->suspect, rows[i]);
        }
    }
    return finish(world, index, next_version(index, arena, true));
}
