/* A memo is what one system's run in one tick leaves for a rollback to reuse: what its calls read and queued, and its
 * spatial indexes as they were. Only ticks that are not final have memos. */
#ifndef TR_MEMO_H
#define TR_MEMO_H

#include "logic.h"
#include "sim/src/space/space.h"

/* Where the calls write one term. */
typedef enum tr_output_kind {
    TR_OUTPUT_NONE,
    TR_OUTPUT_BUFFER, /* the type's next buffer, by its own rows, which the history then keeps */
    TR_OUTPUT_LIST    /* the memo's own list, by the rows of the first term, for a type of which few rows are written */
} tr_output_kind;

typedef struct tr_memo {
    tr_tick tick;
    bool valid; /* the system ran to its end, and all of this was recorded */
    tr_space_version *versions[TR_MAX_SPACES];
    tr_call_log log;
    uint32_t fresh_entries; /* of the log, when all calls were last made */
    tr_bytes called;        /* by row of the first term */
    uint32_t calls;
    tr_bytes inputs; /* of all seats, if any call read one; see reuse.c */
    tr_output_kind output_kinds[TR_MAX_TERMS];
    tr_values lists[TR_MAX_TERMS];
    struct tr_memo *next_spare;
} tr_memo;

/* Works out which types the systems compare, and so which must have their deltas split. */
void tr_memos_choose_types(tr_world *world);
/* Gives the running system its memo of this tick, which is valid only if this is a re-run that can use it, and brings
 * the system's spatial indexes up to date. */
tr_status tr_memo_begin(tr_world *world);
/* Call for a system that a re-run tick skips. A handler with nothing to handle is skipped even if what it reads
 * differs. */
void tr_memo_skip(tr_world *world, const tr_system_state *state);
/* Whether this tick could be re-run from its memos. */
bool tr_memos_are_kept(const tr_world *world);
void tr_memos_drop_final(tr_world *world);
/* Call before the spatial indexes are destroyed. */
void tr_memos_destroy(tr_world *world);

/* Brings a spatial index up to date, by way of the memo's version if it has one, and leaves the new version there. */
tr_status tr_memo_update_space(tr_world *world, tr_memo *memo, uint32_t space);

#endif
