/* The checks of a migration that need the whole tree: descendants of removed nodes, and ids stored as plain numbers. */
#include "migration.h"
#include "node_index.h"

#include <stdio.h>

enum { UNKNOWN = 0, NONE_REMOVED = 1 };

static bool is_dropped(const tr_migration *m, uint32_t stored_type) {
    return stored_type != TR_SCENE_TYPE && m->types[stored_type] && m->types[stored_type]->outcome == TR_TYPE_REMOVED;
}

static uint32_t cached_answer(const tr_orphans *orphans, tr_id id) {
    const uint32_t *answer = tr_map_get(&orphans->removed_above, id.bits);
    return answer ? *answer : UNKNOWN;
}

/* Finds the node's nearest removed ancestor, and caches the answer for each node on the way up, so that no node is
 * visited twice. UNKNOWN if memory runs out. */
static uint32_t classify(const tr_migration *m, const tr_node_index *node_index, tr_orphans *orphans,
                         const tr_record *node) {
    uint32_t answer = cached_answer(orphans, node->id);
    const tr_record *end = node;
    while (answer == UNKNOWN) {
        const tr_id parent = end->parent;
        end = tr_node_index_find(node_index, parent);
        if (is_dropped(m, tr_id_type(parent))) {
            answer = tr_id_type(parent) + 1;
        } else {
            answer = end ? cached_answer(orphans, parent) : NONE_REMOVED;
        }
    }
    for (; node != end; node = tr_node_index_find(node_index, node->parent)) {
        uint32_t *noted = tr_map_put(&orphans->removed_above, m->report.allocator, node->id.bits);
        if (!noted) {
            return UNKNOWN;
        }
        *noted = answer;
    }
    return answer;
}

static void refuse_orphan(tr_migration *m, const tr_type_map *removed, const char *orphan) {
    char problem[TR_MAX_NAME + 64];
    const uint32_t before_version = m->report.before_version;
    (void)snprintf(problem, sizeof problem, ", which is removed, with %s under it", orphan);
    /* The line belongs to the patch that removed the type, which may be an earlier one. */
    m->report.before_version = removed->removed_before;
    tr_report_missing_rule(&m->report, (tr_subject){removed->name, ""}, problem,
                           ".removed = true, .with_descendants = true", "");
    m->report.before_version = before_version;
}

static bool classify_table(tr_migration *m, const tr_node_index *node_index, tr_orphans *orphans,
                           uint32_t stored_type) {
    const tr_table *table = node_index->snapshot->tables[stored_type];
    uint32_t reported = NONE_REMOVED;
    for (uint32_t row = 0; row < table->count; row++) {
        const uint32_t answer = classify(m, node_index, orphans, &table->records[row]);
        if (answer == UNKNOWN) {
            return false;
        }
        /* A timer belongs to its node, so it is dropped with the node and needs no rule. */
        if (answer != NONE_REMOVED && answer != reported && table->category != TR_TIMER &&
            !m->types[answer - 1]->with_descendants) {
            refuse_orphan(m, m->types[answer - 1], table->name);
            reported = answer;
        }
    }
    return true;
}

void tr_find_orphans(tr_migration *m, const tr_snapshot *stored, tr_orphans *orphans) {
    bool any_removed = false;
    TR_EACH_TYPE(stored_type, &stored->types) {
        const tr_table *table = stored->tables[stored_type];
        any_removed |= is_dropped(m, stored_type) && table->category == TR_SIMULATED && table->count > 0;
    }
    tr_node_index node_index = {0};
    bool ok = !any_removed || tr_node_index_build(&node_index, stored);
    TR_EACH_TYPE(stored_type, &stored->types) {
        if (any_removed && m->types[stored_type]->outcome == TR_TYPE_KEPT) {
            ok = ok && classify_table(m, &node_index, orphans, stored_type);
        }
    }
    tr_node_index_release(&node_index);
    if (!ok) {
        tr_report_out_of_memory(&m->report);
    }
}

bool tr_is_orphan(const tr_orphans *orphans, tr_id stored_id) {
    return cached_answer(orphans, stored_id) > NONE_REMOVED;
}

static bool is_renumbered_id(const tr_migration *m, const tr_node_index *node_index, uint64_t number) {
    const tr_id id = {number};
    const tr_type_map *map = m->types[tr_id_type(id)];
    return map && map->type && map->type != tr_id_type(id) && tr_node_index_find(node_index, id);
}

static bool holds_id_as_number(const tr_migration *m, const tr_node_index *node_index, const tr_field_map *fields,
                               const uint8_t *value) {
    for (uint32_t i = 0; i < fields->pairs.count; i++) {
        const tr_leaf *leaf = &fields->pairs.items[i].stored;
        const bool plain = leaf->kind == TR_KIND_U64 || leaf->kind == TR_KIND_I64;
        for (uint32_t at = 0; plain && at < tr_leaf_size(leaf); at += 8) {
            if (is_renumbered_id(m, node_index, tr_load_le(value + leaf->offset + at, 8))) {
                return true;
            }
        }
    }
    return false;
}

/* If the table may hold ids outside tr_id fields, returns a phrase that says where, to precede its name. Else NULL. */
static const char *find_untyped_ids(const tr_migration *m, const tr_node_index *node_index, uint32_t stored_type) {
    const tr_table *table = node_index->snapshot->tables[stored_type];
    if (table->category == TR_FOREIGN) {
        return "the foreign state";
    }
    for (uint32_t row = 0; row < table->count; row++) {
        if (is_renumbered_id(m, node_index, table->records[row].place.key)) {
            return "the keys of";
        }
        if (holds_id_as_number(m, node_index, &m->types[stored_type]->fields, tr_table_value(table, row))) {
            return "the 64-bit integers of";
        }
    }
    return NULL;
}

void tr_check_renumbering(tr_migration *m, const tr_snapshot *stored) {
    if (!m->renumbered) {
        return;
    }
    if (!stored->whole) {
        tr_migration_refuse_renumbering(m, "a snapshot of only some types");
        return;
    }
    tr_node_index node_index;
    const bool ok = tr_node_index_build(&node_index, stored) || tr_report_out_of_memory(&m->report);
    TR_EACH_TYPE(stored_type, &stored->types) {
        const bool kept = m->types[stored_type]->outcome == TR_TYPE_KEPT;
        const char *place = ok && kept ? find_untyped_ids(m, &node_index, stored_type) : NULL;
        if (place) {
            char where[TR_MAX_NAME + 32];
            (void)snprintf(where, sizeof where, "%s %s", place, stored->tables[stored_type]->name);
            tr_migration_refuse_renumbering(m, where);
        }
    }
    tr_node_index_release(&node_index);
}
