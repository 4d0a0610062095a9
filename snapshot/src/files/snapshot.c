/* Taking a snapshot. */
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/guard.h"
#include "snapshot/src/checksum/digest.h"
#include "snapshot/src/rollback/as_of.h"
#include "transit.h"

#include <treering/checksum.h>

static bool copy_values(tr_table *table, const tr_as_of *past) {
    const tr_arena *arena = past->arena;
    uint8_t *values = arena->values;
    if (past->oldest) {
        values = tr_alloc(arena->allocator, arena->capacity, arena->size);
        if (!values) {
            return false;
        }
        memcpy(values, arena->values, (size_t)arena->count * arena->size);
        tr_as_of_overlay_values(past, values);
    }
    tr_layout_pack(&table->layout, table->values, values, table->count);
    if (past->oldest) {
        tr_free(arena->allocator, values);
    }
    return true;
}

bool tr_table_allocate(tr_table *table, const tr_allocator *allocator, uint32_t count) {
    table->records = tr_alloc_zero(allocator, count, sizeof *table->records);
    table->values = tr_alloc_zero(allocator, count, table->layout.packed_size);
    table->count = table->records && table->values ? count : 0;
    for (uint32_t row = 0; row < table->count; row++) {
        table->records[row].row = row;
    }
    return table->records && table->values;
}

tr_table *tr_snapshot_add_table(tr_snapshot *snapshot, uint32_t type, tr_table_shape shape) {
    tr_table *table = snapshot->tables[type] = tr_alloc_zero(&snapshot->allocator, 1, sizeof *table);
    if (!table) {
        return NULL;
    }
    tr_typeset_add(&snapshot->types, type);
    memcpy(table->name, shape.name, strlen(shape.name));
    table->category = shape.category;
    table->past = shape.past;
    return tr_layout_copy(&table->layout, &snapshot->allocator, shape.layout) ? table : NULL;
}

tr_snapshot *tr_snapshot_create(const tr_allocator *allocator) {
    tr_snapshot *snapshot = tr_alloc_zero(allocator, 1, sizeof *snapshot);
    if (snapshot) {
        snapshot->allocator = *allocator;
    }
    return snapshot;
}

tr_snapshot *tr_snapshot_schema(const tr_world *world, const tr_typeset *types) {
    tr_snapshot *snapshot = tr_snapshot_create(&world->allocator);
    if (!snapshot) {
        return NULL;
    }
    snapshot->location = world->store.location;
    snapshot->seats = world->registry.seats;
    bool ok = tr_origin_copy(&snapshot->origin, &snapshot->allocator, &world->registry.origin) &&
              tr_layout_copy(&snapshot->input, &snapshot->allocator, &world->registry.input);
    TR_EACH_TYPE(type, types) {
        ok = ok && tr_snapshot_add_table(snapshot, type, tr_shape_of_type(world->registry.types[type]));
    }
    if (!ok) {
        tr_snapshot_destroy(snapshot);
        return NULL;
    }
    return snapshot;
}

static bool fill_table(tr_snapshot *snapshot, tr_arena *arena) {
    const tr_allocator *allocator = &snapshot->allocator;
    const tr_as_of past = tr_arena_as_of(arena, snapshot->tick);
    tr_table *table = snapshot->tables[arena->type];
    table->count = past.count;

    table->records = tr_alloc(allocator, past.count, sizeof *table->records);
    table->values = tr_alloc(allocator, past.count, arena->info->layout.packed_size);
    if (!table->records || !table->values || !tr_as_of_index_records(&past)) {
        return false;
    }
    for (uint32_t row = 0; row < past.count; row++) {
        tr_record *record = &table->records[row];
        tr_as_of_record(&past, row, record);
        record->meta = (tr_meta){.owner = record->meta.owner, .flags = record->meta.flags & TR_STATE_FLAGS};
    }
    return copy_values(table, &past);
}

static bool add_inputs(tr_snapshot *snapshot, const tr_world *world) {
    const size_t size = (size_t)world->registry.seats * world->registry.input.packed_size;
    snapshot->inputs = tr_alloc(&snapshot->allocator, 2, size);
    if (!snapshot->inputs) {
        return false;
    }
    tr_layout_pack(&world->registry.input, snapshot->inputs, tr_tick_record_before(world, snapshot->tick)->inputs,
                   world->registry.seats);
    tr_layout_pack(&world->registry.input, snapshot->inputs + size, tr_tick_record_at(world, snapshot->tick)->inputs,
                   world->registry.seats);
    return true;
}

tr_snapshot *tr_snapshot_take(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count) {
    tr_typeset chosen;
    if (tr_require_flushed(world, tick, "tr_snapshot_take") || tr_choose_types(world, types, type_count, &chosen)) {
        return NULL;
    }
    const bool foreign = type_count == 0 || tr_typeset_common(&chosen, &world->store.foreign) != TR_NONE;
    tr_world *source = foreign ? tr_foreign_source(world, tick) : world;
    if (!source) {
        return NULL;
    }
    tr_snapshot *snapshot = tr_snapshot_schema(world, type_count == 0 ? &world->registry.stateful : &chosen);
    bool ok = snapshot != NULL;
    if (ok) {
        snapshot->tick = tick;
        snapshot->whole = type_count == 0;
        snapshot->edits = tr_tick_record_at(world, tick)->edits;
        snapshot->present = tr_tick_record_at(world, tick)->present;
        ok =
            add_inputs(snapshot, world) &&
            (!snapshot->whole || (!tr_checksum(source, tick, &snapshot->checksum) && tr_transit_take(snapshot, world)));
        TR_EACH_TYPE(type, &snapshot->types) {
            ok = ok && fill_table(snapshot, source->store.arenas[type]);
        }
    }
    if (source != world) {
        tr_world_destroy(source);
    }
    if (!ok) {
        tr_snapshot_destroy(snapshot);
        tr_out_of_memory(world);
        return NULL;
    }
    return snapshot;
}

uint64_t tr_snapshot_hash(const tr_snapshot *snapshot) {
    uint64_t sum = 0;
    TR_EACH_TYPE(type, &snapshot->types) {
        const tr_table *table = snapshot->tables[type];
        sum += tr_packed_rows_checksum(&(tr_packed_rows){type, table->count, table->category == TR_FOREIGN,
                                                         &table->layout, table->records, table->values});
    }
    return tr_world_checksum_of(snapshot->location, sum);
}

tr_seatset tr_snapshot_owners(const tr_snapshot *snapshot) {
    tr_seatset owners = {0};
    TR_EACH_TYPE(type, &snapshot->types) {
        const tr_table *table = snapshot->tables[type];
        for (uint32_t row = 0; row < table->count; row++) {
            const tr_seat owner = table->records[row].meta.owner;
            if (owner > 0 && owner <= snapshot->seats) {
                tr_seatset_put(&owners, owner, true);
            }
        }
    }
    return owners;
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
    tr_free(&allocator, snapshot->transit.items);
    tr_free(&allocator, snapshot->systems.items);
    tr_free(&allocator, snapshot->origin.setup.items);
    tr_free(&allocator, snapshot);
}

tr_tick tr_snapshot_tick(const tr_snapshot *snapshot) {
    return snapshot->tick;
}

uint64_t tr_snapshot_checksum(const tr_snapshot *snapshot) {
    return snapshot->checksum;
}
