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
    tr_walk_value_fn *on_value;
    void *user;
    TR_LIST(entry) entries; /* siblings lie together, in order */
    tr_map first_entries;   /* by parent */
    TR_LIST(uint32_t) stack;
    char *text;
    size_t text_size;
} walker;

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
        for (uint32_t row = 0; row < (table->category == TR_FOREIGN ? 1 : table->count); row++) {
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

static bool visit_value(const walker *w, const char *field, const tr_leaf *leaf, const uint8_t *packed) {
    tr_describe_value(leaf, packed, w->text, w->text_size);
    return w->on_value(&(tr_walk_value){field, leaf->kind, w->text, packed, leaf->width, {0}}, w->user);
}

static bool visit(const walker *w, const tr_record *record, uint32_t depth) {
    const tr_table *table = w->node_index.snapshot->tables[tr_id_type(record->id)];
    const uint8_t *value = tr_table_value(table, record->row);
    const tr_walk_node node = {record->id,
                               record->parent,
                               tr_type_of(record->id),
                               table->name,
                               table->category,
                               record->meta.flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD,
                               record->place.key,
                               record->meta.owner,
                               depth,
                               {0}};
    bool go_on = w->on_node(&node, w->user);
    if (w->on_value && table->category == TR_FOREIGN) {
        char hash[17];
        (void)snprintf(hash, sizeof hash, "%016" PRIx64, tr_foreign_hash(value));
        return go_on && visit_value(w, "(size)", &(tr_leaf){.kind = TR_KIND_U32, .width = 4}, value) &&
               w->on_value(&(tr_walk_value){"(hash)", TR_KIND_U64, hash, value + 8, 8, {0}}, w->user);
    }
    for (tr_element e = {0}; go_on && w->on_value && tr_element_next(&table->layout, &e);) {
        char field[TR_FIELD_PATH_SIZE];
        tr_describe_field(&table->layout, &e, field, sizeof field);
        go_on = visit_value(w, field, e.leaf, value + e.at);
    }
    return go_on;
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
    walker w = {.on_node = on_node, .on_value = on_value, .user = user, .text_size = tr_longest_value_text(snapshot)};
    w.text = tr_alloc(allocator, 1, w.text_size);
    const bool ok = w.text && tr_node_index_build(&w.node_index, snapshot) && sort_nodes(&w);
    if (ok) {
        descend(&w);
    }
    tr_node_index_release(&w.node_index);
    tr_map_release(&w.first_entries, allocator);
    tr_free(allocator, w.entries.items);
    tr_free(allocator, w.stack.items);
    tr_free(allocator, w.text);
    return ok ? TR_OK : tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for walking a snapshot");
}
