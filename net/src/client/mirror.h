/* A client's world. Its nodes are put there as the server describes them, without hooks, and those that the client
 * does not predict are marked as mirrored. One arena holds both kinds, so the journal cannot rewind the predicted ones
 * alone: they are put back by id instead. */
#ifndef TR_MIRROR_H
#define TR_MIRROR_H

#include "sim/src/logic/drive.h"

/* Makes the world a client's, and finds the types that it predicts. False if memory runs out. */
bool tr_mirror_begin(tr_world *world, tr_typeset *predicted);

/* Whether a node hangs, and is owned and marked, as a record says. Slots and rows do not count. */
bool tr_mirror_is_placed(tr_node node, const tr_record *record);
/* Whether the node of the record, which need not exist, can hang on `parent`. If so, `*duplicate` is the other node
 * that has its place there, or has no arena. */
bool tr_mirror_fits(const tr_world *world, const tr_record *record, tr_node parent, tr_node *duplicate);
/* Creates or moves the node to where it fits, without a duplicate. */
tr_status tr_mirror_place(tr_world *world, const tr_record *record, tr_node parent, tr_node *node);
tr_status tr_mirror_write(tr_world *world, tr_node node, const uint8_t *packed);

#endif
