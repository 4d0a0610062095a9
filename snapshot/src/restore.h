/* Restoring values by id, from the history or from a snapshot. */
#ifndef TR_RESTORE_H
#define TR_RESTORE_H

#include "state.h"

/* The types must be in the snapshot, with the world's fields. */
tr_status tr_restore_tables(tr_world *world, const tr_snapshot *snapshot, const tr_typeset *types);

#endif
