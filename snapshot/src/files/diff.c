#include "describe.h"
#include "sim/src/store/foreign.h"

#include <treering/diff.h>

#include <stdio.h>

typedef struct differ {
    tr_node_index sides[2];
    tr_difference_fn *report;
    void *user;
    char *texts[2]; /* room for any value or path */
    size_t text_size;
    bool found, stopped;
} differ;

/* One node on both sides. Either record may be NULL. */
typedef struct pair {
    const tr_table *tables[2];
    const tr_record *records[2];
} pair;

static void emit(differ *d, const pair *p, const char *field, const char *a, const char *b) {
    const int side = p->records[0] ? 0 : 1;
    char path[TR_PATH_SIZE];
    if (!d->stopped) {
        const tr_id id = p->records[side]->id;
        const tr_difference difference = {d->sides[0].snapshot->tick,
                                          d->sides[1].snapshot->tick,
                                          id,
                                          p->tables[0]->name,
                                          tr_describe_path(&d->sides[side], id, path),
                                          field,
                                          a,
                                          b,
                                          {0}};
        d->stopped = !d->report(&difference, d->user);
    }
    d->found = true;
}

static void compare_numbers(differ *d, const pair *p, const char *field, uint64_t a, uint64_t b) {
    if (a != b) {
        (void)snprintf(d->texts[0], TR_PATH_SIZE, "%" PRIu64, a);
        (void)snprintf(d->texts[1], TR_PATH_SIZE, "%" PRIu64, b);
        emit(d, p, field, d->texts[0], d->texts[1]);
    }
}

static void compare_tree(differ *d, const pair *p) {
    static const char *const roles[] = {"child", "component"};
    const tr_record *a = p->records[0];
    const tr_record *b = p->records[1];
    if (!tr_same(a->parent, b->parent)) {
        emit(d, p, "(parent)", tr_describe_path(&d->sides[0], a->parent, d->texts[0]),
             tr_describe_path(&d->sides[1], b->parent, d->texts[1]));
    }
    if ((a->meta.flags ^ b->meta.flags) & TR_IS_COMPONENT) {
        emit(d, p, "(role)", roles[a->meta.flags & TR_IS_COMPONENT], roles[b->meta.flags & TR_IS_COMPONENT]);
    }
    compare_numbers(d, p, "(key)", a->place.key, b->place.key);
    compare_numbers(d, p, "(owner)", a->meta.owner, b->meta.owner);
    compare_numbers(d, p, "(started)", !(a->meta.flags & TR_AWAITS_START), !(b->meta.flags & TR_AWAITS_START));
}

static void compare_values(differ *d, const pair *p) {
    const tr_layout *layout = &p->tables[0]->layout;
    const uint8_t *a = tr_table_value(p->tables[0], p->records[0]->row);
    const uint8_t *b = tr_table_value(p->tables[1], p->records[1]->row);
    if (memcmp(a, b, layout->packed_size) == 0) {
        return;
    }
    for (tr_element e = {0}; tr_element_next(layout, &e);) {
        if (memcmp(a + e.at, b + e.at, e.leaf->width) != 0) {
            char field[TR_FIELD_PATH_SIZE];
            tr_describe_field(layout, &e, field, sizeof field);
            tr_describe_value(e.leaf, a + e.at, d->texts[0], d->text_size);
            tr_describe_value(e.leaf, b + e.at, d->texts[1], d->text_size);
            emit(d, p, field, d->texts[0], d->texts[1]);
        }
    }
}

static void compare_content(differ *d, const pair *p) {
    if (p->records[0] && p->records[1]) {
        compare_tree(d, p);
        compare_values(d, p);
    } else {
        emit(d, p, "(exists)", p->records[0] ? "true" : "false", p->records[1] ? "true" : "false");
    }
}

/* One missing node shifts the order of many others, so order is reported only if nothing else differs. */
static void compare_order(differ *d, const pair *p) {
    const tr_record *a = p->records[0];
    const tr_record *b = p->records[1];
    if (!a || !b) {
        return;
    }
    if (tr_place_compare(&a->place, &b->place) != 0 || a->meta.flags != b->meta.flags) {
        for (int side = 0; side < 2; side++) {
            const tr_record *record = p->records[side];
            (void)snprintf(d->texts[side], TR_PATH_SIZE, "%s at tick %" PRIu64 ", rank %" PRIu32 ", ordinal %" PRIu32,
                           record->meta.flags & TR_WAS_MOVED ? "moved" : "created", record->place.tick,
                           record->place.rank, record->place.ordinal);
        }
        emit(d, p, "(attached)", d->texts[0], d->texts[1]);
    }
    compare_numbers(d, p, "(row)", a->row, b->row);
}

static void compare_foreign(differ *d, pair *p) {
    uint64_t hashes[2];
    for (int side = 0; side < 2; side++) {
        p->records[side] = p->tables[side]->records;
        hashes[side] = tr_foreign_hash(p->tables[side]->values);
        (void)snprintf(d->texts[side], TR_PATH_SIZE, "%016" PRIx64, hashes[side]);
    }
    if (hashes[0] != hashes[1]) {
        emit(d, p, "(hash)", d->texts[0], d->texts[1]);
    }
}

static void each_pair(differ *d, void (*compare)(differ *, const pair *)) {
    TR_EACH_TYPE(type, &d->sides[0].snapshot->types) {
        pair p = {.tables = {d->sides[0].snapshot->tables[type], d->sides[1].snapshot->tables[type]}};
        if (p.tables[0]->category == TR_FOREIGN) {
            compare_foreign(d, &p);
            continue;
        }
        for (int side = 0; side < 2; side++) {
            for (uint32_t row = 0; row < p.tables[side]->count && !d->stopped; row++) {
                p.records[side] = &p.tables[side]->records[row];
                p.records[!side] = tr_node_index_find(&d->sides[!side], p.records[side]->id);
                if (side == 0 || !p.records[0]) {
                    compare(d, &p);
                }
            }
        }
    }
}

tr_status tr_diff(const tr_snapshot *a, const tr_snapshot *b, tr_difference_fn *report, void *user, tr_error *error) {
    const size_t text_size = TR_MAX(tr_longest_value_text(a), TR_PATH_SIZE);
    tr_typeset types = a->types;
    tr_typeset_add_all(&types, &b->types);
    tr_status status = tr_snapshots_require_fit(a, b, &types, error);
    if (status) {
        return status;
    }
    differ d = {
        .report = report, .user = user, .texts = {tr_alloc(&a->allocator, 2, text_size)}, .text_size = text_size};
    if (d.texts[0] && tr_node_index_build(&d.sides[0], a) && tr_node_index_build(&d.sides[1], b)) {
        d.texts[1] = d.texts[0] + text_size;
        each_pair(&d, compare_content);
        if (!d.found) {
            each_pair(&d, compare_order);
        }
    } else {
        status = tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a diff");
    }
    tr_node_index_release(&d.sides[0]);
    tr_node_index_release(&d.sides[1]);
    tr_free(&a->allocator, d.texts[0]);
    return status;
}
