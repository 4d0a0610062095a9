/* Finding the way back from a minority, for a game that asks for it. A member whose lists of voters do not take effect
 * *probes* the machines that it has given up. If one of them has a later list in effect, it becomes that side's guest.
 */
#ifndef TR_PEER_MINORITY_H
#define TR_PEER_MINORITY_H

#include "guest.h"
#include "verdict.h"

/* Acts on what the probes have found, and ends those that are no longer needed. */
void tr_minority_update(tr_guest *guest, tr_verdict *verdict);

#endif
