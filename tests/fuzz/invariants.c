#include "invariants.h"

#include "snapshot/src/files/state.h"
#include "support/memfile.h"

#include <stdlib.h>
#include <string.h>

/* A real match needs less than 2 MiB. One compressed chunk can hold a megabyte of nodes. */
enum { MOST_MEMORY = 16 << 20 };

static int by_id(const void *a, const void *b) {
    const uint64_t x = ((const tr_record *)a)->id.bits;
    const uint64_t y = ((const tr_record *)b)->id.bits;
    return (x > y) - (x < y);
}

static bool is_component(const tr_record *record) {
    return record->meta.flags & TR_IS_COMPONENT;
}

/* Sorted by id. */
static tr_record *records_of(const tr_snapshot *snapshot, size_t *count) {
    memfile all = {0};
    memfile_append(&all, "", 0);
    TR_EACH_TYPE(type, &snapshot->types) {
        const tr_table *table = snapshot->tables[type];
        for (uint32_t row = 0; table->category != TR_FOREIGN && row < table->count; row++) {
            require(tr_type_of(table->records[row].id).number == type, "a node is in another type's table");
            memfile_append(&all, &table->records[row], sizeof(tr_record));
        }
    }
    *count = all.size / sizeof(tr_record);
    qsort(all.bytes, *count, sizeof(tr_record), by_id);
    return (tr_record *)all.bytes;
}

static void require_rooted(const tr_snapshot *snapshot, const tr_record *records, size_t count, const tr_record *node) {
    const tr_id scene = {(uint64_t)snapshot->location << 52 | 1};
    for (size_t depth = 0; node && !tr_same(node->parent, scene); depth++) {
        require(depth < count, "the tree has a cycle");
        node = bsearch(&(tr_record){.id = node->parent}, records, count, sizeof *records, by_id);
        require(node || !snapshot->whole, "the tree has an orphan");
    }
}

static bool are_rivals(const tr_record *a, const tr_record *b) {
    return tr_same(a->parent, b->parent) && is_component(a) == is_component(b) &&
           (is_component(a) || (a->place.key && a->place.key == b->place.key));
}

static bool count_node(const tr_walk_node *node, void *user) {
    *(size_t *)user += node->category != TR_FOREIGN;
    return true;
}

static bool read_value(const tr_walk_value *value, void *user) {
    (void)user;
    for (const char *c = value->text; *c; c++) {
        require(*c >= ' ' && *c <= '~', "the text of %s is not printable", value->field);
    }
    return true;
}

static void require_tree(const tr_snapshot *snapshot, const tr_record *records, size_t count) {
    for (size_t i = 0; i < count; i++) {
        require(i == 0 || !tr_same(records[i - 1].id, records[i].id), "two nodes have one id");
        require(tr_location_of(records[i].id) == snapshot->location, "a node is of another location");
        require_rooted(snapshot, records, count, &records[i]);
        for (size_t j = i; j-- > 0 && tr_type_of(records[j].id).number == tr_type_of(records[i].id).number;) {
            require(!are_rivals(&records[i], &records[j]), "a parent has a key or a component twice");
        }
    }
}

void require_valid_snapshot(const tr_snapshot *snapshot) {
    size_t count, walked = 0;
    tr_record *records = records_of(snapshot, &count);
    require_tree(snapshot, records, count);
    free(records);
    tr_error error;
    require(!tr_snapshot_walk(snapshot, count_node, read_value, &walked, &error), "%s", error.message);
    require(walked == count, "a walk visits %zu of %zu nodes", walked, count);
}

static void require_linked(tr_world *world, const tr_record *node, size_t count) {
    const tr_type type = tr_type_of(node->id);
    require(tr_alive(world, node->id) && tr_same(tr_parent_of(world, node->id), node->parent),
            "a node is not found by its id");
    if (is_component(node)) {
        require(tr_same(tr_component(world, node->parent, type), node->id), "a component is not found on its parent");
        return;
    }
    require(!node->place.key || tr_same(tr_find_child(world, node->parent, type, node->place.key), node->id),
            "a child is not found by its key");
    size_t siblings = 0, found = 0;
    for (tr_id id = tr_first_child(world, node->parent, type); id.bits; id = tr_next_sibling(world, id)) {
        require(++siblings <= count && tr_same(tr_parent_of(world, id), node->parent), "a list of siblings is broken");
        found += tr_same(id, node->id);
    }
    require(found == 1, "a child is among its siblings %zu times", found);
}

void require_valid_world(tr_world *world) {
    tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world), NULL, 0);
    require(snapshot, "%s", tr_world_error(world)->message);
    size_t count;
    tr_record *records = records_of(snapshot, &count);
    require_tree(snapshot, records, count);
    for (size_t i = 0; i < count; i++) {
        const tr_category category = tr_category_of(world, tr_type_of(records[i].id));
        require(tr_category_of(world, tr_type_of(records[i].parent)) == TR_SIMULATED, "a node hangs on a leaf");
        if (category == TR_SIMULATED || category == TR_TIMER) {
            require_linked(world, &records[i], count);
        }
    }
    free(records);
    tr_snapshot_destroy(snapshot);
}

static bool refuse_difference(const tr_difference *d, void *user) {
    (void)user;
    fail_test("after saving, %s %s is %s and not %s", d->path, d->field, d->b, d->a);
}

tr_snapshot *must_copy_through_file(const tr_snapshot *snapshot) {
    memfile saved = {0};
    tr_error error;
    tr_file file = memfile_io(&saved);
    file.uncompressed = true;
    require(!tr_snapshot_save(snapshot, &file, &error), "cannot save: %s", error.message);
    file = memfile_io(&saved);
    tr_snapshot *copy = tr_snapshot_open(&file, NULL, &error);
    require(copy, "cannot open what was saved: %s", error.message);
    require(!tr_diff(snapshot, copy, refuse_difference, NULL, &error), "%s", error.message);
    require(tr_snapshot_checksum(copy) == tr_snapshot_checksum(snapshot), "saving has changed the checksum");
    memfile_free(&saved);
    return copy;
}

void require_explained(const tr_error *error) {
    require(error->status && error->status != TR_ERR_NO_MEMORY && error->message[0] &&
                memchr(error->message, 0, sizeof error->message),
            "a failure is %s: '%.252s'", tr_status_name(error->status), error->message);
}

void require_bounded(const heap *memory) {
    require(memory->bytes == 0, "%zu bytes have leaked", memory->bytes);
    require(memory->peak <= MOST_MEMORY, "%zu bytes were in use", memory->peak);
}
