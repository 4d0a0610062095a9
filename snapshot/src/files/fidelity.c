#include "fidelity.h"

#include "sim/src/logic/schedule.h"
#include "sim/src/store/guard.h"

/* No recorded system has this rank, so what a new system attaches never matches the recording. */
enum { UNRECORDED_RANK = TR_EDIT_RANK - 1 };

/* Where a timer or message keeps the rank that made it, counted from the end of its packed value. */
enum { ORDER_FROM_END = sizeof(tr_schedule) - offsetof(tr_schedule, order), RANK_FROM_END = ORDER_FROM_END - 4 };

/* `*kept` counts the recorded systems that the game still has. */
static bool map_ranks(tr_comparer *c, bool *reordered, uint32_t *kept) {
    const tr_world *world = c->migration->world;
    const tr_snapshot *schema = c->migration->schema;
    tr_map recorded = {0};
    bool ok = TR_RESERVE(&world->allocator, c->ranks, world->logic->systems.count);
    for (uint32_t rank = 0; ok && rank < schema->systems.count; rank++) {
        uint32_t *entry = tr_map_put(&recorded, &world->allocator, schema->systems.items[rank]);
        ok = entry != NULL;
        if (ok) {
            *entry = rank;
        }
    }
    for (uint32_t rank = 0, highest = 0; ok && rank < world->logic->systems.count; rank++) {
        const tr_system_info *system = world->logic->systems.items[rank];
        const uint32_t *was = schema->lists_systems ? tr_map_get(&recorded, system->name_hash) : &rank;
        c->ranks.items[c->ranks.count++] = (uint16_t)(was ? *was : UNRECORDED_RANK);
        c->same_form &= was && *was == rank;
        *kept += was != NULL;
        *reordered |= was && *was < highest;
        highest = was ? *was : highest;
        if (!was && system->stage == TR_STAGE_START) {
            tr_typeset_add(&c->started_only_later, system->type);
        }
    }
    tr_map_release(&recorded, &world->allocator);
    return ok;
}

bool tr_comparer_init(tr_comparer *c, tr_migration *m) {
    bool added_types = false;
    bool reordered = false;
    uint32_t kept_systems = 0;
    *c = (tr_comparer){.migration = m, .same_form = !m->changes_ids};
    TR_EACH_TYPE(type, &m->world->registry.stateful) {
        added_types |= !m->stored_types[type];
        c->same_form &= m->stored_types[type] && m->types[m->stored_types[type]]->fields.unchanged;
    }
    const bool ok = map_ranks(c, &reordered, &kept_systems);
    /* Systems in another order can create the same nodes in other rows. Attaching a node of an added type counts
     * towards the ordinals of later ones. And a Start system that is gone no longer marks the nodes that wait for it.
     */
    const bool same_systems = m->schema->lists_systems && kept_systems == m->schema->systems.count;
    if (m->lossy || m->steps.count > 0 || reordered) {
        c->meaning = TR_MISMATCH_IS_EXPECTED;
    } else {
        c->meaning = same_systems && !added_types ? TR_MISMATCH_IS_DIVERGENCE : TR_MISMATCH_IS_SUSPECT;
    }
    return ok;
}

void tr_comparer_release(tr_comparer *c) {
    if (c->migration) {
        tr_free(c->migration->report.allocator, c->ranks.items);
    }
    *c = (tr_comparer){0};
}

static tr_id recorded_id(const tr_migration *m, tr_id id) {
    const uint32_t stored_type = m->stored_types[tr_id_type(id)];
    return stored_type && tr_id_location(id) == m->schema->location
               ? tr_id_make(m->schema->location, stored_type, id.bits)
               : id;
}

static uint32_t recorded_rank(const tr_comparer *c, uint64_t rank) {
    return rank < c->ranks.count ? c->ranks.items[rank] : (uint32_t)rank;
}

static bool record_value(const tr_migration *m, const tr_field_map *fields, uint8_t *stored, const uint8_t *current) {
    const bool exact = tr_field_map_backward(fields, stored, current);
    for (uint32_t i = 0; m->changes_ids && i < fields->pairs.count; i++) {
        const tr_leaf *leaf = &fields->pairs.items[i].stored;
        for (uint32_t at = leaf->offset; leaf->kind == TR_KIND_ID && at < leaf->offset + tr_leaf_size(leaf); at += 8) {
            tr_store_le(stored + at, recorded_id(m, (tr_id){tr_load_le(stored + at, 8)}).bits, 8);
        }
    }
    return exact;
}

