/* A client's world. Its nodes are put there as the server describes them, without hooks, and those that the client
 * does not predict are marked as mirrored. One arena holds both kinds, so the journal cannot rewind the predicted ones
 * alone: they are put back by id instead. */
#ifndef TR_MIRROR_H
#define TR_MIRROR_H

#include "world.h"

typedef struct tr_mirror {
    tr_typeset predicted;
    bool *runs;   /* for each system in running order */
    bool emptied; /* by a new connection since the latest frame, which says nothing of what was disposed */
    /* Writes a mirrored node's packed value as it is to be drawn. False if it has only its present one. */
    bool (*sample)(const struct tr_mirror *mirror, tr_id node, uint8_t *packed);
    bool (*has_left_view)(const struct tr_mirror *mirror, tr_id node);
} tr_mirror;

/* Makes the world a client's. The caller frees `runs`. False if memory runs out. */
bool tr_mirror_begin(tr_mirror *mirror, tr_world *world);

/* Whether a node hangs, and is owned and marked, as a record says. Slots and rows do not count. */
bool tr_mirror_is_placed(tr_node node, const tr_record *record);
/* Whether the node of the record, which need not exist, can hang on `parent`. If so, `*rival` is the other node that
 * has its place there, or has no arena. */
bool tr_mirror_fits(const tr_world *world, const tr_record *record, tr_node parent, tr_node *rival);
/* Creates or moves the node to where it fits, without a rival. */
tr_status tr_mirror_place(tr_world *world, const tr_record *record, tr_node parent, tr_node *node);
tr_status tr_mirror_write(tr_world *world, tr_node node, const uint8_t *packed);

/* Removes a subtree, after telling `warn` of each node in it. */
typedef void tr_expel_fn(tr_id node, bool mirrored, void *user);
tr_status tr_mirror_expel(tr_world *world, tr_node root, tr_expel_fn *warn, void *user);

/* Forgets all history up to `tick`, and that of `types` after it too, so that their present stands for that tick. */
void tr_mirror_go_back(tr_world *world, tr_tick tick, const tr_typeset *types);
/* Forgets all history, inputs and predicted effects, and sets the clock. */
void tr_mirror_restart(tr_world *world, tr_tick tick);

#endif
