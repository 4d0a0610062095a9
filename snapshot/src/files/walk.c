#include "describe.h"
#include "sim/src/store/foreign.h"

#include <treering/walk.h>

#include <stdio.h>
#include <stdlib.h>

/* A parent of zero stands for the top. */
typedef struct entry {
    uint64_t parent;
    const tr_record *record;
} entry;

typedef struct walker {
    tr_node_index node_index;
    tr_walk_node_fn *on_node;
    tr_value_visitor values;
    TR_LIST(entry) entries; /* siblings lie together, in order */
    tr_map first_entries;   /* by parent */
    TR_LIST(uint32_t) stack;
} walker;

/* Foreign state fills many rows, but counts as one node. */
static uint32_t node_count(const tr_table *table) {
    return table->category == TR_FOREIGN ? 1 : table->count;
}

static int in_tree_order(const void *a, const void *b) {
    const entry *x = a;
    const entry *y = b;
    if (x->parent != y->parent) {
        return x->parent < y->parent ? -1 : 1;
    }
    const int roles = (y->record->meta.flags & TR_IS_COMPONENT) - (x->record->meta.flags & TR_IS_COMPONENT);
    const int order = roles ? roles : tr_place_compare(&x->record->place, &y->record->place);
    return order ? order : (x->record->id.bits > y->record->id.bits) - (x->record->id.bits < y->record->id.bits);
}

static bool sort_nodes(walker *w) {
    const tr_snapshot *snapshot = w->node_index.snapshot;
    if (!TR_RESERVE(&snapshot->allocator, w->entries, w->node_index.rows.count + 1) ||
        !TR_RESERVE(&snapshot->allocator, w->stack, w->node_index.rows.count + 1)) {
        return false;
    }
    TR_EACH_TYPE(type, &snapshot->types) {
        const tr_table *table = snapshot->tables[type];
        for (uint32_t row = 0; row < node_count(table); row++) {
            const tr_record *record = &table->records[row];
            w->entries.items[w->entries.count++] =
                (entry){tr_node_index_find(&w->node_index, record->parent) ? record->parent.bits : 0, record};
        }
    }
    qsort(w->entries.items, w->entries.count, sizeof(entry), in_tree_order);
    for (uint32_t i = w->entries.count; i-- > 0;) {
        uint32_t *first = tr_map_put(&w->first_entries, &snapshot->allocator, w->entries.items[i].parent);
        if (!first) {
            return false;
        }
        *first = i;
    }
    return true;
}

static tr_walk_node describe_node(const tr_table *table, const tr_record *record, uint32_t depth) {
    const bool child = !(record->meta.flags & TR_IS_COMPONENT);
    return (tr_walk_node){.id = record->id,
                          .parent = record->parent,
                          .type = tr_type_of(record->id),
                          .type_name = table->name,
                          .category = table->category,
                          .role = child ? TR_CHILD : TR_COMPONENT,
                          .key = record->place.key,
                          .owner = record->meta.owner,
                          .depth = depth,
                          .attached = record->place.tick,
                          .attach_order = (uint64_t)record->place.rank << 32 | record->place.ordinal,
                          .created = child && !(record->meta.flags & TR_WAS_MOVED)};
}

static bool visit_table_value(const tr_value_visitor *v, const tr_table *table, const uint8_t *packed) {
    if (table->category != TR_FOREIGN) {
        return tr_visit_values(v, &table->layout, table->layout.packed_size, packed);
    }
    char size[TR_NUMBER_TEXT_SIZE];
    char hash[17];
    tr_describe_value(&(tr_leaf){.kind = TR_KIND_U32, .width = 4}, packed, size, sizeof size);
    (void)snprintf(hash, sizeof hash, "%016" PRIx64, tr_foreign_hash(packed));
    return v->on_value(&(tr_walk_value){"(size)", TR_KIND_U32, size, packed, 4, {0}}, v->user) &&
           v->on_value(&(tr_walk_value){"(hash)", TR_KIND_U64, hash, packed + 8, 8, {0}}, v->user);
}

