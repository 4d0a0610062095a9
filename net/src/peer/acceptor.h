/* A connection's first steps: the hellos, or an enquiry. */
#ifndef TR_PEER_ACCEPTOR_H
#define TR_PEER_ACCEPTOR_H

#include "mesh.h"

typedef struct tr_acceptor {
    tr_mesh *mesh;
    uint32_t max_spectators;
    uint32_t spectators_named;
    uint64_t offered_until_ns[TR_MAX_PEERS + 1]; /* an enquiry has been offered the seat */
} tr_acceptor;

/* For TR_TRANSPORT_CONNECTED. */
void tr_acceptor_connected(tr_acceptor *acceptor, const tr_transport_event *event);
/* For a packet from a remote that has not been accepted yet. */
tr_status tr_acceptor_receive(tr_acceptor *acceptor, tr_remote *remote, uint8_t kind, tr_reader *reader);
/* Accepts or drops a remote whose hello is waiting, unless it is too early to tell which. */
void tr_acceptor_judge(tr_acceptor *acceptor, tr_remote *remote);
/* Sends our hello, if it is due. */
void tr_acceptor_greet(tr_acceptor *acceptor, tr_remote *remote);

#endif
