/* Reusing the calls of entity systems in re-run ticks. docs/architecture.md explains the method. */
#ifndef TR_REUSE_H
#define TR_REUSE_H

#include "entity_run.h"

/* Call before a rollback undoes anything. `rerun` has a flag for each system in running order. If memory runs out,
 * nothing is reused. */
void tr_reuse_begin(tr_world *world, const bool *rerun);
/* Call after edits that the old run did not make, before the journal is sealed. */
void tr_reuse_note_edits(tr_world *world);
/* It is harmless to call it again. */
void tr_reuse_end(tr_world *world);
void tr_reuse_release(tr_world *world);

/* Lists in `run` the rows whose calls may turn out differently from those in its valid memo. False if all calls should
 * be made. */
bool tr_reuse_choose_calls(tr_entity_run *run);
/* After that: takes the old run's buffers as the outputs, with the rows that may differ reset to their input. */
void tr_reuse_take_outputs(tr_entity_run *run);
/* Keeps the inputs that the memo's calls saw. False if memory runs out. */
bool tr_reuse_keep_inputs(tr_world *world, tr_memo *memo);

/* Brings an anchor or a listed index up to date, once in a run. */
static inline tr_status tr_run_update_space(tr_entity_run *run, uint32_t space) {
    const bool done = run->updated_spaces >> space & 1;
    run->updated_spaces |= 1U << space;
    return done ? TR_OK : tr_memo_update_space(run->world, run->memo, space);
}

#endif
