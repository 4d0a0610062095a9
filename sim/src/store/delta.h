/* A delta holds what one type looked like before one step, or before one run of edits: an image of each row,
 * taken before the row was first overwritten or removed. Rows that were added need no image. A step has several deltas
 * for a type that entity systems use; see tr_journal_split. */
#ifndef TR_DELTA_H
#define TR_DELTA_H

#include "arena.h"
#include "sim/src/base/map.h"

typedef TR_LIST(tr_record) tr_records;

typedef struct tr_delta {
    TR_LIST(uint32_t) rows; /* whose images are in `values`, in that order; each at most once */
    tr_values values;
    uint32_t count; /* rows that the type had */
    bool whole;     /* `values` is instead a copy of all `count` values */
    bool swapped;   /* that copy is the buffer which the arena had before an entity system wrote the next one */
    bool edit;
    bool unsealed; /* its step or edit can still be aborted */
    bool compared; /* see run_diff.h */
    bool skipped;  /* of foreign state: the save at its end was skipped; see foreign_skip.h */
    uint16_t type;
    uint16_t rank; /* of the system that opened it */
    tr_records records;
    TR_LIST(tr_splice) splices;
    tr_tick tick;
    struct tr_delta *older, *newer; /* of the same type */
    struct tr_delta *next;          /* of the same tick */
    /* For finding one image. Built by the first reader that wants it, up to these counts. */
    tr_map finder;
    uint32_t found_rows, found_records;
} tr_delta;

/* Starts a delta at the arena's present state, as the newest of its chain. NULL if memory runs out. */
tr_delta *tr_delta_open(tr_arena *arena);
/* A delta that is in no chain, with a buffer that has room for the arena's capacity. NULL if memory runs out. */
tr_delta *tr_delta_take_buffer(tr_arena *arena);
/* Makes that buffer the arena's values, and the delta the newest of its chain, with the values that the arena had. */
void tr_delta_swap_in(tr_arena *arena, tr_delta *delta);
/* Marks the rows that the open delta has touched so far as changed, for each tracker. */
void tr_delta_publish(tr_arena *arena);
void tr_delta_close(tr_arena *arena);
/* Takes a closed delta out of its chain. */
void tr_delta_unlink(tr_arena *arena, tr_delta *delta);
/* Frees a delta that is in no chain, or keeps it as one of at most `spares`. */
void tr_delta_recycle(tr_arena *arena, tr_delta *delta, uint32_t spares);
void tr_delta_release(tr_delta *delta, const tr_allocator *allocator);
void tr_delta_free_all(tr_arena *arena);

/* Room in the open delta for `extra` more images or splices, beyond what the removing rows will need. */
bool tr_delta_grow_values(tr_arena *arena, uint32_t extra);
/* Replaces the open delta's single images with one copy of all values. */
bool tr_delta_save_whole(tr_arena *arena);

/* Writes the images of values into an array laid out like the arena's. */
void tr_delta_apply_values(const tr_delta *delta, uint8_t *values, uint32_t size);
/* Adds the rows that the delta has images of to a set, or to a tracker's. */
void tr_delta_mark_values(const tr_delta *delta, tr_bitset *rows);
void tr_delta_mark_changed(const tr_delta *delta, tr_changed_rows *rows);
void tr_delta_mark_for_trackers(tr_arena *arena, const tr_delta *delta);

/* Puts the arena back as it was before `oldest`. Its deltas stay in the chain. Never allocates. */
void tr_delta_undo(tr_arena *arena, const tr_delta *oldest);
/* Undoes the newest delta, and turns it into its own inverse: it leaves the chain, and has the row count and the images
 * from after its changes. `scratch` is a list to exchange for its records. False, with nothing changed, if memory runs
 * out. */
bool tr_delta_invert(tr_arena *arena, tr_records *scratch);
/* Fills `merged` with the count and images of one delta that would span from `oldest` to now. False if memory runs out.
 */
