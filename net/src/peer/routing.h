/* Which connections the game's messages go on, among peers. Every machine is connected to every member, but spectators
 * are not connected to each other. So one member passes on what a spectator sends to everyone. */
#ifndef TR_PEER_ROUTING_H
#define TR_PEER_ROUTING_H

#include "mesh.h"

/* A failure is in the session's error. */
tr_status tr_routing_send(tr_mesh *mesh, tr_seat to, const void *data, size_t size);
tr_status tr_routing_receive(tr_mesh *mesh, tr_remote *remote, tr_reader packet);

#endif