static bool visit(const walker *w, const tr_record *record, uint32_t depth) {
    const tr_table *table = w->node_index.snapshot->tables[tr_id_type(record->id)];
    const tr_walk_node node = describe_node(table, record, depth);
    return w->on_node(&node, w->values.user) &&
           (!w->values.on_value || visit_table_value(&w->values, table, tr_table_value(table, record->row)));
}

/* The stack has the next sibling to visit at each depth, or TR_NONE. */
static void descend(walker *w) {
    const uint32_t *first = tr_map_get(&w->first_entries, 0);
    w->stack.items[w->stack.count++] = first ? *first : TR_NONE;
    while (w->stack.count > 0) {
        uint32_t *next = &w->stack.items[w->stack.count - 1];
        if (*next == TR_NONE) {
            w->stack.count--;
            continue;
        }
        const entry *at = &w->entries.items[(*next)++];
        *next = *next < w->entries.count && at[1].parent == at->parent ? *next : TR_NONE;
        if (!visit(w, at->record, w->stack.count - 1)) {
            return;
        }
        first = tr_map_get(&w->first_entries, at->record->id.bits);
        if (first) {
            w->stack.items[w->stack.count++] = *first;
        }
    }
}

tr_status tr_snapshot_walk(const tr_snapshot *snapshot, tr_walk_node_fn *on_node, tr_walk_value_fn *on_value,
                           void *user, tr_error *error) {
    const tr_allocator *allocator = &snapshot->allocator;
    walker w = {.on_node = on_node, .values = {on_value, user, NULL, tr_longest_value_text(snapshot)}};
    w.values.text = tr_alloc(allocator, 1, w.values.text_size);
    const bool ok = w.values.text && tr_node_index_build(&w.node_index, snapshot) && sort_nodes(&w);
    if (ok) {
        descend(&w);
    }
    tr_node_index_release(&w.node_index);
    tr_map_release(&w.first_entries, allocator);
    tr_free(allocator, w.entries.items);
    tr_free(allocator, w.stack.items);
    tr_free(allocator, w.values.text);
    return ok ? TR_OK : tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for walking a snapshot");
}

static const tr_table *find_table(const tr_snapshot *snapshot, tr_type type) {
    return type.number <= TR_MAX_TYPES ? snapshot->tables[type.number] : NULL;
}

tr_walk_table tr_snapshot_table(const tr_snapshot *snapshot, tr_type type) {
    const tr_table *table = find_table(snapshot, type);
    if (!table) {
        return (tr_walk_table){0};
    }
    /* The first row of foreign state opens with its size and hash. */
    const uint32_t size = table->category == TR_FOREIGN ? 2 * (uint32_t)sizeof(uint64_t) : table->layout.packed_size;
    return (tr_walk_table){table->name, table->category, node_count(table), size, table->values, {0}};
}

tr_walk_node tr_snapshot_node(const tr_snapshot *snapshot, tr_type type, uint32_t row) {
    const tr_table *table = find_table(snapshot, type);
    return table && row < node_count(table) ? describe_node(table, &table->records[row], 0) : (tr_walk_node){0};
}

tr_status tr_snapshot_walk_value(const tr_snapshot *snapshot, tr_type type, const void *packed,
                                 tr_walk_value_fn *on_value, void *user, tr_error *error) {
    const tr_table *table = find_table(snapshot, type);
    if (!table) {
        return tr_error_set(error, TR_ERR_ABSENT, "the snapshot does not hold type %d", type.number);
    }
    tr_value_visitor v = {on_value, user, NULL, tr_value_text_size(table->layout.packed_size)};
    v.text = tr_alloc(&snapshot->allocator, 1, v.text_size);
    if (!v.text) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for walking a value");
    }
    visit_table_value(&v, table, packed);
    tr_free(&snapshot->allocator, v.text);
    return TR_OK;
}
