/* Random games of entity systems give the same bits on any number of threads. Each trial also compares its threaded
 * world with two that have no job system. */
#include "model/entity_trial.h"
#include "support/expect.h"

#include <inttypes.h>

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
            tr_thread_pool_destroy(pool);
        }
    }
    require(total.partial_rollbacks > total.rollbacks / 4, "few rollbacks reused calls");
    return 0;
}
