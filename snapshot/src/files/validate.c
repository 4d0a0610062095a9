#include "codec.h"
#include "node_index.h"

#include <stdlib.h>

typedef struct validator {
    tr_node_index node_index;
    tr_map visited;                   /* by id: the number of the upward walk that first visited the node, from 1 */
    TR_LIST(const tr_record *) keyed; /* the components and keyed children of one type */
} validator;

static const char *find_problem(const validator *v, uint32_t type, const tr_record *record) {
    const tr_snapshot *snapshot = v->node_index.snapshot;
    const tr_category category = snapshot->tables[type]->category;
    const tr_id scene = tr_id_make(snapshot->location, TR_SCENE_TYPE, TR_SCENE_HASH);
    const tr_table *parents = snapshot->tables[tr_id_type(record->parent)];
    const uint16_t flags = record->meta.flags;
    const bool hidden = category == TR_MESSAGE || category == TR_PAST;
    if (tr_node_index_find(&v->node_index, record->id) != record) {
        return "has two nodes with one id";
    }
    if (flags & ~TR_STATE_FLAGS || record->meta.owner > TR_MAX_SEATS || record->place.tick > snapshot->tick ||
        (category != TR_SIMULATED && (flags & (TR_WAS_MOVED | TR_AWAITS_START)) != TR_WAS_MOVED)) {
        return "has a node with an impossible flag, owner or tick";
    }
    if (tr_same(record->parent, scene)) {
        return hidden && flags & TR_IS_COMPONENT ? "has a message or a past that is a component" : NULL;
    }
    if ((snapshot->whole || parents) && !tr_node_index_find(&v->node_index, record->parent)) {
        return "has a node without a parent";
    }
    return hidden || (parents && parents->category != TR_SIMULATED) ? "has a node on a parent that cannot carry it"
                                                                    : NULL;
}

static int by_parent_and_key(const void *a, const void *b) {
    const tr_record *x = *(const tr_record *const *)a;
    const tr_record *y = *(const tr_record *const *)b;
    if (x->parent.bits != y->parent.bits) {
        return x->parent.bits < y->parent.bits ? -1 : 1;
    }
    return (x->place.key > y->place.key) - (x->place.key < y->place.key);
}

/* A component counts as having key 0. */
static bool has_duplicates(validator *v, const tr_table *table) {
    v->keyed.count = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        if (table->records[row].meta.flags & TR_IS_COMPONENT || table->records[row].place.key) {
            v->keyed.items[v->keyed.count++] = &table->records[row];
        }
    }
    qsort(v->keyed.items, v->keyed.count, sizeof(const tr_record *), by_parent_and_key);
    for (uint32_t i = 1; i < v->keyed.count; i++) {
        if (by_parent_and_key(&v->keyed.items[i - 1], &v->keyed.items[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Walks up to the root, or to a node that was visited before. If this same walk visited it, the tree has a cycle. */
static tr_status check_ancestors(validator *v, const tr_record *record, uint32_t number) {
    for (record = tr_node_index_find(&v->node_index, record->parent); record;
         record = tr_node_index_find(&v->node_index, record->parent)) {
        uint32_t *visitor = tr_map_put(&v->visited, &v->node_index.snapshot->allocator, record->id.bits);
        if (!visitor) {
            return TR_ERR_NO_MEMORY;
        }
        if (*visitor) {
            return *visitor == number ? TR_ERR_DAMAGED : TR_OK;
        }
        *visitor = number;
    }
    return TR_OK;
}

static tr_status check_table(validator *v, uint32_t type, uint32_t *walks, const char **problem) {
    const tr_table *table = v->node_index.snapshot->tables[type];
    tr_status status =
        TR_RESERVE(&v->node_index.snapshot->allocator, v->keyed, table->count + 1) ? TR_OK : TR_ERR_NO_MEMORY;
    for (uint32_t row = 0; row < table->count && !status; row++) {
        *problem = find_problem(v, type, &table->records[row]);
        status = *problem ? TR_ERR_DAMAGED : check_ancestors(v, &table->records[row], ++*walks);
        *problem = *problem ? *problem : "has a cycle in its tree";
    }
    if (!status && has_duplicates(v, table)) {
        *problem = "has a duplicate key or component";
        return TR_ERR_DAMAGED;
    }
    return status;
}

/* The node_index finds a node's table by its id, so the ids' types come first. */
static bool has_misplaced_ids(const tr_snapshot *snapshot) {
    bool misplaced = false;
    TR_EACH_TYPE(type, &snapshot->types) {
        for (uint32_t row = 0; row < snapshot->tables[type]->count; row++) {
            const tr_id id = snapshot->tables[type]->records[row].id;
            misplaced |= tr_id_type(id) != type || tr_id_location(id) != snapshot->location;
        }
    }
    return misplaced;
}

tr_status tr_state_validate(const tr_snapshot *snapshot, const char **problem) {
    if (has_misplaced_ids(snapshot)) {
        *problem = "has a node whose id is of another type or location";
        return TR_ERR_DAMAGED;
    }
    validator v = {0};
    uint32_t walks = 0;
    tr_status status = tr_node_index_build(&v.node_index, snapshot) ? TR_OK : TR_ERR_NO_MEMORY;
    TR_EACH_TYPE(type, &snapshot->types) {
        status = status ? status : check_table(&v, type, &walks, problem);
    }
    tr_node_index_release(&v.node_index);
    tr_map_release(&v.visited, &snapshot->allocator);
    tr_free(&snapshot->allocator, v.keyed.items);
    return status;
}
