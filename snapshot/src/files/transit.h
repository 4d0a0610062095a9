/* Messages in transit between scenes: those that a scene has sent and its router has not been given yet, and those that
 * were submitted to it for its next step. Neither is simulated state, but a save would lose them, so a whole snapshot
 * carries them along. */
#ifndef TR_TRANSIT_H
#define TR_TRANSIT_H

#include "state.h"

/* Adds those up to the snapshot's tick. False if memory runs out. */
bool tr_transit_take(tr_snapshot *snapshot, tr_world *world);
/* Adds the messages among the commands for the next tick, for a driver that keeps those itself. */
bool tr_transit_add_submitted(tr_snapshot *snapshot, const tr_world *world, const tr_bytes *commands);
bool tr_transit_has_submitted(const tr_snapshot *snapshot);

/* The first half of a load, which can fail: makes room, and encodes the submitted messages. The caller frees those. */
tr_status tr_transit_prepare(tr_world *world, const tr_snapshot *snapshot, tr_bytes *submitted);
/* The second half: they replace the world's own. `*submitted` is exchanged for the world's former list. */
void tr_transit_restore(tr_world *world, const tr_snapshot *snapshot, tr_bytes *submitted);

#endif
