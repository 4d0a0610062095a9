/* Plays a game of entity systems in three worlds, and fails the test if they ever differ. Two go through the same
 * random steps, rollbacks, corrections, edits and rewinds: one reuses calls, and the other rolls back in full. The
 * third runs each tick once, when that tick has become final. It builds without Criterion too. */
#ifndef ENTITY_TRIAL_H
#define ENTITY_TRIAL_H

#include "entity_game.h"

typedef struct entity_trial_desc {
    uint64_t seed;
    uint32_t history;
    uint32_t units, ticks;
    const tr_jobs *jobs; /* optional; for the world that reuses calls */
} entity_trial_desc;

/* How often trials reached the cases that they are there for. */
typedef struct entity_coverage {
    uint64_t reused, rerun, by_cause[TR_RERUN_CAUSES];
    uint64_t rollbacks, partial_rollbacks; /* the latter both reused and re-ran calls */
    uint64_t skipped_systems, failed_steps, failed_rollbacks, corrections, edits, rewinds, loads, effects, messages;
} entity_coverage;

/* Returns the last checksum, and adds to `total`. */
uint64_t entity_trial_run(const entity_trial_desc *desc, entity_coverage *total);

#endif
