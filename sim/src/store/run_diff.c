#include "run_diff.h"

/* Past this share of the rows, comparing costs more than it saves. */
enum { MAX_SHARE = 4, ALWAYS_WORTH_IT = 64 };

static uint32_t most_rows(const tr_arena *arena) {
    return TR_MAX(arena->count / MAX_SHARE, ALWAYS_WORTH_IT);
}

TR_NOINLINE static bool grow(const tr_arena *arena, tr_row_images *set, uint32_t size) {
    /* The images first, since the room in `rows` vouches for both. */
    const uint32_t capacity = 2 * set->rows.capacity + ALWAYS_WORTH_IT;
    return set->rows.count < 2 * most_rows(arena) &&
           tr_values_reserve(&set->images, arena->allocator, capacity, size, set->rows.count) &&
           TR_RESIZE(arena->allocator, set->rows, capacity);
}

/* Gives a row an image, or with `replace` another one. */
static TR_INLINE void put(const tr_arena *arena, tr_row_images *set, uint32_t row, const void *image, uint32_t size,
                          bool replace) {
    if (!set->places.items[row]) {
        if (set->rows.count == set->rows.capacity && !grow(arena, set, size)) {
            arena->diff->saturated = true;
            return;
        }
        set->rows.items[set->rows.count++] = row;
        set->places.items[row] = set->rows.count;
    } else if (!replace) {
        return;
    }
    tr_copy(tr_image_of_row(set, row, size), image, size);
}

static void remove_at(tr_row_images *set, uint32_t place, uint32_t size) {
    const uint32_t row = set->rows.items[place];
    const uint32_t last = --set->rows.count;
    if (place < last) {
        tr_copy(set->images.bytes + (size_t)place * size, set->images.bytes + (size_t)last * size, size);
        set->rows.items[place] = set->rows.items[last];
        set->places.items[set->rows.items[place]] = place + 1;
    }
    set->places.items[row] = 0;
}

static void clear(tr_row_images *set) {
    while (set->rows.count > 0) {
        set->places.items[set->rows.items[--set->rows.count]] = 0;
    }
}

bool tr_run_diff_begin(tr_arena *arena) {
    tr_run_diff *diff = arena->diff ? arena->diff : tr_alloc_zero(arena->allocator, 1, sizeof *diff);
    arena->diff = diff;
    if (!diff || !TR_RESERVE(arena->allocator, diff->values.places, arena->capacity) ||
        !TR_RESERVE(arena->allocator, diff->records.places, arena->capacity)) {
        return false;
    }
    diff->active = true;
    diff->old_count = arena->count;
    if (arena->newest) {
        arena->newest->compared = true;
    }
    return true;
}

static void drop_first_inverse(const tr_world *world, tr_arena *arena) {
    tr_delta *inverse = arena->diff->inverses;
    arena->diff->inverses = inverse->next;
    tr_recycle(world, arena, inverse);
}

static void drop_inverses(const tr_world *world, tr_arena *arena) {
    while (arena->diff->inverses) {
        drop_first_inverse(world, arena);
    }
}

bool tr_run_diff_undo_newest(const tr_world *world, tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    tr_delta *delta = arena->newest;
    if (!diff || !diff->active || diff->saturated) {
        return false;
    }
    if (!tr_delta_invert(arena, &diff->scratch)) {
        diff->saturated = true;
        drop_inverses(world, arena);
        return false;
    }
    delta->next = diff->inverses;
    diff->inverses = delta;
    diff->old_count = arena->count;
    if (arena->newest) {
        arena->newest->compared = true;
    }
    return true;
}

static void add_images(const tr_arena *arena, const tr_delta *delta, uint32_t end, bool values, bool replace) {
    tr_run_diff *diff = arena->diff;
    for (uint32_t i = 0; values && i < delta->rows.count; i++) {
        if (delta->rows.items[i] < end) {
            put(arena, &diff->values, delta->rows.items[i], delta->values.bytes + (size_t)i * arena->size, arena->size,
                replace);
        }
    }
    for (uint32_t i = 0; i < delta->records.count; i++) {
        if (delta->records.items[i].row < end) {
            put(arena, &diff->records, delta->records.items[i].row, &delta->records.items[i], sizeof(tr_record),
                replace);
        }
    }
}

