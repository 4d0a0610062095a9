/* The inside of a world, shared by the sources of sim and the layers above. */
#ifndef TR_WORLD_H
#define TR_WORLD_H

#include "delta.h"
#include "error.h"
#include "outbox.h"
#include "seatset.h"

#include <treering/message.h>
#include <treering/system.h>

/* Bits of an access table, which has one byte per type. */
typedef enum tr_access {
    TR_MAY_READ = 1,
    TR_MAY_WRITE = 2, /* a node's value, owner or life */
    TR_MAY_PLACE = 4, /* create or move */
    TR_MAY_ALTER = 8  /* the type in some way; all that foreign state and pasts allow, whose rows are only storage */
} tr_access;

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

typedef struct tr_system_info tr_system_info;
/* Runs one system for one tick, by calling its function for whatever it handles. */
typedef void tr_driver_fn(tr_world *world, const tr_system_info *system);

struct tr_system_info {
    char name[TR_MAX_NAME + 1];
    uint64_t name_hash;
    tr_driver_fn *drive;
    union {
        tr_system_fn *run;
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
    tr_leaves watched;
    bool declared;
    bool reads_input;
    bool server_only;
    uint16_t number;
    tr_typeset reads, writes; /* `reads` includes `writes`; they only count if `declared` */
    uint8_t access[TR_TYPE_END];
};

/* Counts the attachments of one run: one system in one tick, or all the edits of one tick. */
typedef struct tr_sequence {
    uint32_t ordinal;
    uint32_t newborn_from; /* children attached from this ordinal on count as just born */
} tr_sequence;

/* What the world keeps of each tick in its window. */
typedef struct tr_moment {
    tr_delta *deltas; /* newest first, so the open ones lead */
    uint8_t *inputs;
    tr_bytes commands;  /* in the form of commands.h */
    tr_seatset present; /* the seats that have joined and not left, by the end of the tick */
    tr_sequence edits;
} tr_moment;

/* Edits come after every system of their tick. */
enum { TR_EDIT_RANK = 0xFFFF };

typedef struct tr_node {
    tr_arena *arena;
    uint32_t row;
} tr_node;

/* The match that a world was started for. All zero if it has no tr_game. */
typedef struct tr_origin {
    char game[TR_MAX_NAME + 1];
    uint32_t version, tick_rate;
    uint64_t asset_hash;
    tr_tick first_tick;
    tr_bytes setup;
} tr_origin;

/* Release the copy's setup even if this fails. */
static inline bool tr_origin_copy(tr_origin *copy, const tr_allocator *allocator, const tr_origin *origin) {
    *copy = *origin;
    copy->setup = (tr_bytes){0};
    return tr_bytes_append(&copy->setup, allocator, origin->setup.items, origin->setup.count);
}

/* Watches each system run. The system starts with no access at all, and is granted what it declares as it asks for
 * it, so that tracing costs the ordinary case nothing. */
typedef struct tr_probe {
    void (*before)(struct tr_probe *probe, tr_world *world);
    void (*after)(struct tr_probe *probe, tr_world *world);
    uint8_t touched[TR_TYPE_END];
    tr_typeset granted; /* gains each type that `touched` does */
    bool read_input;
} tr_probe;

/* Which refusals fail the whole of what is running. */
typedef enum tr_scope {
    TR_SCOPE_NONE,
    TR_SCOPE_FATAL, /* those that could differ between machines, or break a rollback */
    TR_SCOPE_ALL    /* all but a lookup that found nothing */
} tr_scope;

/* Why the clock is not the caller's to move. */
typedef enum tr_hold { TR_HOLD_NONE, TR_HOLD_SETUP, TR_HOLD_MATCH, TR_HOLD_REPLAY, TR_HOLD_REPORT } tr_hold;

/* A node whose value a watcher is to hear of. */
typedef struct tr_sighting {
    uint32_t start_row, row, image;
} tr_sighting;

struct tr_world {
    const uint8_t *access; /* what the running code may touch; zero for unregistered types */
    uint32_t location;
    uint32_t busy; /* systems and hooks on the stack */
    tr_tick now, oldest, final;
    tr_tick furthest;  /* that the clock has been */
    tr_moment *moment; /* of `now` */

    /* The run in progress. */
    const tr_system_info *system; /* NULL between steps */
    uint32_t rank;
    tr_sequence *sequence;
    tr_id cause;        /* the node whose hook, handler or update is running */
    tr_map births;      /* how many nodes this run has made for each reason */
    tr_map walked;      /* the rows whose ancestors this run's moves have checked */
    uint64_t hash_mask; /* all of an id's hash, unless a test narrows it to force clashes */

