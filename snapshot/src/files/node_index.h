/* Finding the nodes of a snapshot by id. */
#ifndef TR_NODE_INDEX_H
#define TR_NODE_INDEX_H

#include "state.h"

typedef struct tr_node_index {
    const tr_snapshot *snapshot;
    tr_map rows;
} tr_node_index;

/* False if memory runs out. Release it either way. */
bool tr_node_index_build(tr_node_index *node_index, const tr_snapshot *snapshot);
void tr_node_index_release(tr_node_index *node_index);
/* NULL if the snapshot has no such node. */
const tr_record *tr_node_index_find(const tr_node_index *node_index, tr_id id);

#endif
