/* Components that were added and removed apart lie in different orders, which cuts a query's runs down to a row or
 * two. Where the running system cannot write the type that is out of order, a copy of its values is as good as the
 * values, so such runs are joined and those terms are copied into place as each span is reached.
 *
 * Every row has its own place in the copy, since a span stays valid until the system returns. */
#ifndef TR_GATHER_H
#define TR_GATHER_H

#include "world.h"

#include <treering/query.h>

/* In a run, marks a term's first row as a place in its copy. */
#define TR_GATHERED (UINT32_C(1) << 31)

typedef struct tr_gather {
    TR_LIST(uint32_t) rows; /* where each value of the copy comes from */
    tr_values copy;
} tr_gather;

struct tr_selection;

/* A bit for each term that the running code could be given a copy of. */
uint32_t tr_gather_candidates(const tr_world *world, const tr_term *terms, uint32_t term_count);
/* Joins the runs of a selection that was just built, if that is worth the copying. False if memory runs out. */
bool tr_gather_plan(struct tr_selection *selection);
/* Copies the values for `count` places from `first` on, and returns them. */
uint8_t *tr_gather_values(const tr_gather *gather, const tr_arena *arena, uint32_t first, uint32_t count);
void tr_gather_release(tr_gather *gather, const tr_allocator *allocator);

#endif
