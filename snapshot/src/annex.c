#include "annex.h"

#include "sim/src/guard.h"

static void release(tr_world *world) {
    if (world->annex->recorder) {
        tr_recorder_finish(world);
    }
    tr_digests_release(&world->annex->digests, &world->allocator);
    tr_plan_release(&world->annex->plan, &world->allocator);
    tr_presenter_release(&world->annex->presenter, &world->allocator);
    tr_migration_rules_release(&world->annex->migration_rules, &world->allocator);
    tr_free(&world->allocator, world->annex);
}

tr_annex *tr_annex_of(tr_world *world) {
    if (!world->annex) {
        world->annex = tr_alloc_zero(&world->allocator, 1, sizeof *world->annex);
        world->release_annex = release;
    }
    if (!world->annex) {
        tr_out_of_memory(world);
    }
    return world->annex;
}
