/* What must hold whatever was read. None of it shares code with the library's own validation. */
#ifndef FUZZ_INVARIANTS_H
#define FUZZ_INVARIANTS_H

#include "support/expect.h"
#include "support/heap.h"

/* No duplicate id, key or component, no cycle, and in a whole one no orphan. A walk visits every node. */
void require_valid_snapshot(const tr_snapshot *snapshot);
/* The same, and every link and index of the tree agrees with its nodes. */
void require_valid_world(tr_world *world);
/* Saves it and opens it again. The copy must not differ. The caller destroys it. */
tr_snapshot *must_copy_through_file(const tr_snapshot *snapshot);

/* A refusal has a status and a message, and does not blame memory. */
void require_explained(const tr_error *error);
/* Once everything is destroyed: nothing is left, and the peak was modest. */
void require_bounded(const heap *memory);

#endif
