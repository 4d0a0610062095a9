/* Taking a snapshot. */
#include "past.h"
#include "sim/src/guard.h"
#include "state.h"

static bool copy_values(tr_table *table, const tr_past *past) {
    const tr_arena *arena = past->arena;
    uint8_t *values = arena->values;
    if (past->oldest) {
        values = tr_alloc(arena->allocator, arena->capacity, arena->size);
        if (!values) {
            return false;
        }
        memcpy(values, arena->values, (size_t)arena->count * arena->size);
        tr_past_overlay_values(past, values);
    }
    tr_layout_pack(&table->layout, table->values, values, table->count);
    if (past->oldest) {
        tr_free(arena->allocator, values);
    }
    return true;
}

static bool add_table(tr_snapshot *snapshot, tr_arena *arena) {
    const tr_allocator *allocator = &snapshot->allocator;
    const tr_past past = tr_past_of(arena, snapshot->tick);
    tr_table *table = snapshot->tables[arena->type] = tr_alloc_zero(allocator, 1, sizeof *table);
    if (!table) {
        return false;
    }
    memcpy(table->name, arena->info->name, sizeof table->name);
    table->count = past.count;
    table->category = arena->info->category;
    table->records = tr_alloc(allocator, past.count, sizeof *table->records);
    table->values = tr_alloc(allocator, past.count, arena->info->layout.packed_size);
    if (!table->records || !table->values || !tr_layout_copy(&table->layout, allocator, &arena->info->layout) ||
        !tr_past_index_records(&past)) {
        return false;
    }
    for (uint32_t row = 0; row < past.count; row++) {
        tr_record *record = &table->records[row];
        tr_past_record(&past, row, record);
        record->meta = (tr_meta){.owner = record->meta.owner, .flags = record->meta.flags & TR_STATE_FLAGS};
    }
    return copy_values(table, &past);
}

static bool add_inputs(tr_snapshot *snapshot, const tr_world *world) {
    const size_t size = (size_t)world->seats * world->input.packed_size;
    snapshot->inputs = tr_alloc(&snapshot->allocator, 2, size);
    if (!snapshot->inputs) {
        return false;
    }
    tr_layout_pack(&world->input, snapshot->inputs, tr_moment_before(world, snapshot->tick)->inputs, world->seats);
    tr_layout_pack(&world->input, snapshot->inputs + size, tr_moment_at(world, snapshot->tick)->inputs, world->seats);
    return tr_layout_copy(&snapshot->input, &snapshot->allocator, &world->input);
}

tr_snapshot *tr_snapshot_take(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count) {
    tr_typeset chosen;
    if (tr_require_recorded(world, tick, "tr_snapshot_take") || tr_choose_types(world, types, type_count, &chosen)) {
        return NULL;
    }
    tr_snapshot *snapshot = tr_alloc(&world->allocator, 1, sizeof *snapshot);
    bool ok = snapshot != NULL;
    if (ok) {
        *snapshot = (tr_snapshot){.allocator = world->allocator,
                                  .tick = tick,
                                  .location = world->location,
                                  .whole = type_count == 0,
                                  .seats = world->seats,
                                  .edits = tr_moment_at(world, tick)->edits,
                                  .types = type_count == 0 ? world->stateful : chosen};
        ok = add_inputs(snapshot, world);
        TR_EACH_TYPE(type, &snapshot->types) {
            ok = ok && add_table(snapshot, world->arenas[type]);
        }
    }
    if (!ok) {
        tr_snapshot_destroy(snapshot);
        tr_out_of_memory(world);
        return NULL;
    }
    return snapshot;
}

void tr_snapshot_destroy(tr_snapshot *snapshot) {
    if (!snapshot) {
        return;
    }
    const tr_allocator allocator = snapshot->allocator;
    TR_EACH_TYPE(type, &snapshot->types) {
        tr_table *table = snapshot->tables[type];
        if (table) {
            tr_layout_release(&table->layout, &allocator);
            tr_free(&allocator, table->records);
            tr_free(&allocator, table->values);
            tr_free(&allocator, table);
        }
    }
    tr_layout_release(&snapshot->input, &allocator);
    tr_free(&allocator, snapshot->inputs);
    tr_free(&allocator, snapshot);
}

tr_tick tr_snapshot_tick(const tr_snapshot *snapshot) {
    return snapshot->tick;
}

tr_status tr_table_require_same(const tr_table *table, const char *name, tr_category category, const tr_layout *layout,
                                tr_error *error) {
    if (!table || !name) {
        return tr_error_set(error, TR_ERR_MISMATCH, "only one side has the type %s", table ? table->name : name);
    }
    if (strcmp(table->name, name) != 0) {
        return tr_error_set(error, TR_ERR_MISMATCH, "the type that is %s on one side is %s on the other", table->name,
                            name);
    }
    if (table->category != category) {
        return tr_error_set(error, TR_ERR_MISMATCH, "%s is %s on one side and %s on the other", name,
                            tr_category_phrase(table->category), tr_category_phrase(category));
    }
    const char *field = tr_layout_mismatch(&table->layout, layout);
    return field ? tr_error_set(error, TR_ERR_MISMATCH, "the field tables of %s differ at %.100s", name, field) : TR_OK;
}
