/* Systems: the logic. Add them before the first step, after the types that they name.
 *
 * A tick runs them in stages, and within a stage in the order they were added:
 *
 *     joins, commands, leaves, messages, timers, Start, Update, LateUpdate, watchers */
#ifndef TREERING_SYSTEM_H
#define TREERING_SYSTEM_H

#include <treering/world.h>

TR_BEGIN_C

typedef enum tr_phase { TR_UPDATE = 0, TR_LATE_UPDATE = 1 } tr_phase;

typedef void tr_system_fn(tr_world *world, void *user);
/* In these four, `node` is the default cause of what the function creates. */
typedef void tr_node_fn(tr_world *world, tr_id node, void *value, void *user);
typedef void tr_watch_fn(tr_world *world, tr_id node, const void *before, const void *after, void *user);
typedef void tr_timer_fn(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user);
typedef void tr_message_fn(tr_world *world, tr_id node, const void *payload, void *user);
typedef void tr_command_fn(tr_world *world, tr_seat seat, const void *payload, void *user);
typedef void tr_seat_fn(tr_world *world, tr_seat seat, void *user);

/* `reads`, `writes` and `reads_input` are the system's declaration, which lets a rollback skip it. A system
 * that declares nothing may touch everything, and is never skipped. For one that declares anything:
 *
 * - Writing implies reading. The scene can always be read.
 * - Any call that is given an id or a type reads that type.
 * - Creating, moving or disposing a node writes its type, and reads its parent's and its cause's.
 * - Disposing a subtree, or changing its owner, writes every type in it.
 * - Moving reads the type of every ancestor of the new parent.
 * - Starting, pausing or cancelling a timer writes its type, and so does sending a message.
 * - Hooks and event subscribers run under the declaration of the system that triggered them.
 * - Publishing an event and emitting an effect need no declaration, and nor does a system's own `type`, unless
 *   a watcher writes it. Naming a `type` is not yet declaring anything: to touch nothing else, list it.
 * - Listing all of a node's children or components reads every type among them.
 *
 * Anything else fails the step with TR_ERR_UNDECLARED. */
typedef struct tr_system_desc {
    const char *name; /* unique; part of the ids that the system creates */
    tr_system_fn *run;
    void *user;
    tr_phase phase;
    bool reads_input;
    bool server_only;                /* a client skips it */
    tr_type reads[TR_MAX_TYPE_LIST]; /* each list ends at its first null */
    tr_type writes[TR_MAX_TYPE_LIST];

    /* A system has exactly one function: `run`, or one of those below. All but `on_join` and `on_leave` need a
     * `type`. `phase` is only for `run` and `update`. A type has at most one `start`, `on_timer` or `on_message`. */
    tr_type type;
    /* For each node, in row order. It leaves out nodes that are born meanwhile, or still wait for their Start. */
    tr_node_fn *update;
    /* Once for each node, before its first update. A node born after this stage starts in the next tick. */
    tr_node_fn *start;
    /* For each node whose value, or only its `field`, differs from what it was when the step began. So a birth is
     * no change, and nor is an edit. A watcher may not change what an earlier one watches: that one would never
     * hear of it. */
    tr_watch_fn *watch;
    const char *field; /* a path such as "strength" or "legs[1].at" */
    tr_timer_fn *on_timer;
    tr_message_fn *on_message;
    tr_command_fn *on_command;
    tr_seat_fn *on_join, *on_leave;

    uint64_t reserved[8];
} tr_system_desc;

TR_API tr_system tr_add_system(tr_world *world, const tr_system_desc *desc);

TR_API uint32_t tr_system_count(const tr_world *world);
/* NULL if there is no such system. */
TR_API const char *tr_system_name(const tr_world *world, tr_system system);

TR_END_C
#endif
