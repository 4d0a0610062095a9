/* Deciding whom a peer connects to. */
#ifndef TR_PEER_DIAL_H
#define TR_PEER_DIAL_H

#include "mesh.h"

/* Takes the game's addresses, by seat from 0, and dials those that this peer should. */
tr_status tr_dial_given(tr_mesh *mesh, const char *const *addresses, tr_error *error);
/* Takes a seat's address from a roster, unless we know better. `tenure` is the `first` of the one that it belongs to.
 */
void tr_dial_learn_address(tr_mesh *mesh, tr_seat seat, uint64_t tenure, const char *text);
/* Whether we are a member that seeks a majority and has lacked one for a while, and so calls those it has given up. */
bool tr_dial_probes(const tr_mesh *mesh);
/* Dials the seats that we should be connected to, and are not. */
void tr_dial_missing(tr_mesh *mesh);

#endif
