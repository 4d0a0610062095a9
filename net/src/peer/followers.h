/* Being the source of guests: sending them a state and the ticks after it, and getting them seats. */
#ifndef TR_PEER_FOLLOWERS_H
#define TR_PEER_FOLLOWERS_H

#include "mesh.h"

void tr_followers_serve(tr_mesh *mesh);
/* Begins to send the final state. If it cannot, it drops the remote and returns false. */
bool tr_followers_send_state(tr_mesh *mesh, tr_remote *remote);
/* The event for our own input of that tick: an admission, if a follower is ready for one. */
tr_seat_event tr_followers_propose(tr_mesh *mesh, uint64_t tick);
/* Our admission of that tick has been decided. */
void tr_followers_decide(tr_mesh *mesh, uint64_t tick, bool granted);

#endif
