/* tr_snapshot_load: migrates a snapshot if it needs that, and then loads or restores it. */
#include "load.h"
#include "migration.h"
#include "restore.h"
#include "sim/src/guard.h"

static tr_status load_fitting(tr_world *world, const tr_snapshot *snapshot, bool whole, const tr_typeset *types) {
    if (tr_snapshot_require_fit(snapshot, world, types, &world->error)) {
        return tr_raise(world);
    }
    return whole ? tr_load_whole(world, snapshot) : tr_restore_tables(world, snapshot, types);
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
        world->error = migration->report.error;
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
        return world->error.status;
    }
    if (type_count == 0) {
        chosen = snapshot->types;
    }
    if (whole) {
        tr_typeset_add_all(&chosen, &world->stateful);
        if (tr_snapshot_require_fit(snapshot, world, &(tr_typeset){0}, &world->error) ||
            tr_require_seats(snapshot, world, &world->error)) {
            return tr_raise(world);
        }
    }
    if (tr_migration_is_needed(snapshot, world, &chosen) ||
        (whole && tr_layout_mismatch(&snapshot->input, &world->input))) {
        return migrate_and_load(world, snapshot, whole, type_count ? &chosen : NULL);
    }
    return load_fitting(world, snapshot, whole, &chosen);
}
