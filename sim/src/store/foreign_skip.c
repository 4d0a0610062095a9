#include "foreign_skip.h"

#include "guard.h"
#include "journal.h"

/* The mark stays until the save is whole, since the rows must not be loaded after one that failed halfway. */
static tr_status save_late(tr_world *world, tr_arena *arena) {
    if (!tr_journal_open(world, arena)) {
        return tr_out_of_memory(world);
    }
    arena->open->edit = false;
    arena->open->skipped = true;
    const tr_status status = tr_foreign_save(world, arena);
    arena->open->skipped = status != TR_OK;
    return status;
}

tr_status tr_foreign_save_present(tr_world *world) {
    const tr_status status = tr_foreign_flush(world);
    if (status || !world->store.skipping.used) {
        return status;
    }
    TR_EACH_TYPE(type, &world->store.foreign) {
        tr_arena *arena = world->store.arenas[type];
        /* A selective rollback may have left the type at a later tick. */
        if (arena->newest && arena->newest->skipped && arena->newest->tick <= world->history.now &&
            save_late(world, arena)) {
            return world->run.error.status;
        }
    }
    return TR_OK;
}

tr_status tr_foreign_save_or_skip(tr_world *world) {
    tr_store *store = &world->store;
    if (!store->skipping.enabled || world->history.now <= store->skipping.after) {
        return tr_foreign_save_present(world);
    }
    TR_EACH_TYPE(type, &store->unsaved_foreign) {
        if (tr_typeset_has(&store->skipping.types, type)) {
            store->arenas[type]->newest->skipped = store->skipping.used = true;
            tr_typeset_remove(&store->unsaved_foreign, type);
        }
    }
    return tr_foreign_flush(world);
}

static tr_tick last_saved(const tr_arena *arena, tr_tick tick) {
    for (const tr_delta *delta = arena->newest; delta && (delta->tick > tick || delta->skipped); delta = delta->older) {
        tick = TR_MIN(tick, delta->tick - 1);
    }
    return tick;
}

tr_tick tr_foreign_last_saved(const tr_world *world, tr_tick tick) {
    for (bool moved = world->store.skipping.used; moved;) {
        const tr_tick before = tick;
        TR_EACH_TYPE(type, &world->store.foreign) {
            tick = last_saved(world->store.arenas[type], tick);
        }
        moved = tick != before;
    }
    return tick;
}

bool tr_foreign_find_skipped(const tr_world *world, tr_tick tick, tr_typeset *types) {
    bool found = false;
    TR_EACH_TYPE(type, &world->store.foreign) {
        const tr_delta *delta = world->store.arenas[type]->newest;
        for (; delta && delta->tick > world->history.final; delta = delta->older) {
            const bool ends_tick = !delta->newer || delta->newer->tick > delta->tick;
            if (delta->skipped && ends_tick && delta->tick <= tick) {
                tr_typeset_add(types, type);
                found = true;
            }
        }
    }
    return found;
}

tr_world *tr_foreign_source(tr_world *world, tr_tick tick) {
    if (tr_foreign_last_saved(world, tick) == tick) {
        return world;
    }
    /* A recomputation uses the states too, so it needs this save to put them back. */
    if (tr_foreign_save_present(world)) {
        return NULL;
    }
    if (tr_foreign_last_saved(world, tick) == tick) {
        return world;
    }
    world->store.skipping.recomputed = true;
    return world->store.skipping.recompute(world, tick);
}