/* Adds the rows of a whole copy that are not as the arena has them. */
static void add_unequal(const tr_arena *arena, const uint8_t *values, uint32_t count) {
    enum { STRIDE = 16 };
    const size_t size = arena->size;
    for (uint32_t from = 0; from < count && !arena->diff->saturated; from += STRIDE) {
        const uint32_t to = TR_MIN(from + STRIDE, count);
        if (to <= arena->count && memcmp(values + from * size, arena->values + from * size, (to - from) * size) == 0) {
            continue;
        }
        for (uint32_t row = from; row < to; row++) {
            if (row >= arena->count || memcmp(values + row * size, arena->values + row * size, size) != 0) {
                put(arena, &arena->diff->values, row, values + row * size, arena->size, false);
            }
        }
    }
}

/* A row that did not differ was, in the old run too, as its first image in the new run shows it. */
static void follow_new_run(tr_arena *arena, bool values) {
    tr_delta *oldest = NULL;
    for (tr_delta *delta = arena->newest; delta && !delta->compared; delta = delta->older) {
        oldest = delta;
        delta->compared = true;
    }
    for (const tr_delta *delta = oldest; delta; delta = delta->newer) {
        add_images(arena, delta, arena->diff->old_count, values, false);
        if (values && delta->whole) {
            add_unequal(arena, delta->values.bytes, TR_MIN(delta->count, arena->diff->old_count));
            values = false;
        }
        arena->diff->stale = true;
    }
}

static bool is_due(const tr_world *world, const tr_delta *inverse) {
    return inverse &&
           (inverse->tick == world->history.now ? inverse->rank < world->run.rank : inverse->tick < world->history.now);
}

static void follow_both_runs(const tr_world *world, tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    /* A whole copy of the old run's values makes all that came before it moot. */
    const tr_delta *whole = NULL;
    for (const tr_delta *inverse = diff->inverses; is_due(world, inverse); inverse = inverse->next) {
        whole = inverse->whole ? inverse : whole;
    }
    follow_new_run(arena, !whole);
    while (is_due(world, diff->inverses)) {
        const tr_delta *inverse = diff->inverses;
        add_images(arena, inverse, inverse->count, !whole, true);
        if (inverse == whole) {
            clear(&diff->values);
            add_unequal(arena, inverse->values.bytes, inverse->count);
            whole = NULL;
        }
        diff->old_count = inverse->count;
        diff->stale = true;
        drop_first_inverse(world, arena);
    }
}

/* Slots count too, so that the rows of an entity are found by the same slot in both runs unless they all differ. */
static bool is_as_recorded(const tr_arena *arena, const tr_record *old) {
    tr_record now;
    tr_arena_load(arena, old->row, &now);
    return tr_same(now.id, old->id) && tr_same(now.parent, old->parent) && now.place.key == old->place.key &&
           tr_place_compare(&now.place, &old->place) == 0 && now.meta.slot == old->meta.slot &&
           now.meta.parent_slot == old->meta.parent_slot && now.meta.owner == old->meta.owner &&
           !((now.meta.flags ^ old->meta.flags) & TR_STATE_FLAGS);
}

/* Most values differ in their first word, which saves the call. */
static bool is_equal(const uint8_t *a, const uint8_t *b, size_t size) {
    return (size < sizeof(uint64_t) || memcmp(a, b, sizeof(uint64_t)) == 0) && memcmp(a, b, size) == 0;
}

static void remove_equal(const tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    const size_t size = arena->size;
    for (uint32_t i = diff->values.rows.count; i-- > 0;) {
        const uint32_t row = diff->values.rows.items[i];
        if (row >= diff->old_count ||
            (row < arena->count && is_equal(diff->values.images.bytes + i * size, arena->values + row * size, size))) {
            remove_at(&diff->values, i, arena->size);
        }
    }
    const tr_record *records = (const void *)diff->records.images.bytes;
    for (uint32_t i = diff->records.rows.count; i-- > 0;) {
        if (records[i].row >= diff->old_count ||
            (records[i].row < arena->count && is_as_recorded(arena, &records[i]))) {
            remove_at(&diff->records, i, sizeof *records);
        }
    }
}

