/* Timers and pending messages are one mechanism: a node whose value is a payload followed by a schedule. */
#ifndef TR_SCHEDULE_H
#define TR_SCHEDULE_H

#include "logic.h"

#include <treering/node.h>

typedef struct tr_schedule {
    tr_id to;
    tr_tick due; /* UINT64_MAX while paused */
    tr_tick made;
    uint64_t order; /* within the tick that made it */
    uint32_t every;
    uint32_t left; /* while paused, else 0 */
} tr_schedule;

/* Adds a schedule to a payload's field table, which has room for it. Returns the size of the two together. */
uint32_t tr_schedule_append_fields(tr_field *fields, uint32_t payload_size);

static inline tr_schedule *tr_schedule_of(tr_node node) {
    return (void *)(tr_arena_value(node.arena, node.row) + node.arena->size - sizeof(tr_schedule));
}

static inline tr_tick tr_ticks_from_now(const tr_world *world, uint32_t ticks) {
    return world->history.now + TR_MIN(ticks, UINT64_MAX - world->history.now);
}

/* Creates the node that `desc` describes, whose value is only the payload. Its type must be writable. */
tr_id tr_schedule_create(tr_world *world, tr_node_desc desc, tr_node parent, tr_id to, uint32_t after, uint32_t every);

/* The node's schedule, ready to be changed. NULL, with the error set, if memory runs out. */
tr_schedule *tr_schedule_write(tr_world *world, tr_node node);

typedef void tr_due_fn(tr_world *world, const tr_system_info *system, tr_id schedule, tr_id to, const void *payload);

/* Takes the schedules of the system's type that are due, in the order they were made. Each is disposed or
 * renewed, and then passed to `handle`. */
void tr_run_due(tr_world *world, const tr_system_info *system, tr_due_fn *handle);

#endif
