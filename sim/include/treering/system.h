/* Systems: the functions that hold a game's logic. Add them before the first step, after the types that they name.
 *
 * A tick runs the systems in these stages, and within a stage in the order they were added:
 *
 *     joins, commands, leaves, messages, timers, Start, Update, LateUpdate, watchers
 */
#ifndef TREERING_SYSTEM_H
#define TREERING_SYSTEM_H

#include <treering/entity.h>
#include <treering/query.h>

TR_BEGIN_C

/* The stage in which a `run` or `update` system runs. */
typedef enum tr_phase { TR_UPDATE = 0, TR_LATE_UPDATE = 1 } tr_phase;

/* Runs once in each tick. In every callback here, `user` is the system's tr_system_desc.user. */
typedef void tr_system_fn(tr_world *world, void *user);

/* Starts or updates one node, whose writable value is `value`. In this callback and the next three, `node` is the
 * default cause of the nodes and effects that the callback creates. */
typedef void tr_node_fn(tr_world *world, tr_id node, void *value, void *user);

/* Reacts to a change of one node. `before` is the node's value at the start of the step, and `after` its value now. */
typedef void tr_watch_fn(tr_world *world, tr_id node, const void *before, const void *after, void *user);

/* Handles a timer that is due. `node` is the node that the timer belongs to. */
typedef void tr_timer_fn(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user);

/* Handles a message that has arrived for `node`. */
typedef void tr_message_fn(tr_world *world, tr_id node, const void *payload, void *user);

/* Handles a command from `seat`, which is 0 if no seat sent it. The engine does not check the payload's contents. */
typedef void tr_command_fn(tr_world *world, tr_seat seat, const void *payload, void *user);

/* Handles a seat that joins or leaves. */
typedef void tr_seat_fn(tr_world *world, tr_seat seat, void *user);

/* Describes a system: its name, its one function, and what it reads and writes.
 *
 * `reads`, `writes` and `reads_input` are the system's *declaration*, which lets a rollback skip the system. A system
 * that declares nothing may touch everything, and is never skipped. Once a system declares anything, these rules apply:
 *
 * - Writing implies reading. The scene can always be read.
 * - Any call that is given an id or a type reads that type.
 * - Creating, moving or disposing a node writes the node's type, and reads the types of its parent and its cause.
 * - Disposing a subtree, or changing its owner, writes every type in the subtree.
 * - Moving a node reads the type of every ancestor of the new parent.
 * - Starting, pausing or cancelling a timer writes the timer's type. Sending a message writes the message's type.
 * - Hooks and event subscribers run under the declaration of the system that triggered them.
 * - Publishing an event and emitting an effect need no declaration.
 * - The system's own `type` needs no declaration, unless a watcher writes it. But `type` alone does not count as a
 *   declaration, so a system that touches only its own type must list it.
 * - Listing all of a node's children or components reads every type among them.
 *
 * Any other access fails the step with TR_ERR_UNDECLARED. */
typedef struct tr_system_desc {
    const char *name;  /* unique; the ids of the nodes that the system creates derive from it */
    tr_system_fn *run; /* called once in each tick */
    void *user;        /* passed to the system's function */
    tr_phase phase;
    bool reads_input;                /* the system calls tr_input, tr_previous_input or tr_seat_lag */
    bool server_only;                /* a client of a server skips this system */
    tr_type reads[TR_MAX_TYPE_LIST]; /* each list ends at its first null */
    tr_type writes[TR_MAX_TYPE_LIST];

    /* A system has exactly one function: `run`, or one of those below. All but `on_join` and `on_leave` need a
     * `type`. `phase` is only for `run`, `update` and `each`. A type has at most one `start`, `on_timer` or
     * `on_message`. */
    tr_type type;
    /* Called for each node of `type`, in row order. It skips nodes that are created while it runs, and nodes that still
     * wait for their `start`. */
    tr_node_fn *update;
    /* Called once for each node, before the node's first update. A node that is created after this system has run
     * starts in the next tick. */
    tr_node_fn *start;
    /* Called for each node whose value, or only its `field`, differs from what it was when the step began. Creating a
     * node is not a change, and nor is an edit between steps. A watcher may not change what an earlier watcher watches,
     * because the earlier one would never see that change. */
    tr_watch_fn *watch;
    const char *field;         /* for `watch`: a path such as "strength" or "legs[1].at"; default the whole value */
    tr_timer_fn *on_timer;     /* called for each timer of `type` that is due (timer.h) */
    tr_message_fn *on_message; /* called for each message of `type` that arrives (message.h) */
    tr_command_fn *on_command; /* called for each command of `type` (command.h) */
    tr_seat_fn *on_join, *on_leave; /* called for each seat that joins, or leaves */

    /* An entity system (entity.h): `each` is called for every entity that matches `query`, and needs no `type`. Like
     * `type`, the terms need no declaration and do not count as one. */
    union {
        tr_entity_fn *each;
        uint64_t each_room; /* so that the struct has one size on every target */
    };
    union {
        const tr_query_desc *query;
        uint64_t query_room;
    };
    /* The spatial indexes that the system queries (space.h), up to the first null. Every system must list its own, even
     * one that declares nothing. That lets it read their types, and does not count as a declaration. */
    tr_space spaces[TR_MAX_SYSTEM_SPACES];

    uint64_t reserved[5];
} tr_system_desc;

/* Adds a system, and returns its handle, or null on failure. */
TR_API tr_system tr_add_system(tr_world *world, const tr_system_desc *desc);

/* Returns how many systems the world has. Their handles are numbered from 1 to this count. */
TR_API uint32_t tr_system_count(const tr_world *world);

/* Returns a system's name, or NULL if there is no such system. */
TR_API const char *tr_system_name(const tr_world *world, tr_system system);

TR_END_C
#endif