static void list_rows(const tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    const uint32_t added = arena->count - TR_MIN(diff->old_count, arena->count);
    diff->rows.count = 0;
    if (!TR_RESERVE(arena->allocator, diff->rows, diff->values.rows.count + diff->records.rows.count + added)) {
        diff->saturated = true;
        return;
    }
    for (uint32_t i = 0; i < diff->values.rows.count; i++) {
        diff->rows.items[diff->rows.count++] = diff->values.rows.items[i];
    }
    for (uint32_t i = 0; i < diff->records.rows.count; i++) {
        if (!diff->values.places.items[diff->records.rows.items[i]]) {
            diff->rows.items[diff->rows.count++] = diff->records.rows.items[i];
        }
    }
    for (uint32_t row = diff->old_count; row < arena->count; row++) {
        diff->rows.items[diff->rows.count++] = row;
    }
    diff->saturated |= diff->rows.count > most_rows(arena);
}

const tr_run_diff *tr_run_diff_update(const tr_world *world, tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    if (!diff || !diff->active) {
        return NULL;
    }
    if (!diff->saturated) {
        follow_both_runs(world, arena);
    }
    if (diff->stale && !diff->saturated) {
        remove_equal(arena);
        list_rows(arena);
        diff->stale = false;
    }
    if (diff->saturated) {
        drop_inverses(world, arena);
    }
    return diff->saturated || diff->rows.count > 0 ? diff : NULL;
}

void tr_run_diff_end(const tr_world *world, tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    if (diff) {
        drop_inverses(world, arena);
        clear(&diff->values);
        clear(&diff->records);
        diff->rows.count = 0;
        diff->active = diff->saturated = diff->stale = false;
    }
}

void tr_run_diff_destroy(tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    if (!diff) {
        return;
    }
    void *const blocks[] = {diff->rows.items,           diff->scratch.items,        diff->values.rows.items,
                            diff->values.places.items,  diff->values.images.block,  diff->records.rows.items,
                            diff->records.places.items, diff->records.images.block, diff};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(arena->allocator, blocks[i]);
    }
    arena->diff = NULL;
}

void tr_old_run_record(const tr_arena *arena, uint32_t row, tr_record *record) {
    const uint8_t *image = tr_image_of_row(&arena->diff->records, row, sizeof *record);
    if (image) {
        memcpy(record, image, sizeof *record);
    } else {
        tr_arena_load(arena, row, record);
    }
}

bool tr_run_diff_has_output(const tr_world *world, const tr_arena *arena) {
    tr_delta *output = arena->diff ? arena->diff->inverses : NULL;
    return output && output->swapped && output->tick == world->history.now && output->rank == world->run.rank &&
           tr_values_reserve(&output->values, arena->allocator, arena->capacity, arena->size, output->count);
}

static TR_INLINE void reset(const tr_arena *arena, tr_delta *output, uint32_t row) {
    uint8_t *value = output->values.bytes + (size_t)row * arena->size;
    if (row < arena->diff->old_count) {
        put(arena, &arena->diff->values, row, value, arena->size, true);
    }
    if (row < arena->count) {
        tr_copy(value, arena->values + (size_t)row * arena->size, arena->size);
    }
}

/* The rows must not repeat. */
static void reset_rows(const tr_arena *arena, tr_delta *output, const uint32_t *rows, uint32_t count) {
    /* The old run's buffers have long left the cache, and this overlaps the misses. */
    for (uint32_t i = 0; i < count; i++) {
        tr_prefetch_beyond(output->values.bytes, (size_t)rows[i] * arena->size);
        tr_prefetch_beyond(arena->values, (size_t)rows[i] * arena->size);
    }
    for (uint32_t i = 0; i < count; i++) {
        reset(arena, output, rows[i]);
    }
}

tr_delta *tr_run_diff_take_output(tr_arena *arena) {
    tr_run_diff *diff = arena->diff;
    tr_delta *output = diff->inverses;
    diff->inverses = output->next;
    reset_rows(arena, output, diff->rows.items, diff->rows.count);
    diff->stale = true;
    return output;
}

void tr_run_diff_reset_outputs(tr_arena *arena, tr_delta *output, uint32_t *rows, uint32_t count) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows[left] = rows[i];
        left += !tr_run_diff_has_value(arena, rows[i]);
    }
    reset_rows(arena, output, rows, left);
}
