/* Migrating one state. The stored one and the world stay as they are: the game's convert functions edit a scratch
 * world. */
#include "load.h"
#include "migration.h"
#include "sim/src/store/find.h"
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/hook.h"

static tr_conversion conversion_of(tr_migration *m, const tr_record *record) {
    return (tr_conversion){.node = tr_migrate_id(m, record->id),
                           .parent = tr_migrate_id(m, record->parent),
                           .key = record->place.key,
                           .role = record->meta.flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD,
                           .owner = record->meta.owner};
}

static bool migrate_table(tr_migration *m, tr_snapshot *state, const tr_snapshot *stored, uint32_t stored_type,
                          const tr_orphans *orphans) {
    const tr_table *from = stored->tables[stored_type];
    const uint32_t type = m->types[stored_type]->type;
    const uint16_t lost_flags = m->world->registry.types[type]->birth_flags & TR_AWAITS_START ? 0 : TR_AWAITS_START;
    tr_table *table = state->tables[type];
    if (!tr_table_allocate(table, &state->allocator, from->count)) {
        return false;
    }
    table->count = 0;
    for (const tr_record *old = from->records; old < from->records + from->count; old++) {
        if (tr_is_orphan(orphans, old->id)) {
            continue;
        }
        tr_record *record = &table->records[table->count];
        uint8_t *value = table->values + (size_t)table->count * table->layout.packed_size;
        *record = *old;
        record->id = tr_migrate_id(m, old->id);
        record->parent = tr_migrate_id(m, old->parent);
        record->meta.flags &= (uint16_t)~lost_flags;
        record->row = table->count++;
        tr_migrate_value(m, stored_type, value, tr_table_value(from, old->row));
        if (!state->whole && !tr_is_storage(m->world->registry.types[type])) {
            tr_convert_value(m, stored_type, value, tr_table_value(from, old->row), conversion_of(m, old));
        }
    }
    return true;
}

/* Foreign state cannot be empty, so an added one starts as it did in this world. */
static bool add_table(const tr_migration *m, tr_snapshot *state, uint32_t type) {
    const tr_bytes *first = &m->world->registry.types[type]->first_foreign_image;
    tr_table *table = state->tables[type];
    if (!tr_table_allocate(table, &state->allocator, first->count / TR_FOREIGN_ROW)) {
        return false;
    }
    tr_copy(table->values, first->items, first->count);
    for (uint32_t row = 0; row < table->count; row++) {
        table->records[row] = tr_foreign_record(state->location, type, row);
    }
    return true;
}

static bool migrate_transit(tr_migration *m, tr_snapshot *state, const tr_snapshot *stored) {
    if (!TR_RESERVE(&state->allocator, state->transit, stored->transit.count)) {
        return false;
    }
    for (uint32_t i = 0; i < stored->transit.count; i++) {
        const tr_transit *old = &stored->transit.items[i];
        tr_transit *message = &state->transit.items[state->transit.count];
        *message = *old;
        message->type = m->types[old->type]->type;
        message->to = tr_migrate_id(m, old->to);
        state->transit.count += tr_migrate_payload(m, old->type, old->seat, message->payload, old->payload) &&
                                (message->to.bits || !old->to.bits);
    }
    return true;
}

static bool migrate_tables(tr_migration *m, tr_snapshot *state, const tr_snapshot *stored, const tr_orphans *orphans) {
    const size_t size = (size_t)stored->seats * state->input.packed_size;
    state->inputs = tr_alloc_zero(&state->allocator, 2, size);
    bool ok = state->inputs && (!state->whole || migrate_transit(m, state, stored));
    if (ok && m->types[TR_STORED_INPUT]->outcome == TR_TYPE_KEPT) {
        tr_migrate_inputs(m, state->inputs, stored->inputs);
        tr_migrate_inputs(m, state->inputs + size, stored->inputs + (size_t)stored->seats * stored->input.packed_size);
    }
    TR_EACH_TYPE(type, &state->types) {
        const uint32_t stored_type = m->stored_types[type];
        ok = ok && (stored_type ? migrate_table(m, state, stored, stored_type, orphans) : add_table(m, state, type));
    }
    return ok;
}

