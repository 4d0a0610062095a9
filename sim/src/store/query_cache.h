/* A selection is the answer to a query, as runs of rows that lie side by side in every arena. It is kept until one of
 * its types changes shape, and a query in progress keeps the answer that it began with. */
#ifndef TR_QUERY_CACHE_H
#define TR_QUERY_CACHE_H

#include "gather.h"

typedef struct tr_selection {
    struct tr_selection *next;
    uint32_t term_count;
    tr_term terms[TR_MAX_TERMS];
    tr_arena *arenas[TR_MAX_TERMS];
    bool entities;
    bool ids_as_stored; /* spans have the first arena's ids and parents, as they do unless it is local or `entities` */
    /* For each run: its length, then each term's first row, or TR_NONE. With `entities`, the first term's row follows
     * again if the run's rows there are children, and TR_NONE if they are components, since a role can change while the
     * query runs. */
    TR_LIST(uint32_t) runs;
    uint32_t stride;                /* how many numbers a run has */
    uint32_t matched[TR_MAX_TERMS]; /* rows of each term */
    uint64_t shape;                 /* the sum of the arenas' when it was built, plus one */
    uint64_t epoch;                 /* in which `readers` counts */
    uint32_t readers;               /* unfinished queries that use `runs` */
    uint32_t candidates;            /* see gather.h; systems that differ in these have selections of their own */
    bool gathered;                  /* `runs` names places in the copies */
    bool skips_external;            /* a match was left out, since all that it would write is external */
    bool lent; /* in this epoch a query has been given such runs, so the copies must stay as they are */
    tr_gather gathers[TR_MAX_TERMS];
} tr_selection;

static inline bool tr_mode_writes(tr_term_mode mode) {
    return mode == TR_WRITE || mode == TR_OPTIONAL_WRITE;
}

/* Whether the terms would write some of these rows, and all of those are external. A partial world skips such a match.
 */
bool tr_writes_only_external(const tr_world *world, const tr_term *terms, uint32_t term_count, const uint32_t *rows);

/* The up-to-date selection for valid terms. NULL if memory runs out. */
tr_selection *tr_selection_for(tr_world *world, const tr_query_desc *desc, uint32_t term_count);
void tr_selection_free_list(tr_selection **first, const tr_allocator *allocator);
/* Frees the answers that were replaced while a query was using them. */
void tr_selection_free_retired(tr_world *world);

#endif
