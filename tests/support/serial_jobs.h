/* A job system that runs every task on the calling thread, in an order that no real one would keep to. */
#ifndef SERIAL_JOBS_H
#define SERIAL_JOBS_H

#include <treering/jobs.h>
#include <treering/random.h>

typedef struct serial_jobs {
    bool shuffles; /* otherwise the tasks run in reverse */
    tr_rng rng;
    uint64_t split_batches; /* how many batches had more than one task */
} serial_jobs;

/* Claims to have 7 threads, and takes tasks of any size. `s` must stay where it is. */
tr_jobs serial_jobs_of(serial_jobs *s);

#endif
