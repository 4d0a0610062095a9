#include "recompute.h"

#include "load.h"
#include "sim/src/logic/logic.h"
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/guard.h"

#include <treering/snapshot.h>

static void swap_worlds(tr_world *a, tr_world *b) {
    const tr_world held = *a;
    *a = *b;
    *b = held;
}

/* The game's systems may use a pointer to their world that they have kept, so the scratch world runs at that address.
 */
static tr_status run_until(tr_world *scratch, tr_world *world, tr_tick tick) {
    swap_worlds(scratch, world);
    tr_world *const running = world;
    const tr_world *const original = scratch;
    tr_set_controller(running, TR_BY_CALLER);
    tr_status status = TR_OK;
    while (!status && running->history.now < tick) {
        const tr_tick_record *next = tr_tick_record_at(original, running->history.now + 1);
        tr_bytes *submitted = &running->logic->submitted;
        submitted->count = 0;
        status = tr_bytes_append(submitted, &running->allocator, next->commands.items, next->commands.count)
                     ? tr_step(running, next->inputs)
                     : tr_out_of_memory(running);
    }
    swap_worlds(scratch, world);
    tr_set_controller(scratch, TR_BY_CALLER);
    return status;
}

tr_world *tr_recompute(tr_world *world, tr_tick tick) {
    tr_error error;
    tr_snapshot *start = tr_snapshot_take(world, tr_foreign_last_saved(world, tick), NULL, 0);
    tr_world *scratch = start ? tr_world_create_scratch(world, &error) : NULL;
    if (!scratch || !tr_world_copy_systems(scratch, world)) {
        tr_world_destroy(scratch);
        tr_snapshot_destroy(start);
        tr_out_of_memory(world);
        return NULL;
    }
    tr_status status = tr_load_whole(scratch, start);
    tr_snapshot_destroy(start);
    status = status ? status : run_until(scratch, world, tick);
    /* The two worlds have shared their foreign state. */
    tr_foreign_load_all(world, &world->store.foreign);
    if (status) {
        tr_refuse(world, status, "%s", tr_world_error(scratch)->message);
        tr_world_destroy(scratch);
        return NULL;
    }
    return scratch;
}
