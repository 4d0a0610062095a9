/* Looking at a type as it was at an earlier tick, without changing it. A row as of that tick is its first image
 * in the deltas since, or the present row if it has none. */
#ifndef TR_AS_OF_H
#define TR_AS_OF_H

#include "sim/src/store/world.h"

typedef struct tr_as_of {
    tr_arena *arena;
    tr_delta *oldest; /* the first delta since, or NULL */
    uint32_t count;   /* rows at that tick */
} tr_as_of;

/* Refuses unless the world is idle and the tick is in its window. `call` names the public function. */
tr_status tr_require_tick(tr_world *world, tr_tick tick, const char *call);
/* The same, and saves any changed foreign state into its arena. */
tr_status tr_require_flushed(tr_world *world, tr_tick tick, const char *call);
/* Refuses unless the caller controls the world, and the tick is not before the final one. */
tr_status tr_require_rewindable(tr_world *world, tr_tick tick, const char *call);

tr_as_of tr_arena_as_of(tr_arena *arena, tr_tick tick);

/* Call these before tr_as_of_record and tr_as_of_value. False if memory runs out. */
bool tr_as_of_index_records(const tr_as_of *past);
bool tr_as_of_index_values(const tr_as_of *past);

/* The row that a node had then, or TR_NONE. */
uint32_t tr_as_of_row(const tr_world *world, const tr_as_of *past, tr_id id);
/* NULL if the row's record is still the same. */
const tr_record *tr_as_of_image(const tr_as_of *past, uint32_t row);
void tr_as_of_record(const tr_as_of *past, uint32_t row, tr_record *record);
const uint8_t *tr_as_of_value(const tr_as_of *past, uint32_t row);

/* Turns `values`, a copy of the present ones in the rows of interest, into those of the past. It needs room for
 * the arena's capacity. */
void tr_as_of_overlay_values(const tr_as_of *past, uint8_t *values);

#endif
