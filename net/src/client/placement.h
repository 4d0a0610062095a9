/* Making the world's tree say what the replica does. Versions arrive in any order, so a node whose parent is not there,
 * or whose place is taken, stays *wanted* until it fits. Failures are the world's. */
#ifndef TR_CLIENT_PLACEMENT_H
#define TR_CLIENT_PLACEMENT_H

#include "mirror.h"
#include "receiver.h"

typedef struct tr_placement {
    tr_world *world;
    tr_receiver *receiver;
    tr_typeset predicted;
    tr_typeset doubted; /* predicted types that need a rollback, whatever the comparison says */
    bool broken;        /* a step or a rollback has failed, so every node must be placed again */
    uint64_t round;     /* counts the passes over the wanted nodes */
} tr_placement;

static inline bool tr_is_ours_to_predict(const tr_placement *placement, tr_id node, tr_seat owner) {
    return tr_is_predicted(tr_type_info_at(placement->world, tr_id_type(node)), owner == placement->receiver->seat);
}

/* The version in the complete state of a node that the client predicts, or NULL. */
const tr_version *tr_predicted_version(const tr_placement *placement, const tr_slot *slot);
/* Whether the newest version says that the node exists, and is not for this client to predict. */
bool tr_is_for_mirroring(const tr_placement *placement, const tr_slot *slot);

/* Brings the mirrored nodes in line with their newest versions, as far as the tree allows. */
tr_status tr_place_mirrored(tr_placement *placement);
/* Also gives the predicted nodes of those types their versions in the complete state. `user` is the placement. */
tr_status tr_place_predicted(const tr_typeset *types, void *user);
/* Gives the predicted nodes the server's order among the siblings that one system attached in one tick. A client cannot
 * foresee that order, since it makes only some of them, so it is no reason to roll back. */
tr_status tr_place_in_order(tr_placement *placement);
/* Removes a subtree. What the server still has of it comes back when it can. */
tr_status tr_evict(tr_placement *placement, tr_node root);
tr_status tr_evict_all(tr_placement *placement);

#endif
