/* Explaining a desync. When two members' checksums differ, each sends the other its state of one tick. The later of
 * their two proposals holds. If that tick has left a machine's history, it makes a further attempt, with a tick that is
 * yet to come: any that has passed might leave the other's history too before the proposal arrives. */
#ifndef TR_PEER_DESYNC_H
#define TR_PEER_DESYNC_H

#include "mesh.h"

/* The exchange of states with one machine. */
typedef struct tr_desync {
    uint64_t binding; /* of the remote that it is with */
    uint32_t attempt;
    uint64_t tick;
    bool proposal_due, state_due, explained, closed;
    bool proposed_later; /* by the other side, which may do so once in an attempt */
    uint64_t active_ns;  /* when we last had something to send, or got something */
    tr_snapshot *ours, *theirs;
} tr_desync;

typedef struct tr_desyncs {
    tr_mesh *mesh;
    tr_desync with[TR_MAX_PEERS + 1]; /* by the machine's first seat */
} tr_desyncs;

void tr_desyncs_release(tr_desyncs *desyncs);
/* A failure is in the session's error. */
tr_status tr_desyncs_update(tr_desyncs *desyncs);
tr_status tr_desyncs_receive_fragment(tr_desyncs *desyncs, tr_remote *remote, tr_reader *reader);
/* Whether states are still on their way between us and that member. */
bool tr_desyncs_are_pending(const tr_desyncs *desyncs, const tr_remote *remote);

#endif
