/* A world's systems, and what else it needs only to run ticks. */
#ifndef TR_LOGIC_H
#define TR_LOGIC_H

#include "sim/src/store/call.h"

#include <treering/jobs.h>
#include <treering/message.h>
#include <treering/profile.h>
#include <treering/system.h>

typedef enum tr_stage {
    TR_STAGE_PAST,
    TR_STAGE_JOIN,
    TR_STAGE_COMMAND,
    TR_STAGE_LEAVE,
    TR_STAGE_MESSAGE,
    TR_STAGE_TIMER,
    TR_STAGE_START,
    TR_STAGE_UPDATE,
    TR_STAGE_LATE_UPDATE,
    TR_STAGE_WATCH
} tr_stage;

/* What changes in a system that has entities or spatial indexes. */
typedef struct tr_system_state {
    tr_typeset compared;    /* the types whose differences a re-run of it looks at */
    struct tr_memo **memos; /* by tick, as the history's records; NULL until the first run */
    struct tr_memo *memo;   /* of the run in progress */
    struct tr_memo *spare_memos;
    uint32_t calls, reused; /* in the latest run */
    tr_call_stats stats;
    /* In this rollback, a search has found most calls near a difference. Later ones most likely would too. */
    bool mostly_nearby;
} tr_system_state;

typedef struct tr_system_info tr_system_info;
/* Runs one system for one tick, by calling its function for whatever it handles. */
typedef void tr_dispatch_fn(tr_world *world, const tr_system_info *system);

struct tr_system_info {
    char name[TR_MAX_NAME + 1];
    uint64_t name_hash;
    tr_dispatch_fn *dispatch;
    union {
        tr_system_fn *run;
        tr_entity_fn *entity;
        tr_node_fn *node;
        tr_watch_fn *watch;
        tr_timer_fn *timer;
        tr_message_fn *message;
        tr_command_fn *command;
        tr_seat_fn *seat;
    } call;
    void *user;
    tr_stage stage;
    uint16_t type; /* that it handles, or 0 */
    uint16_t number;
    tr_leaves watched;
    tr_tick busy_until;          /* for a handler: it had nothing to handle in any later tick */
    tr_term terms[TR_MAX_TERMS]; /* of an entity system */
    uint32_t term_count;
    tr_system_state *state; /* or NULL */
    uint32_t spaces;        /* as in tr_run_context */
    bool declared;
    bool reads_input;
    bool server_only;         /* only as the game declared it; `disabled` is what counts here */
    bool disabled;            /* this world never runs it */
    tr_typeset reads, writes; /* `reads` includes `writes`; they only count if `declared` */
    uint8_t access[TR_TYPE_END];
};

/* A node whose value a watcher is to hear of. */
typedef struct tr_watched_change {
    uint32_t start_row, row, image;
} tr_watched_change;

/* Where a member that differs lies, or a tile of such places; see reuse_nearby.c. */
typedef struct tr_differing_place {
    tr_bounds bounds;
    uint32_t next; /* the next place in the same tile, or a tile's first; TR_NONE after the last */
} tr_differing_place;

/* Scratch for choosing the calls of a re-run. Rows are those of the first term. */
typedef struct tr_reuse_scratch {
    tr_bitset marked;
    tr_bytes causes; /* a tr_rerun_cause for each marked row */
    TR_LIST(uint32_t) rows;
    tr_map keys; /* each node and type that differs, or each tile */
    tr_bytes inputs;
    TR_LIST(tr_differing_place) places, tiles;
    tr_requests requests;
} tr_reuse_scratch;

typedef struct tr_logic {
    TR_LIST(tr_system_info *) systems; /* in running order */
    tr_map system_names;               /* the hashes of the names that may be taken */

    tr_bytes submitted;        /* the commands for the next step */
    tr_typeset wrong_commands; /* the topics (commands.h) whose commands were replaced, for the next rollback */
    tr_router_fn *router;
    void *router_user;

    tr_jobs jobs;
    TR_LIST(struct tr_task *) tasks;
    tr_profiler profiler;
    bool rerunning;      /* a rollback is in progress */
    bool reusing;        /* and it can use the memos */
    bool full_rollbacks; /* see tr_set_full_rollbacks */
    bool split_types_fixed;
    tr_typeset split_types; /* all that any system compares */
    tr_typeset compared;    /* by the rollback in progress */
    tr_tick memos_dropped_until;
    uint64_t space_rewrites[TR_MAX_SPACES]; /* those of its arena, when each index was last updated */
    tr_reuse_scratch reuse;

    uint32_t deepest_past;
    tr_map recalled; /* scratch */
    /* Scratch for the watchers. */
    struct {
        const tr_delta *delta; /* of the watched type, from the start of the step */
        tr_delta merged;
        TR_LIST(tr_watched_change) changes;
        tr_map finder;
        tr_values before;
        TR_LIST(uint64_t) earlier; /* a fingerprint of what each earlier watcher would see */
    } watch;
} tr_logic;

/* tr_register for any category. */
tr_type tr_type_add(tr_world *world, const tr_type_desc *desc);
/* Takes back the latest tr_type_add. */
void tr_type_remove(tr_world *world, tr_type type);

/* An empty world without systems or history, which borrows the simulated types of another, and so shares its hooks and
 * foreign state. Destroy it before the other. NULL on failure. */
tr_world *tr_world_create_scratch(const tr_world *original, tr_error *error);
/* Gives a scratch world copies of the original's systems and spatial indexes, and its assets, so that it can be
 * stepped. False if memory runs out. */
bool tr_world_copy_systems(tr_world *scratch, const tr_world *original);

#endif
