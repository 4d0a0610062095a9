/* The server's effects on a client. Those of the prediction are confirmed at once. The others belong to mirrored
 * nodes, and wait until their tick is drawn. Failures are the world's, and change nothing. */
#ifndef TR_CLIENT_EFFECTS_H
#define TR_CLIENT_EFFECTS_H

#include "placement.h"

/* Up to the complete state, puts the server's effects in the place of the predicted ones. */
tr_status tr_confirm_effects(const tr_placement *placement);
/* Lets the next frame report the effects that have waited, up to that tick. */
tr_status tr_release_effects(const tr_placement *placement, tr_tick tick);

#endif
