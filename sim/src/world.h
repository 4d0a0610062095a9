/* The inside of a world, shared by the sources of sim and the layers above. */
#ifndef TR_WORLD_H
#define TR_WORLD_H

#include "delta.h"
#include "error.h"

#include <treering/system.h>

/* Bits of an access table, which has one byte per type. */
typedef enum tr_access { TR_MAY_READ = 1, TR_MAY_WRITE = 2 } tr_access;

typedef struct tr_system_info {
    char name[TR_MAX_NAME + 1];
    uint64_t name_hash;
    tr_system_fn *run;
    void *user;
    tr_phase phase;
    bool declared;
    bool reads_input;
    uint16_t number;
    tr_typeset reads, writes; /* `reads` includes `writes`; both are empty unless `declared` */
    uint8_t access[TR_MAX_TYPES + 1];
} tr_system_info;

/* Counts the attachments of one run: one system in one tick, or all the edits of one tick. */
typedef struct tr_sequence {
    uint32_t ordinal;
    uint32_t newborn_from; /* children attached from this ordinal on count as just born */
} tr_sequence;

/* What the world keeps of each tick in its window. */
typedef struct tr_moment {
    tr_delta *deltas; /* newest first, so the open ones lead */
    uint8_t *inputs;
    tr_sequence edits;
    bool tangled;
    tr_typeset tangle; /* if `tangled`: the types whose tree edits changed, and their parents' types */
} tr_moment;

/* Edits come after every system of their tick. */
enum { TR_EDIT_RANK = 0xFFFF };

typedef struct tr_node {
    tr_arena *arena;
    uint32_t row;
} tr_node;

/* Which refusals fail the whole of what is running. */
typedef enum tr_scope {
    TR_SCOPE_NONE,
    TR_SCOPE_FATAL, /* those that could differ between machines, or break a rollback */
    TR_SCOPE_ALL    /* all but a lookup that found nothing */
} tr_scope;

/* Why the clock is not the caller's to move. */
typedef enum tr_hold { TR_HOLD_NONE, TR_HOLD_SETUP, TR_HOLD_MATCH } tr_hold;

struct tr_world {
    const uint8_t *access; /* what the running code may touch; zero for unregistered types */
    uint32_t location;
    uint32_t busy; /* systems and hooks on the stack */
    tr_tick now, oldest, final;
    tr_moment *moment; /* of `now` */

    /* The run in progress. */
    const tr_system_info *system; /* NULL between steps */
    uint32_t rank;
    tr_sequence *sequence;
    tr_id cause;        /* the node whose hook is running */
    tr_map births;      /* how many nodes this run has made for each reason */
    uint64_t hash_mask; /* all of an id's hash, unless a test narrows it to force clashes */

    tr_arena *unsettled;
    uint64_t epoch;          /* rises when pointers expire */
    TR_LIST(void *) retired; /* blocks to free at that time */
    TR_LIST(tr_node) walk;   /* a stack of subtrees being worked on */

    /* During a selective rollback: types left at a later time, and types that may now turn out differently. */
    tr_typeset ahead, influenced;
    tr_typeset registered;  /* without the scene */
    tr_typeset stale_types; /* those with stale rows */
    tr_typeset to_trim;

    uint32_t highest_type;
    uint32_t history;
    uint32_t moment_count;
    tr_moment *moments;
    uint8_t *input_bytes;
    uint32_t seats;
    tr_layout input;
    bool started; /* has stepped, so its types and systems are fixed */
    tr_hold hold;

    TR_LIST(tr_system_info *) systems; /* in running order */
    tr_scope scope;
    tr_error fault; /* the first refusal that the scope minds */
    tr_error error;
    /* Lookups miss often, so their message is only written when it is asked for. */
    struct {
        bool pending;
        tr_id node;
        uint32_t type;
    } miss;

    /* State of the layer above, which sim only frees. */
    struct tr_annex *annex;
    void (*release_annex)(tr_world *world);

    tr_allocator allocator;
    tr_arena *arenas[TR_MAX_TYPES + 1];
    tr_type_info *types[TR_MAX_TYPES + 1];
    uint8_t full_access[TR_MAX_TYPES + 1], read_access[TR_MAX_TYPES + 1];
};

/* The arena of the scene, with its one node. */
tr_arena *tr_scene_arena_create(tr_world *world);
/* Frees an arena with its history and matches. NULL is harmless. */
void tr_world_free_arena(tr_arena *arena);

/* Hands the world to a driver, or takes it back with TR_HOLD_NONE. A match also forbids edits. */
void tr_world_hold(tr_world *world, tr_hold hold);

static inline tr_moment *tr_moment_at(const tr_world *world, tr_tick tick) {
    return &world->moments[tick % world->moment_count];
}

/* Also for tick 0, whose predecessor has no number. */
static inline tr_moment *tr_moment_before(const tr_world *world, tr_tick tick) {
    return tr_moment_at(world, tick % world->moment_count + world->moment_count - 1);
}

static inline size_t tr_inputs_size(const tr_world *world) {
    return (size_t)world->seats * world->input.size;
}

static inline tr_meta *tr_node_meta(tr_node node) {
    return &node.arena->metas.items[node.row];
}

#endif
