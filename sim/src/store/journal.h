/* The journal: every type's deltas, listed by tick. It opens them on demand, and can take them back. */
#ifndef TR_JOURNAL_H
#define TR_JOURNAL_H

#include "world.h"

bool tr_journal_open_new(tr_world *world, tr_arena *arena);
/* Marks what the open deltas have touched so far as changed. */
void tr_journal_publish(tr_world *world);
/* Closes the open deltas of some types in the middle of a step, so that their history shows the state at this point.
 * None of them was opened before `since_rank`. */
void tr_journal_split(tr_world *world, const tr_typeset *types, uint32_t since_rank);
/* tr_delta_swap_in, for an arena that has no open delta. */
void tr_journal_swap_in(tr_world *world, tr_arena *arena, tr_delta *delta);
/* Closes the open deltas, and ends the step or run of edits. */
void tr_journal_seal(tr_world *world);
/* Takes back and forgets all that is not sealed. The world must be compacted. */
void tr_journal_abort(tr_world *world);
/* Takes back what the given types, or with NULL all, did after `tick` and up to `newest`. The clock stays. */
void tr_journal_undo(tr_world *world, tr_tick tick, tr_tick newest, const tr_typeset *types);
/* Forgets a tick's deltas of the given types, or with NULL all, since nothing can go back past them. */
void tr_journal_forget(tr_world *world, tr_tick_record *tick_record, const tr_typeset *types);

/* Makes `tick` the present, the oldest and the final tick without undoing anything. It forgets all deltas up to `tick`,
 * and those of `types` after it too, so that the present state of those types stands for that tick. */
void tr_journal_rebase(tr_world *world, tr_tick tick, const tr_typeset *types);

/* Each of these is false if memory runs out. */
static inline bool tr_journal_open(tr_world *world, tr_arena *arena) {
    world->store.may_be_writing = true;
    return TR_LIKELY(arena->open) || tr_journal_open_new(world, arena);
}

/* Call before a value is written. */
static inline bool tr_journal_save_value(tr_world *world, tr_arena *arena, uint32_t row) {
    if (!tr_journal_open(world, arena)) {
        return false;
    }
    if (!tr_value_is_saved(arena, row)) {
        if (!tr_delta_reserve_values(arena, 1)) {
            return false;
        }
        tr_delta_add_value(arena, row);
    }
    return true;
}

/* Call before a record is changed. Saves the value too, so that every changed row has an image of it. */
static inline bool tr_journal_save_row(tr_world *world, tr_arena *arena, uint32_t row) {
    if (!tr_journal_open(world, arena) || !tr_delta_reserve_values(arena, 1) || !tr_delta_reserve_records(arena, 1)) {
        return false;
    }
    tr_delta_add_row(arena, row);
    return true;
}

#endif
