#include "node_index.h"

bool tr_node_index_build(tr_node_index *node_index, const tr_snapshot *snapshot) {
    *node_index = (tr_node_index){.snapshot = snapshot};
    TR_EACH_TYPE(type, &snapshot->types) {
        for (uint32_t row = 0; row < snapshot->tables[type]->count; row++) {
            uint32_t *found =
                tr_map_put(&node_index->rows, &snapshot->allocator, snapshot->tables[type]->records[row].id.bits);
            if (!found) {
                return false;
            }
            *found = row;
        }
    }
    return true;
}

void tr_node_index_release(tr_node_index *node_index) {
    if (node_index->snapshot) {
        tr_map_release(&node_index->rows, &node_index->snapshot->allocator);
    }
}

const tr_record *tr_node_index_find(const tr_node_index *node_index, tr_id id) {
    const uint32_t *row = tr_map_get(&node_index->rows, id.bits);
    return row ? &node_index->snapshot->tables[tr_id_type(id)]->records[*row] : NULL;
}
