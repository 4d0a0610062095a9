/* How each kind of system is run. */
#ifndef TR_DISPATCH_H
#define TR_DISPATCH_H

#include "logic.h"

tr_dispatch_fn tr_dispatch_seats, tr_dispatch_commands, tr_dispatch_messages, tr_dispatch_timers, tr_dispatch_start,
    tr_dispatch_update, tr_dispatch_entities, tr_dispatch_watcher;

/* Tells the planner whether the running handler had anything to handle. Each run of a handler must call this. */
static inline void tr_note_handled(const tr_world *world, bool any) {
    tr_system_info *handler = world->logic->systems.items[world->run.rank];
    handler->busy_until = any ? world->history.now : TR_MIN(handler->busy_until, world->history.now - 1);
}

/* tr_add_system. With `first`, the system runs before any of the game's. */
tr_system tr_add_system_at(tr_world *world, const tr_system_desc *desc, bool first);

/* Makes the nodes of a type wait for their Start, those that exist too. */
tr_status tr_await_start(tr_world *world, uint32_t type);

#endif
