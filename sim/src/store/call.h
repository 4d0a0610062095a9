/* What the calls of an entity system read, and what they ask to have done afterwards.
 *
 * The calls are given a shallow copy of the world, with a run context of their own and an empty access table. Every
 * access therefore takes its slow path, which comes here, and other code pays nothing for entity systems. */
#ifndef TR_CALL_H
#define TR_CALL_H

#include "world.h"

/* Both corners are inside. In two dimensions, z is 0. */
typedef struct tr_bounds {
    tr_fix low[3], high[3];
} tr_bounds;

typedef enum tr_read_kind {
    TR_READ_AT_NODE,  /* what node `key` has of `type`: its own row, its component, or a child by key */
    TR_READ_OF_TYPE,  /* any row of `type` */
    TR_READ_OF_TREE,  /* the records of any type */
    TR_READ_OF_SEAT,  /* the input, previous input and lag of seat `key` */
    TR_READ_UNTRACKED /* foreign state or a past */
} tr_read_kind;

/* Calls are known by the row of their first term. Those of neighbouring rows often read the same, and share an entry.
 */
typedef struct tr_call_read {
    uint64_t key;
    uint32_t first, last; /* rows */
    uint32_t type;
    tr_read_kind kind;
} tr_call_read;

/* A spatial query that was not around its entity. */
typedef struct tr_call_area {
    tr_bounds box;
    uint32_t row, space;
} tr_call_area;

typedef enum tr_request_kind { TR_REQUEST_PUBLISH, TR_REQUEST_EMIT, TR_REQUEST_DISPOSE } tr_request_kind;

/* Its payload follows it, padded to a multiple of 8 bytes. */
typedef struct tr_request {
    tr_id entity;
    tr_id node; /* the event's, or the effect's cause */
    uint64_t stamp;
    uint32_t row;
    uint16_t type;
    uint8_t kind;          /* a tr_request_kind */
    uint8_t payload_words; /* 0 if none was given */
} tr_request;

static inline uint32_t tr_request_words(const tr_request *request) {
    return (uint32_t)(sizeof *request / sizeof(uint64_t)) + request->payload_words;
}

typedef TR_LIST(uint64_t) tr_requests;

/* An anchor is a spatial index over one of the system's terms, so that entities can be found by their place. */
enum { TR_MAX_ANCHORS = 4 };

typedef struct tr_call_log {
    TR_LIST(tr_call_read) reads;
    TR_LIST(tr_call_area) areas;
    tr_requests requests;
    tr_typeset types; /* that were read in any way */
    bool read_input, read_tree;
    bool incomplete; /* memory ran out, so the calls cannot be reused */
    /* By anchor and by queried index: one more than the furthest that a query went from its entity along an axis. */
    uint64_t reach[TR_MAX_ANCHORS][TR_MAX_SPACES];
} tr_call_log;

void tr_call_log_clear(tr_call_log *log);
/* Adds all but the requests. */
void tr_call_log_add(tr_call_log *log, const tr_allocator *allocator, const tr_call_log *other);
void tr_call_log_release(tr_call_log *log, const tr_allocator *allocator);

/* The members of a grid that may be near a point; see sim/src/space/probe.h. */
typedef struct tr_grid_probe {
    uint64_t members;    /* a bit for each, with one run of members in each half */
    uint32_t offsets[2]; /* by half: what to add to a bit's number to get the member's */
} tr_grid_probe;

/* The probes for a query that a call is expected to make around its entity. */
typedef struct tr_foreseen_query {
    tr_fix x, y;
    tr_grid_probe base, overlay;
} tr_foreseen_query;

/* The entities of so many calls are looked up before the first is made, so that their cache misses overlap. */
enum { TR_CALL_BLOCK = 64 };

/* The spatial query that the calls have been making; see sim/src/space/query_2d.c. */
typedef struct tr_query_lookahead {
    tr_space space;
    tr_fix radius;
    uint32_t next_call; /* the number of the call after the last one that made or is expected to make it */
    uint64_t foreseen;  /* a bit for each place in the block that has an entry in `queries` */
    tr_foreseen_query queries[TR_CALL_BLOCK];
} tr_query_lookahead;

enum { TR_RECENT_READS = 64 };

typedef struct tr_call {
    tr_id entity;
    uint32_t row;                            /* of its first term */
    uint32_t place;                          /* in its block */
    uint32_t block_size;                     /* calls in the block */
    uint32_t calls_before;                   /* in the task's earlier blocks */
    bool recording;                          /* if not, the log needs only the requests and the types */
    uint32_t dimensions;                     /* of the first anchor that has the block's entities, or 0 */
    uint64_t *reach;                         /* that anchor's, in the log */
    const uint8_t *positions[TR_CALL_BLOCK]; /* of the entities there */
    tr_query_lookahead lookahead;
    const tr_allocator *allocator;
    tr_call_log log;
    uint32_t recent[TR_RECENT_READS]; /* by a hash: where in `log.reads` a like entry may be */
    struct tr_selection *selections;  /* of the queries that calls make */
    tr_map recalled;                  /* scratch for tr_recall */
    tr_values discarded;              /* what a refused write goes to */
} tr_call;

void tr_call_note_read(tr_call *call, tr_read_kind kind, uint32_t type, uint64_t key);
/* A spatial query calls this with a box, such that its result depends only on the members whose bounds touch the box.
 */
void tr_call_note_area(tr_call *call, uint32_t space, const tr_bounds *box);

/* The same for a square around a point in 2D, whose corners must not overflow. Returns whether the point is the
 * entity's position. */
static inline bool tr_call_note_square(tr_call *call, uint32_t space, tr_fix x, tr_fix y, tr_fix reach) {
    tr_fix at[2];
    if (TR_LIKELY(call->dimensions == 2)) {
        memcpy(at, call->positions[call->place], sizeof at);
        if (TR_LIKELY(at[0] == x && at[1] == y)) {
            call->reach[space - 1] = TR_MAX(call->reach[space - 1], (uint64_t)reach + 1);
            return true;
        }
    }
    tr_call_note_area(call, space, &(tr_bounds){{x - reach, y - reach}, {x + reach, y + reach}});
    return false;
}

/* Queues a request for the running call. The payload may be NULL. False if memory runs out. */
bool tr_call_queue(tr_call *call, tr_request request, const void *payload, uint32_t size);

#endif
