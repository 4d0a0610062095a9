/* Lag compensation: a system looks at a type as a seat saw it.
 *
 *     tr_recall(world, PAST_HITBOX, tr_seat_lag(world, shooter), test_hit, &ray);
 *
 * The past is simulated state of its own type, so it is hashed, saved and rolled back like any other. */
#ifndef TREERING_RECALL_H
#define TREERING_RECALL_H

#include <treering/error.h>
#include <treering/fixed.h>

TR_BEGIN_C

typedef struct tr_past_desc {
    const char *name;
    tr_type of;     /* a simulated type */
    tr_type on;     /* only its nodes whose parent is of this type; default all */
    uint32_t ticks; /* how far back, up to TR_MAX_RECALL */
    tr_type handle; /* as in tr_type_desc */
    uint64_t reserved[4];
} tr_past_desc;

/* Before the first step. It also adds a system of that name, which runs before all others. */
TR_API tr_type tr_register_past(tr_world *world, const tr_past_desc *desc);

/* How many ticks before this one lies the world that the seat was looking at when it made its input. A server
 * records it, and limits it to the deepest past. Elsewhere it is 0. It counts as reading input. */
TR_API tr_fix tr_seat_lag(tr_world *world, tr_seat seat);

/* The node may have gone since. `value` is valid during the call, which must not change the world. */
typedef void tr_recall_fn(tr_world *world, tr_id node, tr_id parent, const void *value, void *user);

/* Visits the nodes as they were `ticks_ago` before the tick on the clock, in their row order then. That is at least
 * 1, the state at which this step began, and at most the past's depth. Between two ticks, fixed-point and float
 * fields are interpolated, unless that is past a `jump` (replicate.h). It reads the type `past`. A client keeps no
 * past, and visits the present. */
TR_API tr_status tr_recall(tr_world *world, tr_type past, tr_fix ticks_ago, tr_recall_fn *visit, void *user);

TR_END_C

#endif
