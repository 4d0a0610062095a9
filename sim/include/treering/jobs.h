/* Threads. The engine has none of its own. It can hand the calls of entity systems to your job system, and the results
 * are the same bits with any number of threads. */
#ifndef TREERING_JOBS_H
#define TREERING_JOBS_H

#include <treering/world.h>

TR_BEGIN_C

/* Runs one task of a batch. */
typedef void tr_task_fn(void *batch, uint32_t task);

typedef struct tr_jobs {
    /* Calls `run_task(batch, i)` once for each i below `count`, in any order and on any threads, and returns when all
     * have finished. */
    void (*run)(void *user, tr_task_fn *run_task, void *batch, uint32_t count);
    void *user;
    uint32_t threads;   /* how many tasks can run at once, up to TR_MAX_THREADS */
    uint32_t min_calls; /* the fewest calls that are worth a task; default 256 */
    uint64_t reserved[4];
} tr_jobs;

/* Gives the world a job system, or with NULL takes it away. Call it at any time between steps, also on the world of a
 * match or a replay. Tasks allocate, so the world's allocator must then be safe to call from several threads, as the
 * default one is. */
TR_API tr_status tr_set_jobs(tr_world *world, const tr_jobs *jobs);

/* Starts a ready-made job system for tr_set_jobs, or returns NULL. It runs tasks on `threads` threads, from 1 to
 * TR_MAX_THREADS, of which one is the thread that steps the world. The others sleep between batches. Several worlds may
 * share it, even from different threads. `allocator` may be NULL. A build with TREERING_THREADS off gives
 * TR_ERR_FORMAT. */
TR_API tr_jobs *tr_thread_pool_create(uint32_t threads, const tr_allocator *allocator, tr_error *error);

/* Stops the threads and frees the pool, which may be NULL. No world that still has the pool may step afterwards. */
TR_API void tr_thread_pool_destroy(tr_jobs *pool);

TR_END_C
#endif
