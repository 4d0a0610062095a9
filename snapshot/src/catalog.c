#include "catalog.h"

bool tr_catalog_build(tr_catalog *catalog, const tr_snapshot *snapshot) {
    *catalog = (tr_catalog){.snapshot = snapshot};
    TR_EACH_TYPE(type, &snapshot->types) {
        for (uint32_t row = 0; row < snapshot->tables[type]->count; row++) {
            uint32_t *found =
                tr_map_put(&catalog->rows, &snapshot->allocator, snapshot->tables[type]->records[row].id.bits);
            if (!found) {
                return false;
            }
            *found = row;
        }
    }
    return true;
}

void tr_catalog_release(tr_catalog *catalog) {
    if (catalog->snapshot) {
        tr_map_release(&catalog->rows, &catalog->snapshot->allocator);
    }
}

const tr_record *tr_catalog_find(const tr_catalog *catalog, tr_id id) {
    const uint32_t *row = tr_map_get(&catalog->rows, id.bits);
    return row ? &catalog->snapshot->tables[tr_id_type(id)]->records[*row] : NULL;
}
