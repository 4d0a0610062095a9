#include "serial_jobs.h"

#include "require.h"

#include <stdlib.h>

static void run(void *user, tr_task_fn *run_task, void *batch, uint32_t count) {
    serial_jobs *s = user;
    uint32_t *waiting = calloc(count + 1, sizeof *waiting);
    require(waiting, "out of memory");
    for (uint32_t i = 0; i < count; i++) {
        waiting[i] = i;
    }
    for (uint32_t left = count; left > 0; left--) {
        const uint32_t next = s->shuffles ? tr_rng_below(&s->rng, left) : left - 1;
        run_task(batch, waiting[next]);
        waiting[next] = waiting[left - 1];
    }
    s->split_batches += count > 1;
    free(waiting);
}

tr_jobs serial_jobs_of(serial_jobs *s) {
    return (tr_jobs){.run = run, .user = s, .threads = 7, .min_calls = 1};
}
