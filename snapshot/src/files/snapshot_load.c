/* tr_snapshot_load: migrates a snapshot if it needs that, and then loads or restores it. */
#include "load.h"
#include "migration.h"
#include "sim/src/store/foreign.h"
#include "sim/src/store/guard.h"
#include "snapshot/src/rollback/restore.h"

/* If one foreign state refuses its bytes, all are reloaded from their arenas, so that nothing has changed. */
static tr_status load_foreign_tables(tr_world *world, const tr_snapshot *snapshot, const tr_typeset *types) {
    TR_EACH_TYPE(type, types) {
        const tr_table *table = snapshot->tables[type];
        if (table->category == TR_FOREIGN &&
            !tr_foreign_load_rows(&world->registry.types[type]->foreign, table->values, table->count)) {
            tr_foreign_load_all(world, types);
            return tr_refuse(world, TR_ERR_MISMATCH, "%s refuses the snapshot's bytes", table->name);
        }
    }
    return TR_OK;
}

/* The types must be in the snapshot, with the world's fields. */
static tr_status restore_tables(tr_world *world, const tr_snapshot *snapshot, const tr_typeset *types) {
    if (tr_require_restorable(world, types) || tr_foreign_flush(world)) {
        return world->run.error.status;
    }
    tr_restore_targets all = {0};
    bool ok = true;
    TR_EACH_TYPE(type, types) {
        const tr_table *table = snapshot->tables[type];
        ok = ok && (table->category != TR_FOREIGN || tr_foreign_extend(world, world->store.arenas[type], table->count));
        for (uint32_t row = 0; ok && row < table->count; row++) {
            ok = tr_restore_add_target(world, &all, world->store.arenas[type], table->records[row].id, row);
        }
    }
    const tr_status status = ok ? load_foreign_tables(world, snapshot, types) : tr_out_of_memory(world);
    for (uint32_t i = 0; !status && i < all.count; i++) {
        const tr_arena *arena = world->store.arenas[all.items[i].type];
        tr_layout_unpack(&arena->info->layout, tr_arena_value(arena, all.items[i].row),
                         tr_table_value(snapshot->tables[arena->type], all.items[i].source), 1);
    }
    tr_free(&world->allocator, all.items);
    return status;
}

static tr_status load_fitting(tr_world *world, const tr_snapshot *snapshot, bool whole, const tr_typeset *types) {
    if (tr_snapshot_require_fit(snapshot, world, types, &world->run.error)) {
        return tr_raise(world);
    }
    return whole ? tr_load_whole(world, snapshot) : restore_tables(world, snapshot, types);
}

/* `only` is NULL for all the types that the snapshot has. */
static tr_status migrate_and_load(tr_world *world, const tr_snapshot *snapshot, bool whole, const tr_typeset *only) {
    tr_migration *migration = tr_alloc_zero(&world->allocator, 1, sizeof *migration);
    if (!migration) {
        return tr_out_of_memory(world);
    }
    tr_snapshot *migrated =
        tr_migration_plan(migration, world, snapshot, only) ? NULL : tr_migrate_state(migration, snapshot, whole);
    if (!migrated) {
        world->run.error = migration->report.error;
    }
    tr_migration_release(migration);
    tr_free(&world->allocator, migration);
    const tr_status status =
        migrated ? load_fitting(world, migrated, whole, only ? only : &migrated->types) : tr_raise(world);
    tr_snapshot_destroy(migrated);
    return status;
}

tr_status tr_snapshot_load(tr_world *world, const tr_snapshot *snapshot, const tr_type *types, size_t type_count) {
    const bool whole = snapshot->whole && type_count == 0;
    tr_typeset chosen;
    if ((whole ? tr_require_clock : tr_require_idle)(world, "tr_snapshot_load") ||
        (whole && tr_require_simulation(world, "tr_snapshot_load")) ||
        tr_choose_types(world, types, type_count, &chosen)) {
        return world->run.error.status;
    }
    if (type_count == 0) {
        chosen = snapshot->types;
    }
    if (whole) {
        tr_typeset_add_all(&chosen, &world->registry.stateful);
        if (tr_snapshot_require_fit(snapshot, world, &(tr_typeset){0}, &world->run.error) ||
            tr_require_seats(snapshot, world, &world->run.error)) {
            return tr_raise(world);
        }
    }
    if (tr_migration_is_needed(snapshot, world, &chosen) ||
        (whole && tr_layout_mismatch(&snapshot->input, &world->registry.input))) {
        return migrate_and_load(world, snapshot, whole, type_count ? &chosen : NULL);
    }
    return load_fitting(world, snapshot, whole, &chosen);
}
