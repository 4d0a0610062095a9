/* The ready-made job system. The calling thread takes tasks too, and waits only for those that another thread has
 * begun. So a worker that is slow to wake delays nothing. */
#include "error.h"
#include "memory.h"
#include "thread.h"

#include <treering/jobs.h>
#include <treering/limits.h>

typedef struct thread_pool {
    tr_jobs jobs;
    tr_allocator allocator;
    tr_thread workers[TR_MAX_THREADS - 1];
    uint32_t worker_count;

    tr_mutex lock; /* guards all that follows */
    tr_condition has_tasks, all_finished;
    bool stopping;
    tr_task_fn *run_task; /* NULL between batches */
    void *batch;
    uint32_t count, begun, finished;
} thread_pool;

/* Runs tasks until none is left to begin. Call it with the lock held. */
static void take_tasks(thread_pool *pool) {
    while (pool->begun < pool->count) {
        const uint32_t task = pool->begun++;
        /* The batch cannot change until this task has finished. */
        tr_mutex_unlock(&pool->lock);
        pool->run_task(pool->batch, task);
        tr_mutex_lock(&pool->lock);
        if (++pool->finished == pool->count) {
            tr_condition_signal(&pool->all_finished);
        }
    }
}

static tr_thread_result TR_THREAD_CALL work(void *user) {
    thread_pool *pool = user;
    tr_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        take_tasks(pool);
        tr_condition_wait(&pool->has_tasks, &pool->lock);
    }
    tr_mutex_unlock(&pool->lock);
    return 0;
}

static void run_batch(void *user, tr_task_fn *run_task, void *batch, uint32_t count) {
    thread_pool *pool = user;
    tr_mutex_lock(&pool->lock);
    if (pool->run_task) {
        /* Another world has the workers. */
        tr_mutex_unlock(&pool->lock);
        for (uint32_t task = 0; task < count; task++) {
            run_task(batch, task);
        }
        return;
    }
    pool->run_task = run_task;
    pool->batch = batch;
    pool->count = count;
    pool->begun = pool->finished = 0;
    for (uint32_t woken = 1; woken < count && woken <= pool->worker_count; woken++) {
        tr_condition_signal(&pool->has_tasks);
    }
    take_tasks(pool);
    while (pool->finished < count) {
        tr_condition_wait(&pool->all_finished, &pool->lock);
    }
    pool->run_task = NULL;
    tr_mutex_unlock(&pool->lock);
}

tr_jobs *tr_thread_pool_create(uint32_t threads, const tr_allocator *allocator, tr_error *error) {
    tr_allocator resolved;
    if (threads == 0 || threads > TR_MAX_THREADS) {
        tr_error_set(error, threads ? TR_ERR_LIMIT : TR_ERR_INVALID, "a thread pool has 1 to %d threads, not %" PRIu32,
                     TR_MAX_THREADS, threads);
        return NULL;
    }
    if (tr_allocator_resolve(allocator, &resolved, error)) {
        return NULL;
    }
    thread_pool *pool = tr_alloc(&resolved, 1, sizeof *pool);
    if (!pool) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "there is no memory for a thread pool");
        return NULL;
    }
    *pool = (thread_pool){.jobs = {.run = run_batch, .user = pool, .threads = threads},
                          .allocator = resolved,
                          .lock = TR_MUTEX_INIT,
                          .has_tasks = TR_CONDITION_INIT,
                          .all_finished = TR_CONDITION_INIT};
    for (; pool->worker_count < threads - 1; pool->worker_count++) {
        if (!tr_thread_start(&pool->workers[pool->worker_count], work, pool)) {
            tr_error_set(error, TR_ERR_NO_MEMORY, "the system allowed only %" PRIu32 " of %" PRIu32 " threads",
                         pool->worker_count + 1, threads);
            tr_thread_pool_destroy(&pool->jobs);
            return NULL;
        }
    }
    return &pool->jobs;
}

void tr_thread_pool_destroy(tr_jobs *pool) {
    if (!pool) {
        return;
    }
    thread_pool *self = pool->user;
    tr_mutex_lock(&self->lock);
    self->stopping = true;
    tr_condition_broadcast(&self->has_tasks);
    tr_mutex_unlock(&self->lock);
    for (uint32_t i = 0; i < self->worker_count; i++) {
        tr_thread_join(self->workers[i]);
    }
    tr_condition_destroy(&self->all_finished);
    tr_condition_destroy(&self->has_tasks);
    tr_mutex_destroy(&self->lock);
    const tr_allocator allocator = self->allocator;
    tr_free(&allocator, self);
}