static tr_snapshot *migrate_by_name(tr_migration *m, const tr_snapshot *stored, bool whole) {
    tr_typeset types = whole ? m->world->registry.stateful : (tr_typeset){0};
    tr_orphans orphans = {0};
    TR_EACH_TYPE(stored_type, &stored->types) {
        if (m->types[stored_type]->outcome == TR_TYPE_KEPT) {
            tr_typeset_add(&types, m->types[stored_type]->type);
        } else if (m->types[stored_type]->outcome == TR_TYPE_UNMATCHED && stored->tables[stored_type]->count > 0) {
            tr_migration_refuse_unmatched(m, stored_type);
        }
    }
    for (uint32_t i = 0; whole && i < stored->transit.count; i++) {
        if (m->types[stored->transit.items[i].type]->outcome == TR_TYPE_UNMATCHED) {
            tr_migration_refuse_unmatched(m, stored->transit.items[i].type);
        }
    }
    tr_check_renumbering(m, stored);
    tr_find_orphans(m, stored, &orphans);
    tr_snapshot *state = m->report.error.status ? NULL : tr_snapshot_schema(m->world, &types);
    if (state) {
        state->tick = stored->tick;
        state->seats = stored->seats;
        state->whole = whole;
        state->edits = stored->edits;
        state->present = stored->present;
    }
    if (!m->report.error.status && (!state || !migrate_tables(m, state, stored, &orphans))) {
        tr_report_out_of_memory(&m->report);
    }
    tr_map_release(&orphans.removed_above, m->report.allocator);
    return state;
}

/* It runs as a hook does, so its pointers last until it returns, and its node is the cause of what it creates. */
static void convert_in(tr_migration *m, tr_world *scratch, const tr_convert_step *step, const uint8_t *stored,
                       tr_conversion conversion) {
    const tr_caller_frame outer = tr_hook_enter(scratch, scratch->registry.types[TR_SCENE_TYPE], conversion.node);
    const tr_type type = tr_type_of(conversion.node);
    conversion.value = type.number ? tr_write(scratch, conversion.node, type) : NULL;
    if (type.number && !conversion.value) {
        tr_report_out_of_memory(&m->report);
    } else {
        tr_convert_call(m, scratch, step, stored, conversion);
    }
    tr_hook_leave(scratch, outer);
    tr_compact(scratch);
}

static void run_step(tr_migration *m, tr_world *scratch, const tr_convert_step *step, const tr_snapshot *stored) {
    const bool scene = step->stored_type == TR_NONE;
    const tr_table *table = scene ? NULL : stored->tables[step->stored_type];
    if (scene || (table && (table->category == TR_FOREIGN || table->category == TR_PAST))) {
        convert_in(m, scratch, step, NULL, (tr_conversion){.node = scene ? tr_scene(scratch) : (tr_id){0}});
        return;
    }
    for (uint32_t row = 0; table && row < table->count && !m->report.error.status; row++) {
        tr_conversion conversion = conversion_of(m, &table->records[row]);
        if (!tr_find_unchecked(scratch, conversion.parent).arena) {
            conversion.parent = (tr_id){0};
        }
        /* An earlier call may have disposed of the node. */
        if (!conversion.node.bits || tr_find_unchecked(scratch, conversion.node).arena) {
            convert_in(m, scratch, step, tr_table_value(table, row), conversion);
        }
    }
}

/* The state once the game's functions have edited it. NULL on failure. */
static tr_snapshot *convert_state(tr_migration *m, const tr_snapshot *state, const tr_snapshot *stored) {
    tr_world *scratch = tr_world_create_scratch(m->world, &m->report.error);
    if (!scratch) {
        return NULL;
    }
    const bool loaded = !tr_load_whole(scratch, state);
    for (uint32_t i = 0; loaded && i < m->steps.count && !m->report.error.status; i++) {
        run_step(m, scratch, &m->steps.items[i], stored);
    }
    tr_snapshot *converted = loaded && !m->report.error.status ? tr_snapshot_take(scratch, state->tick, NULL, 0) : NULL;
    if (!converted && !m->report.error.status) {
        m->report.error = *tr_world_error(scratch);
    }
    tr_world_destroy(scratch);
    /* The two worlds have shared their foreign state. */
    tr_foreign_load_all(m->world, &m->world->registry.stateful);
    return converted;
}

tr_snapshot *tr_migrate_state(tr_migration *m, const tr_snapshot *stored, bool whole) {
    if (tr_foreign_save_present(m->world)) {
        m->report.error = *tr_world_error(m->world);
        return NULL;
    }
    tr_snapshot *state = migrate_by_name(m, stored, whole);
    if (m->report.error.status) {
        tr_snapshot_destroy(state);
        return NULL;
    }
    if (whole && m->steps.count > 0) {
        tr_snapshot *converted = convert_state(m, state, stored);
        tr_snapshot_destroy(state);
        return converted;
    }
    state->checksum = whole ? tr_snapshot_hash(state) : 0;
    return state;
}
