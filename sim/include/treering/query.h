/* Queries yield spans of plain arrays:
 *
 *     tr_span s = tr_query(world, &(tr_query_desc){.terms = {{POSITION, TR_WRITE}, {VELOCITY, TR_READ}}});
 *     while (tr_next(&s)) {
 *         Position *p = s.write[0];
 *         const Velocity *v = s.read[1];
 *         for (uint32_t i = 0; i < s.count; i++) p[i].at = tr_vec2_add(p[i].at, v[i].by);
 *     }
 *
 * One term matches every node of its type. Several terms match components of the same parent. Between steps,
 * local and simulated types can be mixed.
 *
 * A query visits exactly what matched when it began, in the row order of its first term, so where one span ends
 * and the next begins never changes a result. It does not visit nodes created meanwhile. It does visit nodes
 * disposed meanwhile: their values can still be used, and tr_alive tells them apart.
 *
 * Spans follow the pointer rule in node.h. A query may be nested, or left unfinished. For a type that the
 * system cannot write, a span may hold copies of the values. */
#ifndef TREERING_QUERY_H
#define TREERING_QUERY_H

#include <treering/world.h>

TR_BEGIN_C

typedef enum tr_term_mode {
    TR_READ = 0,
    TR_WRITE = 1,
    TR_OPTIONAL_READ = 2, /* the array is NULL in spans whose parents lack the component */
    TR_OPTIONAL_WRITE = 3,
    TR_WITHOUT = 4 /* skips parents that have the component */
} tr_term_mode;

typedef struct tr_term {
    tr_type type;
    tr_term_mode mode;
} tr_term;

typedef struct tr_query_desc {
    tr_term terms[TR_MAX_TERMS]; /* ends at the first null type; the first is TR_READ or TR_WRITE */
    uint64_t reserved[2];
} tr_query_desc;

typedef struct tr_span {
    uint32_t count;
    const tr_id *ids;               /* the nodes of the first term */
    const tr_id *parents;           /* their parents */
    const void *read[TR_MAX_TERMS]; /* one array per term */
    void *write[TR_MAX_TERMS];      /* the same arrays, for terms that write; else NULL */
    struct {
        tr_world *world;
        struct tr_selection *selection;
        const uint32_t *next, *end;
        uint64_t epoch;
        tr_id parent;
        uint64_t reserved[3];
    } cursor; /* private */
} tr_span;

/* A query that fails yields nothing, and tr_world_error says why. */
TR_API tr_span tr_query(tr_world *world, const tr_query_desc *desc);
/* Moves to the next span, which is never empty. False at the end. */
TR_API bool tr_next(tr_span *span);

TR_END_C
#endif
