/* Restoring values by id, from the history or from a snapshot. A restore first saves every row that it will write,
 * which can fail, and then writes, which cannot. */
#ifndef TR_RESTORE_H
#define TR_RESTORE_H

#include "sim/src/store/world.h"

/* A node whose value goes back: its type, its row now, and its row in the source. */
typedef struct tr_restore_target {
    uint32_t type, row, source;
} tr_restore_target;

typedef TR_LIST(tr_restore_target) tr_restore_targets;

/* Refuses types that the running code may not change. */
tr_status tr_require_restorable(tr_world *world, const tr_typeset *types);
/* If the node is alive, saves its value in the journal and adds it to the list. False if memory runs out. */
bool tr_restore_add_target(tr_world *world, tr_restore_targets *all, tr_arena *arena, tr_id id, uint32_t source);

#endif
