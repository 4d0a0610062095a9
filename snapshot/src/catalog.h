/* Finding the nodes of a snapshot by id. */
#ifndef TR_CATALOG_H
#define TR_CATALOG_H

#include "state.h"

typedef struct tr_catalog {
    const tr_snapshot *snapshot;
    tr_map rows;
} tr_catalog;

/* False if memory runs out. Release it either way. */
bool tr_catalog_build(tr_catalog *catalog, const tr_snapshot *snapshot);
void tr_catalog_release(tr_catalog *catalog);
/* NULL if the snapshot has no such node. */
const tr_record *tr_catalog_find(const tr_catalog *catalog, tr_id id);

#endif
