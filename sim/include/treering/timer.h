/* Timers, which call a system after a number of ticks. Register the payload as a type of category TR_TIMER, and add a
 * system with `on_timer` for that type.
 *
 * A timer is a node under the node that it belongs to, and its value is the payload. So a timer is rewound and hashed
 * like any other node, tr_dispose cancels it, and it is disposed with its parent. A timer cannot be moved or have nodes
 * under it, and a query can name a timer type only as TR_WITHOUT. A timer writes nothing while it waits.
 *
 * Timers of one type that are due in the same tick fire in the order they were started. A timer that does not repeat is
 * already gone when its function runs. */
#ifndef TREERING_TIMER_H
#define TREERING_TIMER_H

#include <treering/node.h>

TR_BEGIN_C

/* Describes a timer for tr_timer_start. */
typedef struct tr_timer_desc {
    tr_type type;
    tr_id node;          /* the node that the timer belongs to; default: the scene */
    uint32_t after;      /* a timer started in tick T fires in tick T + after; default `every`, else 1 */
    uint32_t every;      /* ticks between firings; default: the timer fires once */
    const void *payload; /* default all zero */
    tr_role role;        /* as for any node: a component, or a child with an optional key */
    uint64_t key;
    uint64_t reserved[4];
} tr_timer_desc;

/* Starts a timer, and returns its id, or null on failure. */
TR_API tr_id tr_timer_start(tr_world *world, const tr_timer_desc *desc);

/* Returns the ticks until a timer next fires. Returns 0 if the timer is gone, or is due in this tick and has not fired
 * yet. */
TR_API uint32_t tr_timer_left(tr_world *world, tr_id timer);

/* Pauses or resumes a timer. A paused timer keeps the ticks that it has left, and always at least one. */
TR_API tr_status tr_timer_pause(tr_world *world, tr_id timer, bool paused);

/* Returns whether a timer is paused. A timer that is gone gives false. */
TR_API bool tr_timer_paused(tr_world *world, tr_id timer);

TR_END_C
#endif
