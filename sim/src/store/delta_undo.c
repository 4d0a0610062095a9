/* Going back through deltas. */
#include "delta.h"

static void vacate(tr_arena *arena, uint32_t row) {
    tr_arena_unindex(arena, row);
    tr_arena_free_slot(arena, row);
}

enum { PREFETCHED_RECORDS = 256 };

static void prefetch_return(tr_arena *arena, const tr_record *record) {
    tr_arena_prefetch_record(arena, record->row);
    tr_link_prefetch(tr_arena_link_of(arena, record->parent, &record->meta), record->meta.parent_slot);
    TR_PREFETCH(&arena->slot_rows.items[record->meta.slot]);
    if (!(record->meta.flags & TR_IS_IMPLIED)) {
        tr_arena_prefetch_id(arena, record->id);
    }
}

/* Every touched row leaves the indexes before any returns, since a node may have changed rows. */
static void undo_tree(tr_arena *arena, const tr_delta *delta) {
    for (uint32_t i = 0; i < TR_MIN(delta->records.count, PREFETCHED_RECORDS); i++) {
        prefetch_return(arena, &delta->records.items[i]);
    }
    for (uint32_t i = delta->splices.count; i-- > 0;) {
        tr_siblings_undo(arena->siblings.items, &delta->splices.items[i]);
    }
    for (uint32_t row = delta->count; row < arena->count; row++) {
        vacate(arena, row);
    }
    for (uint32_t i = 0; i < delta->records.count; i++) {
        if (delta->records.items[i].row < arena->count) {
            vacate(arena, delta->records.items[i].row);
        }
    }
    for (uint32_t i = 0; i < delta->records.count; i++) {
        tr_arena_put(arena, &delta->records.items[i]);
    }
    arena->shape += delta->records.count > 0 || delta->count != arena->count;
    arena->count = delta->count;
    arena->rewrites++;
    tr_delta_mark_for_trackers(arena, delta);
    if (tr_is_scheduled(arena->info->category)) {
        tr_delta_mark_values(delta, &arena->pending);
    }
}

void tr_delta_undo(tr_arena *arena, const tr_delta *oldest) {
    const tr_delta *first = tr_delta_first_applied(oldest);
    bool applying = false;
    for (const tr_delta *delta = arena->newest; delta != oldest->older; delta = delta->older) {
        applying = applying || delta == first;
        if (applying) {
            tr_delta_apply_values(delta, arena->values, arena->size);
        }
        undo_tree(arena, delta);
    }
}

static bool reserve_inverse(tr_arena *arena, tr_delta *delta, uint32_t added) {
    if (delta->whole) {
        return tr_values_reserve(&delta->values, arena->allocator, arena->capacity, arena->size, delta->count);
    }
    const uint32_t images = delta->rows.count + added;
    return images <= delta->rows.capacity ||
           (tr_values_reserve(&delta->values, arena->allocator, images, arena->size, delta->rows.count) &&
            TR_RESIZE(arena->allocator, delta->rows, images));
}

static void swap_bytes(uint8_t *a, uint8_t *b, uint32_t size) {
    uint8_t held[64];
    for (uint32_t at = 0; at < size; at += sizeof held) {
        const uint32_t part = TR_MIN(size - at, (uint32_t)sizeof held);
        tr_copy(held, a + at, part);
        tr_copy(a + at, b + at, part);
        tr_copy(b + at, held, part);
    }
}

/* The arena had `after` rows. */
static void invert_values(tr_arena *arena, tr_delta *delta, uint32_t after) {
    const size_t size = arena->size;
    if (delta->whole) {
        tr_arena_swap_values(arena, &delta->values);
        /* The room in `rows` must not promise more than the other buffer has. */
        if (delta->rows.capacity * size > delta->values.capacity) {
            (void)TR_RESIZE(arena->allocator, delta->rows, 0);
        }
        return;
    }
    for (uint32_t i = 0; i < delta->rows.count; i++) {
        swap_bytes(arena->values + delta->rows.items[i] * size, delta->values.bytes + i * size, arena->size);
    }
    for (uint32_t row = delta->count; size > 0 && row < after; row++) {
        tr_copy(delta->values.bytes + delta->rows.count * size, arena->values + row * size, arena->size);
        delta->rows.items[delta->rows.count++] = row;
    }
}

