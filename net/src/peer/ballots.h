/* Ballots as packets. A member sends one to the other members whenever its votes change. */
#ifndef TR_PEER_BALLOTS_H
#define TR_PEER_BALLOTS_H

#include "mesh.h"

/* Sends our ballot, if the remote is a member that lacks it. */
void tr_ballot_update(tr_mesh *mesh, tr_remote *remote);
/* Gives a guest that has been admitted our lists as of then. False if the transport did not take them. */
bool tr_ballot_send_admission(tr_mesh *mesh, tr_remote *remote);
tr_status tr_ballot_receive(tr_mesh *mesh, tr_remote *remote, tr_reader *reader);
/* Retires this machine, tells everyone, and ends every connection. */
void tr_leave_match(tr_mesh *mesh);

#endif
