/* The ready-made job system. Tasks use plain memory, so that ThreadSanitizer sees any missing synchronization. */
#include "support/heap.h"
#include "support/require.h"

#include <treering/jobs.h>

#include <string.h>

static void require_refused(uint32_t threads, const tr_allocator *allocator, tr_status status, const char *words) {
    tr_error error;
    require(!tr_thread_pool_create(threads, allocator, &error), "a pool of %u was made", threads);
    require(error.status == status && strstr(error.message, words), "%s", error.message);
}

#if HAS_THREADS
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MOST_TASKS = 40, BATCHES = 2000 };

static tr_jobs *make_pool(uint32_t threads, const tr_allocator *allocator) {
    tr_error error;
    tr_jobs *pool = tr_thread_pool_create(threads, allocator, &error);
    require(pool && pool->threads == threads, "%s", pool ? "it has other threads" : error.message);
    return pool;
}

static void count_run(void *batch, uint32_t task) {
    if (task % 16 == 5) {
        sched_yield();
    }
    ((uint32_t *)batch)[task]++;
}

static void *run_each_task_once(void *user) {
    const tr_jobs *pool = user;
    for (uint32_t batch = 0; batch < BATCHES; batch++) {
        uint32_t runs[MOST_TASKS] = {0};
        const uint32_t count = batch * 7 % MOST_TASKS;
        pool->run(pool->user, count_run, runs, count);
        for (uint32_t task = 0; task < MOST_TASKS; task++) {
            require(runs[task] == (task < count), "task %u of %u ran %u times", task, count, runs[task]);
        }
    }
    return NULL;
}

typedef struct barrier {
    atomic_uint waiting;
    pthread_t caller;
    uint32_t on_caller;
} barrier;

/* Returns only once every task of the batch is running. */
static void wait_for_all(void *batch, uint32_t task) {
    barrier *b = batch;
    (void)task;
    if (pthread_equal(pthread_self(), b->caller)) {
        b->on_caller++;
    }
    for (atomic_fetch_sub(&b->waiting, 1); atomic_load(&b->waiting) > 0;) {
        sched_yield();
    }
}

static void use_every_thread_at_once(const tr_jobs *pool) {
    for (int round = 0; round < 10; round++) {
        barrier b = {pool->threads, pthread_self(), 0};
        pool->run(pool->user, wait_for_all, &b, pool->threads);
        require(b.on_caller == 1, "the caller ran %u tasks", b.on_caller);
    }
}

static void share_between_threads(tr_jobs *pool) {
    pthread_t other;
    require(!pthread_create(&other, NULL, run_each_task_once, pool), "a thread could not start");
    run_each_task_once(pool);
    require(!pthread_join(other, NULL), "a thread could not be joined");
}

int main(void) {
    heap memory = {.fill = 0xA5};
    const tr_allocator allocator = heap_allocator(&memory);
    static const uint32_t sizes[] = {1, 2, 7};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        tr_jobs *pool = make_pool(sizes[i], &allocator);
        run_each_task_once(pool);
        use_every_thread_at_once(pool);
        share_between_threads(pool);
        tr_thread_pool_destroy(pool);
    }
    require(memory.allocations > 0 && memory.bytes == 0, "%u bytes are still held", (unsigned)memory.bytes);
    tr_thread_pool_destroy(make_pool(TR_MAX_THREADS, NULL));
    tr_thread_pool_destroy(NULL);

    require_refused(0, NULL, TR_ERR_INVALID, "1 to 256 threads, not 0");
    require_refused(TR_MAX_THREADS + 1, NULL, TR_ERR_LIMIT, "not 257");
    memory.fail_from = 1;
    require_refused(2, &allocator, TR_ERR_NO_MEMORY, "thread pool");
    return 0;
}
#else
int main(void) {
    require_refused(2, NULL, TR_ERR_FORMAT, "TREERING_THREADS off");
    tr_thread_pool_destroy(NULL);
    return 0;
}
#endif
