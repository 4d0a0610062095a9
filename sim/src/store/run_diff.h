/* How one type differs, during a rollback, between the new run and the old run at the same point.
 *
 * Undoing keeps the old run's deltas as their inverses, which say what each one wrote. The diff then holds the old
 * run's version of just the rows that differ. To move it forward costs only the rows that either run has written since.
 * Both runs must have split their deltas at each point where they are compared. */
#ifndef TR_RUN_DIFF_H
#define TR_RUN_DIFF_H

#include "world.h"

/* A value or a record for each of some rows. */
typedef struct tr_row_images {
    TR_LIST(uint32_t) rows;
    TR_LIST(uint32_t) places; /* by row: one past its place in `rows`, or 0 */
    tr_values images;
} tr_row_images;

static inline uint8_t *tr_image_of_row(const tr_row_images *set, uint32_t row, size_t size) {
    return set->places.items[row] ? set->images.bytes + (set->places.items[row] - 1) * size : NULL;
}

typedef struct tr_run_diff {
    bool active;
    bool saturated; /* too much differs to keep track of, so any row may, until the rollback ends */
    bool stale;
    uint32_t old_count;
    TR_LIST(uint32_t) rows; /* that differ in any way, or that only one run has */
    tr_row_images values, records;
    tr_delta *inverses; /* oldest first, from the point of the last comparison on */
    tr_records scratch;
} tr_run_diff;

/* Call before the journal undoes the type. False if memory runs out. */
bool tr_run_diff_begin(tr_arena *arena);
/* If the diff wants the arena's newest delta, undoes it and takes it. */
bool tr_run_diff_undo_newest(const tr_world *world, tr_arena *arena);
/* Moves the diff forward to the start of the running system, or between steps to now. NULL if nothing differs. */
const tr_run_diff *tr_run_diff_update(const tr_world *world, tr_arena *arena);
void tr_run_diff_end(const tr_world *world, tr_arena *arena);
void tr_run_diff_destroy(tr_arena *arena);

/* Whether the diff has found this row's value to differ. */
static inline bool tr_run_diff_has_value(const tr_arena *arena, uint32_t row) {
    return arena->diff && row < arena->diff->old_count && arena->diff->values.places.items[row];
}

/* These are for a row that the old run had. */
static inline const uint8_t *tr_old_run_value(const tr_arena *arena, uint32_t row) {
    const uint8_t *image = tr_image_of_row(&arena->diff->values, row, arena->size);
    return image ? image : tr_arena_value(arena, row);
}

static inline tr_id tr_old_run_parent(const tr_arena *arena, uint32_t row) {
    const tr_record *image = (const void *)tr_image_of_row(&arena->diff->records, row, sizeof *image);
    return image ? image->parent : arena->parents[row];
}

void tr_old_run_record(const tr_arena *arena, uint32_t row, tr_record *record);

/* Whether the old run's values from after the running entity system are at hand, as a buffer that can be swapped in. */
bool tr_run_diff_has_output(const tr_world *world, const tr_arena *arena);
/* Takes that buffer, with each differing row reset to the arena's value, and moves the diff past it. */
tr_delta *tr_run_diff_take_output(tr_arena *arena);
/* Resets more rows of that buffer, which must not repeat, and overwrites their list. Only rows that were reset may be
 * written. */
void tr_run_diff_reset_outputs(tr_arena *arena, tr_delta *output, uint32_t *rows, uint32_t count);

#endif
