/* Random games of entity systems give the same bits on any number of threads. Each trial also compares its threaded
 * world with two that have no job system. */
#include "frozen/quarry.h"
#include "model/entity_trial.h"
#include "support/expect.h"

#include <inttypes.h>

/* Characters, casts, a past and sensors. */
static uint64_t play_collision(const tr_jobs *jobs) {
    tr_world *world = tr_game_start(&(tr_match_desc){&quarry_game, 2}, 4, NULL, NULL);
    require_ok(world, tr_set_jobs(world, jobs));
    for (int tick = 0; tick < 30; tick++) {
        uint64_t inputs[4] = {0};
        quarry_game.bot(world, 1, 1, &(tr_bot_turn){inputs}, NULL);
        require_ok(world, tr_step(world, inputs));
    }
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}

int main(void) {
    static const uint32_t counts[] = {1, 2, 7};
    entity_coverage total = {0};
    for (uint64_t seed = 1; seed <= seed_count(4); seed++) {
        uint64_t checksums[COUNT_OF(counts)];
        uint64_t calls[COUNT_OF(counts)];
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            tr_error error;
            tr_jobs *pool = tr_thread_pool_create(counts[i], NULL, &error);
            require(pool, "%s", error.message);
            tr_jobs jobs = *pool;
            jobs.min_calls = 2;
            const uint64_t before = total.reused + total.rerun;
            checksums[i] = entity_trial_run(&(entity_trial_desc){seed, 6, 120, 16, &jobs}, &total);
            calls[i] = total.reused + total.rerun - before;
            require(checksums[i] == checksums[0] && calls[i] == calls[0], "seed %" PRIu64 " differs on %u threads",
                    seed, counts[i]);
            require(seed > 1 || play_collision(&jobs) == play_collision(NULL), "collision differs on %u threads",
                    counts[i]);
            tr_thread_pool_destroy(pool);
        }
    }
    require(total.partial_rollbacks > total.rollbacks / 4, "few rollbacks reused calls");
    return 0;
}
