#include "delta.h"

static tr_delta *take_spare(tr_arena *arena, bool swapped) {
    tr_spare_deltas *spares = &arena->spares[swapped];
    tr_delta *delta = spares->first;
    if (!delta) {
        return tr_alloc_zero(arena->allocator, 1, sizeof *delta);
    }
    spares->first = delta->next;
    spares->count--;
    return delta;
}

static void append(tr_arena *arena, tr_delta *delta) {
    delta->rows.count = delta->records.count = delta->splices.count = 0;
    delta->found_rows = delta->found_records = 0;
    tr_map_clear(&delta->finder);
    delta->count = arena->count;
    delta->whole = delta->swapped;
    delta->compared = delta->skipped = false;
    delta->type = arena->type;
    delta->older = arena->newest;
    delta->newer = NULL;
    if (arena->newest) {
        arena->newest->newer = delta;
    }
    arena->newest = delta;
}

tr_delta *tr_delta_open(tr_arena *arena) {
    tr_delta *delta = take_spare(arena, false);
    if (delta) {
        append(arena, delta);
        arena->open = delta;
        arena->unsaved = arena->size > 0 ? arena->count : 0;
    }
    return delta;
}

tr_delta *tr_delta_take_buffer(tr_arena *arena) {
    tr_delta *delta = take_spare(arena, true);
    if (delta && !tr_values_reserve(&delta->values, arena->allocator, arena->capacity, arena->size, 0)) {
        tr_delta_recycle(arena, delta, 0);
        return NULL;
    }
    if (delta) {
        delta->swapped = true;
    }
    return delta;
}

void tr_delta_mark_for_trackers(tr_arena *arena, const tr_delta *delta) {
    for (tr_changed_rows *rows = arena->changed; rows < arena->changed + TR_MAX_TRACKERS; rows++) {
        if (rows->values.words) {
            tr_delta_mark_changed(delta, rows);
        }
    }
}

void tr_delta_swap_in(tr_arena *arena, tr_delta *delta) {
    tr_arena_swap_values(arena, &delta->values);
    arena->rewrites++;
    append(arena, delta);
    tr_delta_mark_for_trackers(arena, delta);
}

void tr_delta_publish(tr_arena *arena) {
    const tr_delta *delta = arena->open;
    for (tr_changed_rows *rows = arena->changed; rows < arena->changed + TR_MAX_TRACKERS; rows++) {
        if (rows->values.words) {
            tr_bitset_add_range(&rows->values, delta->whole ? 0 : delta->count, arena->count);
            tr_bitset_add_range(&rows->records, delta->count, arena->count);
            tr_bitset_add_all(&rows->values, &arena->saved_values);
            tr_bitset_add_all(&rows->records, &arena->saved_records);
        }
    }
}

void tr_delta_close(tr_arena *arena) {
    tr_delta_publish(arena);
    tr_bitset_clear(&arena->saved_values);
    tr_bitset_clear(&arena->saved_records);
    arena->open = NULL;
    arena->unsaved = TR_NONE;
}

void tr_delta_release(tr_delta *delta, const tr_allocator *allocator) {
    tr_free(allocator, delta->rows.items);
    tr_free(allocator, delta->values.block);
    tr_free(allocator, delta->records.items);
    tr_free(allocator, delta->splices.items);
    tr_map_release(&delta->finder, allocator);
}

void tr_delta_unlink(tr_arena *arena, tr_delta *delta) {
    if (delta->older) {
        delta->older->newer = delta->newer;
    }
    *(delta->newer ? &delta->newer->older : &arena->newest) = delta->older;
}

void tr_delta_recycle(tr_arena *arena, tr_delta *delta, uint32_t spares) {
    tr_spare_deltas *kept = &arena->spares[delta->swapped];
    if (kept->count < spares) {
        delta->next = kept->first;
        kept->first = delta;
        kept->count++;
    } else {
        tr_delta_release(delta, arena->allocator);
        tr_free(arena->allocator, delta);
    }
}

