/* Members must agree on the tick at which each seat joins and leaves, with no machine in charge.
 *
 * A join is agreed through the inputs: an admission rides in the stream of the guest's source, and nobody can get past
 * that tick without it.
 *
 * A leave cannot go that way, since the leaver holds the stream up. Whoever gives a machine up *freezes* its seats,
 * and all who hear of that and have lost it too do the same; disputes.h has the other case. From then on only survivors
 * pass on its inputs, so the most that any of them has cannot grow. Once every member's roster shows the same seats
 * frozen, that most is the last tick. */
#ifndef TR_PEER_MEMBERSHIP_H
#define TR_PEER_MEMBERSHIP_H

#include "mesh.h"

/* Gives up the machine that holds a seat. */
void tr_membership_freeze(tr_mesh *mesh, tr_seat seat, tr_bye why);
/* Draws the conclusions from the remotes' rosters and the streams, if we are playing. It can be called at any time. */
void tr_membership_update(tr_mesh *mesh);

#endif