bool tr_delta_merge(const tr_arena *arena, const tr_delta *oldest, tr_delta *merged);

/* Going back to before `oldest`, the delta whose values to apply first: those newer than a whole copy are moot. */
static inline const tr_delta *tr_delta_first_applied(const tr_delta *oldest) {
    while (!oldest->whole && oldest->newer) {
        oldest = oldest->newer;
    }
    return oldest;
}

/* Whether nodes came, went, moved or changed owner while the delta was open. */
static inline bool tr_delta_reshaped(const tr_delta *delta, const tr_arena *arena) {
    return delta->records.count > 0 || delta->count != (delta->newer ? delta->newer->count : arena->count);
}

/* Whether a closed delta has nothing to undo, as after a call that failed or found nothing to write. */
static inline bool tr_delta_is_empty(const tr_delta *delta, const tr_arena *arena) {
    return !tr_delta_reshaped(delta, arena) && delta->rows.count == 0 && !delta->whole;
}

/* The oldest delta that came after `tick`, or NULL. */
static inline tr_delta *tr_delta_after(const tr_arena *arena, tr_tick tick) {
    tr_delta *oldest = NULL;
    for (tr_delta *delta = arena->newest; delta && delta->tick > tick; delta = delta->older) {
        oldest = delta;
    }
    return oldest;
}

static inline bool tr_delta_has_room(const tr_arena *arena, uint32_t values) {
    return arena->open->rows.count + arena->removing + values <= arena->open->rows.capacity;
}

static inline bool tr_delta_reserve_values(tr_arena *arena, uint32_t extra) {
    return TR_LIKELY(tr_delta_has_room(arena, extra)) || arena->unsaved == 0 || tr_delta_grow_values(arena, extra);
}

static inline bool tr_delta_reserve_records(tr_arena *arena, uint32_t extra) {
    return TR_RESERVE(arena->allocator, arena->open->records, arena->open->records.count + arena->removing + extra);
}

static inline bool tr_delta_reserve_splices(tr_arena *arena, uint32_t extra) {
    return TR_RESERVE(arena->allocator, arena->open->splices, arena->open->splices.count + arena->removing + extra);
}

static inline bool tr_value_is_saved(const tr_arena *arena, uint32_t row) {
    return row >= arena->unsaved || tr_bitset_has(&arena->saved_values, row);
}

static inline bool tr_record_is_saved(const tr_arena *arena, uint32_t row) {
    return row >= arena->open->count || tr_bitset_has(&arena->saved_records, row);
}

/* These need the room to be reserved. */
void tr_delta_add_values(tr_arena *arena, const uint32_t *rows, uint32_t count); /* skips saved ones and TR_NONE */

static inline uint8_t *tr_delta_add_image(tr_arena *arena, uint32_t row, uint8_t *value) {
    tr_delta *delta = arena->open;
    const uint32_t size = arena->size;
    const uint32_t at = delta->rows.count++;
    delta->rows.items[at] = row;
    tr_bitset_add(&arena->saved_values, row);
    uint8_t *image = delta->values.bytes + (size_t)at * size;
    tr_prefetch_onward(image);
    tr_copy(image, value, size);
    return value;
}

static inline void tr_delta_add_value(tr_arena *arena, uint32_t row) {
    tr_delta_add_image(arena, row, tr_arena_value(arena, row));
}

static TR_INLINE void tr_delta_add_row(tr_arena *arena, uint32_t row) {
    if (!tr_record_is_saved(arena, row)) {
        tr_bitset_add(&arena->saved_records, row);
        tr_record *image = &arena->open->records.items[arena->open->records.count++];
        tr_prefetch_onward(image);
        tr_arena_load(arena, row, image);
    }
    if (!tr_value_is_saved(arena, row)) {
        tr_delta_add_value(arena, row);
    }
}

static inline void tr_delta_add_splice(tr_arena *arena, tr_splice splice) {
    arena->open->splices.items[arena->open->splices.count++] = splice;
}

#endif
