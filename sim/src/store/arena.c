#include "arena.h"

bool tr_changed_rows_resize(tr_changed_rows *rows, const tr_allocator *allocator, uint32_t capacity) {
    return tr_bitset_resize(&rows->values, allocator, capacity) &&
           tr_bitset_resize(&rows->records, allocator, capacity);
}

void tr_changed_rows_release(tr_changed_rows *rows, const tr_allocator *allocator) {
    tr_free(allocator, rows->values.words);
    tr_free(allocator, rows->records.words);
    *rows = (tr_changed_rows){{0}, {0}};
}

tr_arena *tr_arena_create(const tr_allocator *allocator, const tr_type_info *info, uint16_t type) {
    tr_arena *arena = tr_alloc(allocator, 1, sizeof *arena);
    if (!arena) {
        return NULL;
    }
    *arena =
        (tr_arena){.size = info->layout.size, .unsaved = TR_NONE, .type = type, .info = info, .allocator = allocator};
    if (!tr_arena_resize(arena, TR_MAX(info->capacity, 1))) {
        tr_arena_destroy(arena);
        return NULL;
    }
    return arena;
}

void tr_arena_destroy(tr_arena *arena) {
    const tr_allocator *allocator = arena->allocator;
    for (uint32_t i = 0; i < arena->links.capacity; i++) {
        if (arena->links.items[i]) {
            tr_link_free_pages(arena->links.items[i], allocator, NULL);
            tr_free(allocator, arena->links.items[i]);
        }
    }
    for (uint32_t i = 0; i < TR_ID_INDEXES; i++) {
        tr_free(allocator, arena->by_id[i].entries);
    }
    tr_map_release(&arena->taken_runs, allocator);
    for (uint32_t i = 0; i < TR_MAX_TRACKERS; i++) {
        tr_changed_rows_release(&arena->changed[i], allocator);
    }
    void *const blocks[] = {arena->block ? arena->block->values.block : NULL,
                            arena->block,
                            arena->links.items,
                            arena->metas.items,
                            arena->places.items,
                            arena->slot_rows.items,
                            arena->siblings.items,
                            arena->free_slots.words,
                            arena->by_key.entries,
                            arena->component_links.items,
                            arena->child_links.items,
                            arena->dead.items,
                            arena->saved_values.words,
                            arena->saved_records.words,
                            arena->pending.words,
                            arena->earliest_due.items,
                            arena->earliest_due_in_region.items,
                            arena};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(allocator, blocks[i]);
    }
}

static bool resize_slots(tr_arena *arena, uint32_t capacity) {
    const tr_allocator *allocator = arena->allocator;
    return TR_RESIZE(allocator, arena->slot_rows, capacity) &&
           (!arena->has_children || TR_RESIZE(allocator, arena->siblings, capacity)) &&
           tr_bitset_resize(&arena->free_slots, allocator, capacity);
}

static bool resize_tables(tr_arena *arena, uint32_t capacity) {
    const tr_allocator *allocator = arena->allocator;
    for (uint32_t i = 0; i < TR_MAX_TRACKERS; i++) {
        if (arena->changed[i].values.words && !tr_changed_rows_resize(&arena->changed[i], allocator, capacity)) {
            return false;
        }
    }
    return TR_RESIZE(allocator, arena->metas, capacity) &&
           (!arena->has_children || TR_RESIZE(allocator, arena->places, capacity)) &&
           resize_slots(arena, TR_MAX(capacity, arena->slot_rows.count)) &&
           tr_bitset_resize(&arena->saved_values, allocator, capacity) &&
           tr_bitset_resize(&arena->saved_records, allocator, capacity) &&
           (!arena->info->tracks_pending || tr_bitset_resize(&arena->pending, allocator, capacity));
}

