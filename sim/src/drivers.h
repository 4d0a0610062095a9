/* How each kind of system is run. */
#ifndef TR_DRIVERS_H
#define TR_DRIVERS_H

#include "world.h"

tr_driver_fn tr_drive_seats, tr_drive_commands, tr_drive_messages, tr_drive_timers, tr_drive_start, tr_drive_update,
    tr_drive_watcher;

/* tr_add_system. With `first`, the system runs before any of the game's. */
tr_system tr_add_system_at(tr_world *world, const tr_system_desc *desc, bool first);

/* Makes the nodes of a type wait for their Start, those that exist too. */
tr_status tr_await_start(tr_world *world, uint32_t type);

#endif
