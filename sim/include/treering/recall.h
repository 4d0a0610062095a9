/* Lag compensation: a system looks at a type as a player saw it, some ticks ago.
 *
 *     tr_recall(world, PAST_HITBOX, tr_seat_lag(world, shooter), test_hit, &ray);
 *
 * The earlier values are kept in a *past*. A past is simulated state with a type of its own, so it is hashed, saved and
 * rolled back like any other state. */
#ifndef TREERING_RECALL_H
#define TREERING_RECALL_H

#include <treering/error.h>
#include <treering/fixed.h>

TR_BEGIN_C

/* Describes a past: which nodes it keeps copies of, and for how long. */
typedef struct tr_past_desc {
    const char *name;
    tr_type of;     /* the simulated type whose values are kept */
    tr_type on;     /* keep only the nodes whose parent is of this type; default all */
    uint32_t ticks; /* how many ticks are kept, up to TR_MAX_RECALL */
    tr_type handle; /* as in tr_type_desc */
    uint64_t reserved[4];
} tr_past_desc;

/* Registers a past as a type, and returns its handle, or null on failure. Also adds a system of the same name, which
 * takes the copies and runs before all other systems. Call this before the first step. */
TR_API tr_type tr_register_past(tr_world *world, const tr_past_desc *desc);

/* Returns how many ticks ago lies the state that a seat was looking at when it made this tick's input. A server
 * measures the lag, and limits it to the `ticks` of the deepest past. Without a server or a TR_SEAT_LAG command, the
 * lag is 0. Calling this counts as reading input. */
TR_API tr_fix tr_seat_lag(tr_world *world, tr_seat seat);

/* Receives one node from tr_recall. The node may have been disposed since. `value` is valid during the call, and the
 * call must not change the world. */
typedef void tr_recall_fn(tr_world *world, tr_id node, tr_id parent, const void *value, void *user);

/* Calls `visit` for each node that a past kept `ticks_ago` before the current tick, in their row order at that time.
 * The calling system must declare the type `past` as read.
 *
 * `ticks_ago` is clamped to between 1, which is the state at the start of this step, and the past's `ticks`. Between
 * two ticks, fixed-point and float fields are interpolated, as the rules `jump` and `wrap` (replicate.h) say. A
 * client keeps no past, and visits the present nodes instead.
 *
 * If `ticks_ago` is a lag that tr_seat_lag gave this system, or this entity's call, a server interpolates as that
 * seat's client did: between the values that it sent there. Of seats with the same lag, the last one asked for counts.
 */
TR_API tr_status tr_recall(tr_world *world, tr_type past, tr_fix ticks_ago, tr_recall_fn *visit, void *user);

TR_END_C

#endif
