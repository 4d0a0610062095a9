/* Starting a match from a snapshot, for peers and servers. */
#ifndef TR_RESUME_H
#define TR_RESUME_H

#include "sim/src/store/world.h"

#include <treering/snapshot.h>

/* Loads a whole snapshot into the world of a match that is `ticks` long, or endless with 0. Then the seats up to
 * `founders` that the snapshot lacks join. After a failure the world is fit only to be destroyed. */
tr_status tr_resume(tr_world *world, const tr_snapshot *from, uint64_t ticks, uint32_t founders, tr_error *error);

#endif
