/* When one member has given up another that we still hear, the two can no longer play together, and one must go.
 * Believing whichever complains first would let a machine with a bad link have healthy ones thrown out. */
#ifndef TR_PEER_DISPUTES_H
#define TR_PEER_DISPUTES_H

#include "mesh.h"

/* Gives up one side of such a dispute, once it is clear which. */
void tr_disputes_settle(tr_mesh *mesh);

#endif
