/* A world: one tree of nodes, the systems that update it, a clock, and a window of history.
 *
 * Register types and systems, build the first state, and then call tr_step once per tick. A change made between steps
 * is called an *edit*, and belongs to the tick on the clock. */
#ifndef TREERING_WORLD_H
#define TREERING_WORLD_H

#include <treering/error.h>
#include <treering/field.h>
#include <treering/limits.h>

TR_BEGIN_C

/* Describes the input struct that each seat supplies for each tick, as a tr_type_desc describes a type. Leave it all
 * zero for a world without input. */
typedef struct tr_input_desc {
    const char *name;
    uint32_t size;
    uint32_t align;
    tr_field fields[TR_MAX_FIELDS]; /* ends at the first entry without a name */
} tr_input_desc;

/* Describes a world for tr_world_create. */
typedef struct tr_world_desc {
    uint32_t history;   /* how many ticks back the world can go; default none */
    uint32_t location;  /* a number that is part of every id, so that scenes can have distinct ids */
    tr_tick first_tick; /* the tick of the first state */
    uint32_t seats;     /* the number of player slots */
    tr_input_desc input;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_world_desc;

/* Creates an empty world. `desc` may be NULL for the defaults. Returns NULL on failure. To start from a tr_game, call
 * tr_game_start instead. */
TR_API tr_world *tr_world_create(const tr_world_desc *desc, tr_error *error);

/* Frees a world and everything in it. The only hooks that run are the `destroy` hooks of local nodes, by type and then
 * by row. `world` may be NULL. */
TR_API void tr_world_destroy(tr_world *world);

/* Returns the details of the latest failed call on this world. They are valid until the next call. The error is cleared
 * when each system starts. */
TR_API const tr_error *tr_world_error(tr_world *world);

/* Advances the clock by one tick, and runs every system. `inputs` is an array with one input struct for each seat, or
 * NULL for all zero.
 *
 * A step that fails is undone. It fails on tr_fail, on lack of memory, and on a mistake in the game's code: an invalid
 * argument, an undeclared access, a stale query, runaway recursion or a limit. Errors that depend on the state, such as
 * a stale id or a duplicate key, do not fail the step. They are the same on every machine, so the system handles
 * them. */
TR_API tr_status tr_step(tr_world *world, const void *inputs);

/* Fails the current step with TR_ERR_GAME and this message. Call it from a system. The system runs on until it returns,
 * and the step is then undone. */
TR_API void tr_fail(tr_world *world, const char *message);

/* Returns the current tick. During a step, that is the tick being produced. */
TR_API tr_tick tr_now(const tr_world *world);

/* Returns how many seats the world has, whether or not they are taken. */
TR_API tr_seat tr_seat_count(const tr_world *world);

/* Returns a seat's input struct for the current tick, or NULL on failure. The input is all zero before the first step.
 * A system that declares anything must set `reads_input` to call this. */
TR_API const void *tr_input(tr_world *world, tr_seat seat);

/* Returns a seat's input struct for the tick before the current one. Otherwise it works as tr_input does. */
TR_API const void *tr_previous_input(tr_world *world, tr_seat seat);

TR_END_C
#endif
