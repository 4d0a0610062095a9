/* Timers. Register the payload as a type of category TR_TIMER, and add a system with `on_timer` for it.
 *
 * A timer is a node under the node that it belongs to, and its value is the payload. So it is rewound and hashed
 * like any other, tr_dispose cancels it, and it goes when its node does. It cannot move or carry nodes, and a query
 * can name its type only as TR_WITHOUT. A waiting timer writes nothing.
 *
 * The timers of a type that are due in one tick fire in the order they were started. One that does not repeat is
 * gone by the time its function runs. */
#ifndef TREERING_TIMER_H
#define TREERING_TIMER_H

#include <treering/node.h>

TR_BEGIN_C

typedef struct tr_timer_desc {
    tr_type type;
    tr_id node;          /* default: the scene */
    uint32_t after;      /* started in tick T, it fires in tick T + after; default `every`, else 1 */
    uint32_t every;      /* ticks between firings; default: it fires once */
    const void *payload; /* default all zero */
    tr_role role;        /* as for any node: a component, or a child with an optional key */
    uint64_t key;
    uint64_t reserved[4];
} tr_timer_desc;

/* The timer's id, or null. */
TR_API tr_id tr_timer_start(tr_world *world, const tr_timer_desc *desc);

/* Ticks until it next fires. Zero if it is gone, or has yet to fire in this tick. */
TR_API uint32_t tr_timer_left(tr_world *world, tr_id timer);

/* A paused timer keeps the ticks that it has left, and at least one. */
TR_API tr_status tr_timer_pause(tr_world *world, tr_id timer, bool paused);
TR_API bool tr_timer_paused(tr_world *world, tr_id timer);

TR_END_C
#endif
