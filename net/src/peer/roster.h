/* Rosters as packets. One is sent, reliably, whenever the seating changes. */
#ifndef TR_PEER_ROSTER_H
#define TR_PEER_ROSTER_H

#include "mesh.h"

tr_roster tr_roster_make(const tr_mesh *mesh);
/* False if the transport did not take it. */
bool tr_roster_send(tr_mesh *mesh, tr_remote *remote, const tr_roster *roster);
/* Makes it the remote's latest, and learns the addresses in it. TR_ERR_DAMAGED changes nothing. */
tr_status tr_roster_receive(tr_mesh *mesh, tr_remote *remote, tr_reader *reader);

#endif
