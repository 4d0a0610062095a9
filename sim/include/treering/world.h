/* A world: one scene, its clock, and a window of history.
 *
 * Register types and systems, build the first state, then call tr_step once per tick. A change made between
 * steps is an *edit*, and belongs to the tick on the clock. */
#ifndef TREERING_WORLD_H
#define TREERING_WORLD_H

#include <treering/error.h>
#include <treering/field.h>
#include <treering/limits.h>

TR_BEGIN_C

/* The struct that each seat supplies for each tick. All zero for a world without input. */
typedef struct tr_input_desc {
    const char *name;
    uint32_t size;
    uint32_t align;
    tr_field fields[TR_MAX_FIELDS]; /* ends at the first entry without a name */
} tr_input_desc;

typedef struct tr_world_desc {
    uint32_t history;  /* how many ticks back the world can go; default none */
    uint32_t location; /* part of every id, so scenes with different locations never share one */
    tr_tick first_tick;
    uint32_t seats;
    tr_input_desc input;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_world_desc;

/* `desc` may be NULL for the defaults. */
TR_API tr_world *tr_world_create(const tr_world_desc *desc, tr_error *error);
/* Frees everything. The only hooks that run are the Destroy hooks of local nodes, by type and row. NULL is harmless. */
TR_API void tr_world_destroy(tr_world *world);

/* The latest failure of a call on this world, valid until the next call. Each system starts with none. */
TR_API const tr_error *tr_world_error(tr_world *world);

/* Advances the clock by one and runs every system. `inputs` is an array of one input struct per seat, or NULL
 * for all zero.
 *
 * A step fails, and is then undone, on tr_fail, on lack of memory, and on a mistake in the game's code: an invalid
 * argument, an undeclared access, a stale query, runaway recursion or a limit. Refusals that depend on the state
 * (a stale id, a duplicate key) are the same on every machine, so they are left to the system that met them. */
TR_API tr_status tr_step(tr_world *world, const void *inputs);

/* From a system: fails the step with TR_ERR_GAME once the system returns. */
TR_API void tr_fail(tr_world *world, const char *message);

/* The clock. During a step it reads the tick being produced. */
TR_API tr_tick tr_now(const tr_world *world);
TR_API tr_seat tr_seat_count(const tr_world *world);

/* A seat's input for the tick on the clock, and for the tick before. Zero before the first step. A system that
 * declares anything must declare `reads_input` to call these. */
TR_API const void *tr_input(tr_world *world, tr_seat seat);
TR_API const void *tr_previous_input(tr_world *world, tr_seat seat);

TR_END_C
#endif
