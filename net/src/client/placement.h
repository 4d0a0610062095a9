/* Making the world's tree say what the replica does. Versions arrive in any order, so a node whose parent is not there,
 * or whose place is taken, stays *wanted* until it fits. Failures are the world's.
 *
 * Systems predict best from the newest versions of the mirrored nodes, and presentation must see those of the time
 * that is drawn. So an update places the newest before it runs anything, and the drawn ones before it returns. */
#ifndef TR_CLIENT_PLACEMENT_H
#define TR_CLIENT_PLACEMENT_H

#include "mirror.h"
#include "receiver.h"

enum { TR_PLACEMENT_ROUNDS = 8 /* the most passes over the wanted nodes in one call */ };

typedef struct tr_placement {
    tr_world *world;
    tr_receiver *receiver;
    tr_typeset predicted;
    tr_typeset doubted; /* predicted types that need a rollback, whatever the comparison says */
    bool broken;        /* a step or a rollback has failed, so every node must be placed again */
    bool drawing;       /* the drawn versions are being placed, and not the newest */
    tr_tick drawn;
    uint64_t pin;   /* marks the mirrored nodes that predicted ones now hang on */
    tr_map awaited; /* the nodes that the complete state cannot be compared for, by id */
    uint64_t round; /* counts the passes over the wanted nodes */
} tr_placement;

static inline bool tr_is_mirrored(tr_node node) {
    return node.arena && tr_node_meta(node)->flags & TR_IS_EXTERNAL;
}

static inline bool tr_is_pinned(const tr_placement *placement, const tr_slot *slot) {
    return placement->drawing && slot->pinned == placement->pin;
}

static inline bool tr_is_ours_to_predict(const tr_placement *placement, tr_id node, tr_seat owner) {
    return tr_is_predicted(tr_type_info_at(placement->world, tr_id_type(node)), owner == placement->receiver->seat);
}

static inline bool tr_is_awaited(const tr_placement *placement, tr_id node) {
    return placement->awaited.count > 0 && tr_map_get(&placement->awaited, node.bits);
}

/* versions.c */

/* Call for each complete state. An awaited node keeps its prediction until its oversize value has arrived. */
tr_status tr_list_awaited(tr_placement *placement);
/* The version in the complete state of a node that the client predicts. NULL if it has none, or is awaited. */
const tr_version *tr_predicted_version(const tr_placement *placement, const tr_slot *slot);
/* The version that a mirrored node is to have now. It may be NULL, or say that the node has left. */
const tr_version *tr_current_version(const tr_placement *placement, const tr_slot *slot);
/* Whether the newest version says that the node exists, and is not for this client to predict. */
bool tr_is_for_mirroring(const tr_placement *placement, const tr_slot *slot);

/* placement.c */

/* Places again the nodes that are wanted: the mirrored ones, and the predicted ones of `types`, which may be NULL. */
tr_status tr_place_wanted(tr_placement *placement, const tr_typeset *types);
/* Removes a subtree. What the server still has of it comes back when it can. */
tr_status tr_evict(tr_placement *placement, tr_node root);

/* place_mirrored.c */

/* Brings the mirrored nodes in line with their newest versions, as far as the tree allows. */
tr_status tr_place_newest(tr_placement *placement);
/* The same with the versions of a tick, which never goes back. What a predicted node hangs on stays where it is. */
tr_status tr_place_drawn(tr_placement *placement, tr_tick tick);

/* place_predicted.c */

/* Gives the predicted nodes of those types their versions in the complete state. `user` is the placement. */
tr_status tr_place_predicted(const tr_typeset *types, void *user);
/* Gives the predicted nodes the server's order among the siblings that one system attached in one tick. A client cannot
 * foresee that order, since it makes only some of them, so it is no reason to roll back. */
tr_status tr_place_in_order(tr_placement *placement);
tr_status tr_evict_all(tr_placement *placement);

#endif