void tr_delta_free_all(tr_arena *arena) {
    while (arena->newest) {
        tr_delta *delta = arena->newest;
        arena->newest = delta->older;
        tr_delta_recycle(arena, delta, 0);
    }
    for (size_t kind = 0; kind < TR_COUNT_OF(arena->spares); kind++) {
        while (arena->spares[kind].first) {
            tr_delta_recycle(arena, take_spare(arena, kind), 0);
        }
    }
}

static bool reserve_values(tr_arena *arena, uint32_t count) {
    return tr_values_reserve(&arena->open->values, arena->allocator, count, arena->size, arena->open->rows.count);
}

bool tr_delta_grow_values(tr_arena *arena, uint32_t extra) {
    tr_delta *delta = arena->open;
    const uint32_t capacity = TR_MAX(delta->rows.count + arena->removing + extra, delta->rows.capacity / 2 * 3 + 4);
    /* Values first, since the room in `rows` vouches for both. */
    return reserve_values(arena, capacity) && TR_RESIZE(arena->allocator, delta->rows, capacity);
}

/* tr_delta_add_value in a loop, on locals, since each copy might alias any of the arena's members. */
void tr_delta_add_values(tr_arena *arena, const uint32_t *rows, uint32_t count) {
    tr_delta *delta = arena->open;
    tr_bitset saved = arena->saved_values;
    const uint8_t *values = tr_arena_value(arena, 0);
    const uint32_t size = arena->size;
    const uint32_t unsaved = arena->unsaved;
    uint32_t *const saved_rows = delta->rows.items;
    uint8_t *const images = delta->values.bytes;
    uint32_t at = delta->rows.count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];
        if (row < unsaved && !tr_bitset_has(&saved, row)) {
            tr_bitset_add(&saved, row);
            tr_copy(images + (size_t)at * size, values + (size_t)row * size, size);
            saved_rows[at++] = row;
        }
    }
    delta->rows.count = at;
}

static void scatter(uint8_t *values, const uint32_t *rows, const uint8_t *images, uint32_t count, uint32_t size) {
    for (uint32_t i = 0; i < count; i++) {
        tr_copy(values + (size_t)rows[i] * size, images + (size_t)i * size, size);
    }
}

bool tr_delta_save_whole(tr_arena *arena) {
    tr_delta *delta = arena->open;
    if (arena->unsaved == 0) {
        return true;
    }
    const uint32_t singles = delta->rows.count;
    const uint32_t need = delta->count + singles;
    if ((size_t)need * arena->size > delta->values.capacity &&
        !reserve_values(arena, need + TR_MIN(need / 8, arena->capacity - delta->count + singles))) {
        return false;
    }
    /* The single images are older than the arena's values, so they go on top of the copy. The rows that the
     * delta started with all lie in the oldest block. */
    const size_t bytes = (size_t)delta->count * arena->size;
    memcpy(delta->values.bytes + bytes, delta->values.bytes, (size_t)singles * arena->size);
    memcpy(delta->values.bytes, tr_arena_value(arena, 0), bytes);
    scatter(delta->values.bytes, delta->rows.items, delta->values.bytes + bytes, singles, arena->size);
    delta->rows.count = 0;
    delta->whole = true;
    arena->rewrites++;
    arena->unsaved = 0;
    return true;
}

void tr_delta_apply_values(const tr_delta *delta, uint8_t *values, uint32_t size) {
    if (delta->whole) {
        memcpy(values, delta->values.bytes, (size_t)delta->count * size);
    } else {
        scatter(values, delta->rows.items, delta->values.bytes, delta->rows.count, size);
    }
}

void tr_delta_mark_values(const tr_delta *delta, tr_bitset *rows) {
    tr_bitset_add_range(rows, 0, delta->whole ? delta->count : 0);
    tr_bitset set = *rows;
    for (uint32_t i = 0, count = delta->rows.count; i < count; i++) {
        tr_bitset_add(&set, delta->rows.items[i]);
    }
}

void tr_delta_mark_changed(const tr_delta *delta, tr_changed_rows *rows) {
    tr_delta_mark_values(delta, &rows->values);
    for (uint32_t i = 0; i < delta->records.count; i++) {
        tr_bitset_add(&rows->records, delta->records.items[i].row);
    }
}
