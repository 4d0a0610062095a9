/* For a build without threads. */
#include "error.h"

#include <treering/jobs.h>

tr_jobs *tr_thread_pool_create(uint32_t threads, const tr_allocator *allocator, tr_error *error) {
    (void)threads;
    (void)allocator;
    tr_error_set(error, TR_ERR_FORMAT, "this build has no thread pool: it was made with TREERING_THREADS off");
    return NULL;
}

void tr_thread_pool_destroy(tr_jobs *pool) {
    (void)pool;
}
