/* Queries iterate over the nodes of given types. A query yields spans, each a set of plain arrays:
 *
 *     tr_span s = tr_query(world, &(tr_query_desc){.terms = {{POSITION, TR_WRITE}, {VELOCITY, TR_READ}}});
 *     while (tr_next(&s)) {
 *         Position *p = s.write[0];
 *         const Velocity *v = s.read[1];
 *         for (uint32_t i = 0; i < s.count; i++) p[i].at = tr_vec2_add(p[i].at, v[i].by);
 *     }
 *
 * A query with one term matches every node of that type. A query with several terms matches components of the same
 * parent. Between steps, a query can mix local and simulated types.
 *
 * A query visits exactly the nodes that matched when it began, in the row order of its first term, so the boundaries
 * between spans never change a result. Nodes created during the query are not visited. Nodes disposed during the query
 * are still visited: their values can be used, and tr_alive returns false for them.
 *
 * Spans follow the pointer rule in node.h. Queries may be nested, or left unfinished. For a type that the system cannot
 * write, a span may hold copies of the values. */
#ifndef TREERING_QUERY_H
#define TREERING_QUERY_H

#include <treering/world.h>

TR_BEGIN_C

/* How a query uses one type. */
typedef enum tr_term_mode {
    TR_READ = 0,           /* the type is required, and is read */
    TR_WRITE = 1,          /* the type is required, and every match is saved in the history for writing */
    TR_OPTIONAL_READ = 2,  /* the array is NULL in spans whose parents lack the component */
    TR_OPTIONAL_WRITE = 3, /* likewise, for writing */
    TR_WITHOUT = 4         /* skips parents that have the component */
} tr_term_mode;

/* One type of a query, and how the query uses it. */
typedef struct tr_term {
    tr_type type;
    tr_term_mode mode;
} tr_term;

/* Describes a query. */
typedef struct tr_query_desc {
    tr_term terms[TR_MAX_TERMS]; /* ends at the first null type; the first is TR_READ or TR_WRITE */
    /* Matches as an entity system does (entity.h), so that a term can be the type of a child node and the others its
     * components. `ids` then has the entities, and `parents` is NULL. Only for simulated types. */
    union {
        bool entities;
        uint64_t entities_room;
    };
    uint64_t reserved[1];
} tr_query_desc;

/* A run of consecutive matches, and the query's position. Index i of every array belongs to the same match. */
typedef struct tr_span {
    uint32_t count;                 /* the length of every array below */
    const tr_id *ids;               /* the nodes of the first term */
    const tr_id *parents;           /* the parents of those nodes */
    const void *read[TR_MAX_TERMS]; /* one array of values for each term */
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

/* Starts a query. Call tr_next to get the first span. A query that fails yields no spans, and tr_world_error says
 * why. */
TR_API tr_span tr_query(tr_world *world, const tr_query_desc *desc);

/* Advances a query to its next span, which is never empty. Returns false at the end. */
TR_API bool tr_next(tr_span *span);

TR_END_C
#endif
