/* What this layer keeps for a world. It is made on first use, and the world frees it. */
#ifndef TR_ANNEX_H
#define TR_ANNEX_H

#include "digest.h"
#include "migration_rules.h"
#include "plan.h"
#include "presenter.h"

typedef struct tr_annex {
    tr_digests digests;
    tr_plan plan;
    tr_presenter presenter;
    tr_migration_rules migration_rules;
    struct tr_recorder *recorder;
} tr_annex;

/* record.c: ends the recording that is in progress */
tr_status tr_recorder_finish(tr_world *world);
/* Ends it with the next tick, which could not be run, and so has no checksum. That tick's inputs must be stored in its
 * moment, and its commands submitted. The present must be final. */
tr_status tr_recorder_finish_with_next_tick(tr_world *world);

/* NULL, with the world's error set, if memory runs out. */
tr_annex *tr_annex_of(tr_world *world);

#endif