    tr_arena *unsettled;
    uint64_t epoch;          /* rises when pointers expire */
    TR_LIST(void *) retired; /* blocks to free at that time */
    TR_LIST(tr_node) walk;   /* a stack of subtrees being worked on */

    /* During a selective rollback: types left at a later time, and types that may now turn out differently. */
    tr_typeset ahead, influenced;
    tr_typeset named;       /* every registered type */
    tr_typeset stateful;    /* those whose nodes are simulated state */
    tr_typeset stale_types; /* those with stale rows */
    /* Since the presentation last looked: types that changed, and types that went back in time. */
    tr_typeset unseen_types, undone_types;
    tr_typeset to_trim;

    tr_bytes submitted; /* commands for the next step */
    /* The topics (commands.h) whose commands were replaced, for the next rollback. */
    tr_typeset wrong_commands;
    tr_outbox effects, mail;
    tr_typeset heard_effects;
    tr_outbox *broadcast; /* a server's, for the effects that it sends */
    tr_router_fn *router;
    void *router_user;
    struct {
        bool set;
        tr_tick tick;
        double fraction; /* of the next tick that has passed */
    } pace;

    uint64_t asides; /* how often a local node has been attached */
    tr_typeset unsaved_foreign;
    bool any_unsaved_foreign;
    tr_bytes foreign_bytes;

    struct {
        TR_LIST(tr_sighting) sightings;
        tr_map finder;
        tr_values before;
        TR_LIST(uint64_t) earlier; /* a fingerprint of what each earlier watcher would see */
    } watch;

    uint32_t highest_type; /* that is not local */
    uint32_t history;
    uint32_t moment_count;
    tr_moment *moments;
    tr_values input_bytes;
    uint32_t seats;
    tr_layout input;
    bool borrows_types; /* it is a scratch world */
    bool started;       /* has stepped, so its types and systems are fixed */
    bool provisional;   /* its driver may yet load another first state, so a recording waits with its first keyframe */
    tr_hold hold;

    TR_LIST(tr_system_info *) systems; /* in running order */
    tr_map system_names;               /* the hashes of the names that may be taken */
    tr_scope scope;
    tr_error fault; /* the first refusal that the scope minds */
    tr_error error;
    /* Lookups miss often, so their message is only written when it is asked for. */
    struct {
        bool pending;
        tr_id node;
        uint32_t type;
    } miss;

    tr_origin origin;
    tr_probe *probe;
    struct tr_mirror *mirror; /* set in a client's world */
    uint32_t deepest_past;
    tr_map recalled; /* scratch */
    /* Set while the world is being recorded, which forbids edits. It is called once more ticks are final. */
    void (*record)(tr_world *world);
    const char *unrecordable; /* why its driver forbids a recording for now, or NULL */

    /* State of the layer above, which sim only frees. */
    struct tr_annex *annex;
    void (*release_annex)(tr_world *world);

    tr_allocator allocator;
    tr_arena *arenas[TR_TYPE_END];
    tr_type_info *types[TR_TYPE_END];
    /* For simulation logic that declares nothing, for edits, and for presentation. */
    uint8_t sim_access[TR_TYPE_END], idle_access[TR_TYPE_END], view_access[TR_TYPE_END];
};

/* An empty world without systems or history, which borrows the simulated types of another, and so shares its hooks and
 * foreign state. Destroy it before the other. NULL on failure. */
tr_world *tr_world_create_scratch(const tr_world *original, tr_error *error);

/* The arena of the scene, with its one node. */
tr_arena *tr_scene_arena_create(tr_world *world);
/* Frees an arena with its history and selections. NULL is harmless. */
void tr_world_free_arena(tr_arena *arena);

/* Hands the world to a driver, or takes it back with TR_HOLD_NONE. All but the set-up also forbid edits.
 * Returns the hold that it replaced. */
tr_hold tr_world_hold(tr_world *world, tr_hold hold);

/* For the driver of a match, after each update. Once a tick is `overdue` the fraction stays at 1 until it has run, so
 * that nothing is drawn going back. */
static inline void tr_world_set_pace(tr_world *world, double owed, bool overdue) {
    const bool waits = overdue || (world->pace.tick == world->now && world->pace.fraction == 1);
    world->pace.set = true;
    world->pace.tick = world->now;
    world->pace.fraction = waits ? 1 : TR_MIN(owed, 1);
}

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

/* What the running system may touch, whether or not a probe has granted it yet. */
static inline const uint8_t *tr_system_access(const tr_world *world) {
    return world->system->declared ? world->system->access : world->sim_access;
}

static inline bool tr_is_local(const tr_arena *arena) {
    return arena->info->category == TR_LOCAL;
}

static inline tr_meta *tr_node_meta(tr_node node) {
    return &node.arena->metas.items[node.row];
}

#endif
