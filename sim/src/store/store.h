/* The nodes of a world: one arena for each type, and what the arenas share. */
#ifndef TR_STORE_H
#define TR_STORE_H

#include "delta.h"

typedef struct tr_node {
    tr_arena *arena;
    uint32_t row;
} tr_node;

/* Which saves of foreign state are skipped; see foreign_skip.h. All zero skips none. */
typedef struct tr_foreign_skipping {
    bool enabled;
    bool used;       /* a save has been skipped at some time */
    bool lost;       /* an undo has gone back to a tick without a save, so a state is not that of the present tick */
    bool recomputed; /* `recompute` has been called */
    tr_tick after;   /* ticks up to this one are saved */
    tr_typeset types;
    /* Returns a new world at a tick that has no save, or NULL with the error set. */
    tr_world *(*recompute)(tr_world *world, tr_tick tick);
} tr_foreign_skipping;

typedef struct tr_store {
    uint32_t location;
    /* The world simulates only a part of its nodes. The others are marked TR_IS_EXTERNAL, and it keeps no pasts. */
    bool partial;
    bool any_unsaved_foreign;
    bool may_be_writing; /* since the last compaction, a caller may have been given a pointer to write through */
    tr_arena *arenas[TR_TYPE_END];

    uint64_t epoch;          /* rises whenever pointers and queries expire */
    tr_arena *uncompacted;   /* the first of a list; see compact.h */
    TR_LIST(void *) retired; /* blocks to free at the next compaction */
    TR_LIST(tr_node) walk;   /* scratch: a stack of subtrees that are being worked on */
    tr_typeset to_trim;

    /* During a selective rollback: the types that were left at a later tick, and those that may turn out differently.
     */
    tr_typeset ahead, influenced;

    uint64_t hash_mask;         /* all of an id's hash, unless a test narrows it to force clashes */
    uint64_t local_attachments; /* how often a local node has been attached */
    tr_typeset foreign, unsaved_foreign;
    tr_foreign_skipping skipping;
    tr_bytes foreign_bytes; /* scratch */

    struct tr_tracker *trackers[TR_MAX_TRACKERS];
    uint32_t tracker_count;
} tr_store;

static inline bool tr_is_local(const tr_arena *arena) {
    return arena->info->category == TR_LOCAL;
}

static inline tr_meta *tr_node_meta(tr_node node) {
    return &node.arena->metas.items[node.row];
}

#endif
