/* The harness. Machines vary, so a time is only ever a ratio to a baseline in the same process. */
#ifndef BENCH_H
#define BENCH_H

#include <treering/world.h>

typedef struct bench_side {
    void (*run)(void *state);
    void *state;
} bench_side;

typedef struct bench_result {
    double baseline, treering; /* microseconds a run; 0 in a case that times nothing */
    double value;
    const char *skipped; /* why nothing was measured, or NULL */
} bench_result;

typedef struct bench_case {
    const char *name;
    double target;
    bench_result (*measure)(const void *parameters);
    const void *parameters;
    bool at_most;     /* the target is the most that `value` should be, not the least */
    const char *unit; /* NULL for a ratio */
} bench_case;

enum { BENCH_BATCHES = 9 };

/* Of so many times, which it sorts. */
double bench_median(double *times);

/* Gives the microseconds that a run takes. bench_time counts this thread's processor time. */
typedef double bench_timer(bench_side side, uint32_t runs);
bench_timer bench_time, bench_wall_time;

/* Runs both sides equally often in alternating batches, and takes the medians. `value` is baseline / treering. */
bench_result bench_compare(bench_side baseline, bench_side treering, uint32_t runs_per_batch);

/* The same, with another timer than bench_time. */
bench_result bench_compare_by(bench_timer *timer, bench_side baseline, bench_side treering, uint32_t runs_per_batch);

/* As bench_compare, but `value` is treering / baseline. */
bench_result bench_compare_cost(bench_side baseline, bench_side treering, uint32_t runs_per_batch);

/* Ends the program with status 1. */
_Noreturn void bench_fail(const char *what);

static inline void bench_require(bool ok, const char *what) {
    if (!ok) {
        bench_fail(what);
    }
}

static inline void bench_require_ok(tr_world *world, tr_status status) {
    if (status) {
        bench_fail(tr_world_error(world)->message);
    }
}

typedef struct bench_ledger {
    size_t bytes; /* held now */
    uint64_t allocations;
} bench_ledger;

/* An allocator that keeps its counts in `ledger`, for one thread. */
tr_allocator bench_counting_allocator(bench_ledger *ledger);

void *bench_allocate(size_t size);
tr_world *bench_world(const tr_world_desc *desc);
/* The numbers below `count` in a random order, for the caller to free. */
uint32_t *bench_shuffled(uint32_t count, uint64_t seed);

/* Each list ends at a case without a name. */
extern const bench_case frame_cases[], everyday_cases[], memory_cases[], growth_cases[], peer_cases[], transfer_cases[],
    replay_cases[], relay_cases[], relay_crowd_cases[], view_cases[], served_cases[], crowd_served_cases[],
    check_cases[], plan_cases[], migration_cases[], math_cases[], crowd_cases[], foreign_cases[], collision_cases[],
    csharp_cases[];

#endif