bool tr_arena_resize(tr_arena *arena, uint32_t capacity) {
    tr_values values = {0};
    tr_block *block = tr_alloc(arena->allocator, 1, sizeof(tr_block) + (size_t)capacity * 2 * sizeof(tr_id));
    /* A table that fails to shrink is only larger than it need be. */
    if (!block || !tr_values_reserve(&values, arena->allocator, capacity, arena->size, 0) ||
        (!resize_tables(arena, capacity) && capacity > arena->capacity)) {
        tr_free(arena->allocator, values.block);
        tr_free(arena->allocator, block);
        return false;
    }
    *block = (tr_block){arena->block, values, block->ids + capacity, capacity};
    if (arena->count > 0) {
        memcpy(block->ids, arena->ids, arena->count * sizeof(tr_id));
        memcpy(block->parents, arena->parents, arena->count * sizeof(tr_id));
    }
    if (block->older) {
        block->older->capacity = arena->count;
    }
    arena->block = block;
    arena->values = values.bytes;
    arena->ids = block->ids;
    arena->parents = block->parents;
    arena->split = arena->count;
    arena->capacity = capacity;
    return true;
}

void tr_arena_merge(tr_arena *arena) {
    while (arena->block->older) {
        tr_block *older = arena->block->older;
        const size_t from = older->older ? (size_t)older->older->capacity * arena->size : 0;
        memcpy(arena->values + from, older->values.bytes + from, (size_t)older->capacity * arena->size - from);
        arena->block->older = older->older;
        tr_free(arena->allocator, older->values.block);
        tr_free(arena->allocator, older);
    }
    arena->split = 0;
}

void tr_arena_swap_values(tr_arena *arena, tr_values *other) {
    const tr_values own = arena->block->values;
    arena->block->values = *other;
    arena->values = other->bytes;
    *other = own;
}

void tr_arena_trim_slots(tr_arena *arena, uint32_t end) {
    while (arena->slot_rows.count > end) {
        tr_bitset_remove(&arena->free_slots, --arena->slot_rows.count);
    }
    (void)resize_slots(arena, TR_MAX(arena->capacity, end));
}

static const tr_block *block_holding(const tr_arena *arena, uint32_t row) {
    const tr_block *block = arena->block;
    while (block->older && row < block->older->capacity) {
        block = block->older;
    }
    return block;
}

uint32_t tr_arena_contiguous(const tr_arena *arena, uint32_t row) {
    return TR_MIN(block_holding(arena, row)->capacity, arena->count) - row;
}

uint8_t *tr_arena_older_value(const tr_arena *arena, uint32_t row) {
    return block_holding(arena, row)->values.bytes + (size_t)row * arena->size;
}

static bool allow_children(tr_arena *arena) {
    arena->has_children = arena->has_children || (TR_RESIZE(arena->allocator, arena->places, arena->capacity) &&
                                                  TR_RESIZE(arena->allocator, arena->siblings,
                                                            TR_MAX(arena->capacity, arena->slot_rows.count)));
    return arena->has_children;
}

tr_link *tr_arena_add_link(tr_arena *arena, tr_arena *parent, tr_role role) {
    const tr_allocator *allocator = arena->allocator;
    const uint32_t at = parent->type * 2U + (uint32_t)role;
    tr_link *link = tr_arena_link(arena, parent->type, role);
    if (link) {
        return link;
    }
    if (!TR_RESERVE(allocator, arena->links, at + 1) ||
        !TR_RESERVE(allocator, parent->child_links, parent->child_links.count + 1) ||
        !(role == TR_CHILD ? allow_children(arena)
                           : TR_RESERVE(allocator, arena->component_links, arena->component_links.count + 1))) {
        return NULL;
    }
    link = tr_alloc(allocator, 1, sizeof *link);
    if (!link) {
        return NULL;
    }
    *link = (tr_link){.type = arena->type, .parent_type = parent->type, .role = role};
    arena->links.items[at] = link;
    if (role == TR_COMPONENT) {
        arena->component_links.items[arena->component_links.count++] = link;
    }
    if (arena->info->hidden) {
        return link;
    }
    /* Sorted, because this is the order of a walk, and the order in which links appear is no part of the state. */
    tr_link **links = parent->child_links.items;
    uint32_t i = parent->child_links.count++;
    for (; i > 0 && links[i - 1]->type * 2U + links[i - 1]->role > link->type * 2U + role; i--) {
        links[i] = links[i - 1];
    }
    links[i] = link;
    return link;
}
