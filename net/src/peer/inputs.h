/* The packets that carry streams. A member sends its own seats' to the other members in every tick, unreliably. Those
 * of other seats go reliably, in *batches*: to a guest, to a member that lacks the end of a frozen seat's, and from
 * a member that leaves. */
#ifndef TR_PEER_INPUTS_H
#define TR_PEER_INPUTS_H

#include "mesh.h"

/* inputs.c */

void tr_inputs_send(tr_mesh *mesh, bool reliable);
/* `head` is the packet's first byte. */
tr_status tr_inputs_receive(tr_mesh *mesh, tr_remote *remote, uint8_t head, tr_reader *reader);

/* batches.c */

/* False if the remote still lacks some of a frozen seat's stream. */
bool tr_batches_send_frozen(tr_mesh *mesh, tr_remote *remote);
/* Sends a member what it may lack of the other machines' streams, up to our complete tick. */
void tr_batches_send_complete(tr_mesh *mesh, tr_remote *remote);
/* Sends a follower every stream, as far towards `until` as the transport takes. */
void tr_batches_send_all(tr_mesh *mesh, tr_remote *follower, uint64_t until);
/* Checks a batch, and finds the last tick in it. */
bool tr_batch_check(const tr_mesh *mesh, tr_reader batch, uint64_t *until);
/* Adds a checked batch from that machine to the streams. It fails only for lack of memory. */
tr_status tr_batch_apply(tr_mesh *mesh, tr_seat machine, tr_reader batch);

#endif