bool tr_delta_invert(tr_arena *arena, tr_records *scratch) {
    tr_delta *delta = arena->newest;
    const uint32_t after = arena->count;
    const uint32_t added = after - TR_MIN(delta->count, after);
    if (!TR_RESERVE(arena->allocator, *scratch, delta->records.count + added) ||
        !reserve_inverse(arena, delta, added)) {
        return false;
    }
    scratch->count = 0;
    for (uint32_t i = 0; i < delta->records.count; i++) {
        if (delta->records.items[i].row < after) {
            tr_arena_load(arena, delta->records.items[i].row, &scratch->items[scratch->count++]);
        }
    }
    for (uint32_t row = delta->count; row < after; row++) {
        tr_arena_load(arena, row, &scratch->items[scratch->count++]);
    }
    undo_tree(arena, delta);
    invert_values(arena, delta, after);
    if (scratch->count > 0 || delta->records.count > 0) {
        const tr_records before = delta->records;
        delta->records = *scratch;
        *scratch = before;
    }
    delta->count = after;
    tr_delta_unlink(arena, delta);
    return true;
}

/* Sets `first` if this is the first time that the key is seen. */
static bool see(tr_delta *merged, const tr_allocator *allocator, uint64_t key, bool *first) {
    uint32_t *seen = tr_map_put(&merged->finder, allocator, key);
    *first = seen && (*seen)++ == 0;
    return seen != NULL;
}

static bool merge_images(const tr_arena *arena, const tr_delta *delta, tr_delta *merged) {
    const tr_allocator *allocator = arena->allocator;
    const size_t size = arena->size;
    const uint32_t singles = merged->whole ? 0 : delta->rows.count;
    bool first = false;
    bool ok = TR_RESERVE(allocator, merged->records, merged->records.count + delta->records.count) &&
              TR_RESERVE(allocator, merged->rows, merged->rows.count + singles) &&
              tr_values_reserve(&merged->values, allocator, merged->whole ? 0 : merged->rows.capacity, size,
                                merged->rows.count);
    for (uint32_t i = 0; ok && i < delta->records.count; i++) {
        const tr_record *record = &delta->records.items[i];
        ok = see(merged, allocator, UINT64_C(1) << 32 | record->row, &first);
        if (first && record->row < merged->count) {
            merged->records.items[merged->records.count++] = *record;
        }
    }
    for (uint32_t i = 0; ok && i < singles; i++) {
        ok = see(merged, allocator, delta->rows.items[i], &first);
        if (first && delta->rows.items[i] < merged->count) {
            tr_copy(merged->values.bytes + merged->rows.count * size, delta->values.bytes + i * size, arena->size);
            merged->rows.items[merged->rows.count++] = delta->rows.items[i];
        }
    }
    return ok;
}

bool tr_delta_merge(const tr_arena *arena, const tr_delta *oldest, tr_delta *merged) {
    const tr_delta *first = tr_delta_first_applied(oldest);
    merged->rows.count = merged->records.count = 0;
    merged->count = oldest->count;
    merged->whole = first->whole;
    tr_map_clear(&merged->finder);
    bool ok = !first->whole || tr_values_reserve(&merged->values, arena->allocator, arena->capacity, arena->size, 0);
    for (const tr_delta *delta = first; ok && first->whole && delta != oldest->older; delta = delta->older) {
        tr_delta_apply_values(delta, merged->values.bytes, arena->size);
    }
    for (const tr_delta *delta = oldest; ok && delta; delta = delta->newer) {
        ok = merge_images(arena, delta, merged);
    }
    return ok;
}