/* False if memory runs out. Clears `*exact` if a value is one that the recorded form cannot hold. */
static bool record_table(const tr_comparer *c, tr_tick base, tr_table *table, const tr_table *from, uint32_t type,
                         bool *exact) {
    const tr_migration *m = c->migration;
    const uint32_t size = table->layout.packed_size;
    const uint16_t unrecorded_flags = tr_typeset_has(&c->started_only_later, type) ? TR_AWAITS_START : 0;
    if (!tr_table_allocate(table, m->report.allocator, from->count)) {
        return false;
    }
    for (uint32_t row = 0; row < from->count; row++) {
        tr_record *record = &table->records[row];
        uint8_t *value = table->values + (size_t)row * size;
        *record = from->records[row];
        record->id = recorded_id(m, record->id);
        record->parent = recorded_id(m, record->parent);
        record->meta.flags &= (uint16_t)~unrecorded_flags;
        if (record->place.tick > base) {
            record->place.rank = recorded_rank(c, record->place.rank);
        }
        *exact &= record_value(m, &m->types[m->stored_types[type]]->fields, value, tr_table_value(from, row));
        if (tr_is_scheduled(table->category) && tr_load_le(value + size - ORDER_FROM_END - 8, 8) > base) {
            uint8_t *rank = value + size - RANK_FROM_END;
            tr_store_le(rank, recorded_rank(c, tr_load_le(rank, 4)), 4);
        }
    }
    return true;
}

tr_status tr_matches_as_recorded(const tr_comparer *c, tr_tick base, uint64_t checksum, bool *matches) {
    const tr_migration *m = c->migration;
    tr_world *world = m->world;
    *matches = false;
    if (c->same_form || m->lossy) {
        return TR_OK;
    }
    tr_snapshot *state = tr_snapshot_take(world, world->history.now, NULL, 0);
    tr_snapshot *recorded = state ? tr_snapshot_schema(world, &(tr_typeset){0}) : NULL;
    bool ok = recorded != NULL;
    bool exact = true;
    TR_EACH_TYPE(type, &world->registry.stateful) {
        const uint32_t stored_type = m->stored_types[type];
        if (ok && stored_type) {
            tr_table *table =
                tr_snapshot_add_table(recorded, stored_type, tr_shape_of_table(m->schema->tables[stored_type]));
            ok = table && record_table(c, base, table, state->tables[type], type, &exact);
        }
    }
    *matches = ok && exact && tr_snapshot_hash(recorded) == checksum;
    tr_snapshot_destroy(recorded);
    tr_snapshot_destroy(state);
    return ok ? TR_OK : tr_out_of_memory(world);
}

/* Zeroes the bytes that no stored field gives. */
static void blank_added_fields(tr_table *table, const tr_field_map *fields) {
    for (uint32_t row = 0; row < table->count; row++) {
        uint8_t *value = table->values + (size_t)row * fields->current_size;
        for (uint32_t at = 0; at < fields->current_size; at++) {
            value[at] &= fields->matched[at];
        }
    }
}

void tr_keep_recorded_values(const tr_migration *m, tr_snapshot *state) {
    TR_EACH_TYPE(type, &state->types) {
        tr_table *table = state->tables[type];
        const tr_type_map *map = m->stored_types[type] ? m->types[m->stored_types[type]] : NULL;
        if (table->category == TR_FOREIGN) {
            memset(table->values, 0, map ? 0 : table->layout.packed_size);
            continue;
        }
        /* A past only holds copies of other nodes, in their row order. */
        if (!map || table->category == TR_PAST) {
            table->count = 0;
            continue;
        }
        /* A convert function may have moved a dropped field's value into the added fields, so those are kept then. */
        if (!map->fields.unchanged && !(map->converted && map->fields.lossy)) {
            blank_added_fields(table, &map->fields);
        }
        for (uint32_t row = 0; row < table->count; row++) {
            table->records[row].meta.flags &= (uint16_t)~TR_AWAITS_START;
            if (tr_is_scheduled(table->category)) {
                memset(table->values + (row + (size_t)1) * table->layout.packed_size - ORDER_FROM_END, 0, 8);
            }
        }
    }
}

bool tr_is_order_difference(const tr_difference *difference) {
    return strcmp(difference->field, "(attached)") == 0 || strcmp(difference->field, "(row)") == 0;
}
