#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

_Noreturn void bench_fail(const char *what) {
    (void)fprintf(stderr, "bench: %s\n", what);
    exit(1);
}

void *bench_allocate(size_t size) {
    void *block = calloc(1, size);
    bench_require(block != NULL, "out of memory");
    return block;
}

typedef union header {
    size_t size;
    max_align_t alignment;
} header;

static void *allocate(void *user, size_t size) {
    bench_ledger *l = user;
    header *block = bench_allocate(sizeof *block + size);
    block->size = size;
    l->bytes += size;
    l->allocations++;
    return block + 1;
}

static void release(void *user, void *block) {
    header *start = (header *)block - 1;
    ((bench_ledger *)user)->bytes -= start->size;
    free(start);
}

tr_allocator bench_counting_allocator(bench_ledger *ledger) {
    return (tr_allocator){allocate, release, ledger};
}

tr_world *bench_world(const tr_world_desc *desc) {
    tr_error error;
    tr_world *world = tr_world_create(desc, &error);
    bench_require(world != NULL, error.message);
    return world;
}

uint32_t *bench_shuffled(uint32_t count, uint64_t seed) {
    uint32_t *order = bench_allocate(count * sizeof *order);
    tr_rng rng = tr_rng_seed(seed, 0);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = (uint32_t)tr_rng_below(&rng, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static double microseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double time_on(clockid_t clock, bench_side side, uint32_t runs) {
    const double start = microseconds(clock);
    for (uint32_t i = 0; i < runs; i++) {
        side.run(side.state);
    }
    return (microseconds(clock) - start) / runs;
}

/* Processor time, so that being preempted counts against neither side. */
double bench_time(bench_side side, uint32_t runs) {
    return time_on(CLOCK_THREAD_CPUTIME_ID, side, runs);
}

double bench_wall_time(bench_side side, uint32_t runs) {
    return time_on(CLOCK_MONOTONIC, side, runs);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bench_median(double *times) {
    qsort(times, BENCH_BATCHES, sizeof *times, ascending);
    return times[BENCH_BATCHES / 2];
}

bench_result bench_compare_by(bench_timer *timer, bench_side baseline, bench_side treering, uint32_t runs_per_batch) {
    double times[2][BENCH_BATCHES];
    timer(baseline, runs_per_batch);
    timer(treering, runs_per_batch);
    for (int batch = 0; batch < BENCH_BATCHES; batch++) {
        times[0][batch] = timer(baseline, runs_per_batch);
        times[1][batch] = timer(treering, runs_per_batch);
    }
    bench_result result = {.baseline = bench_median(times[0]), .treering = bench_median(times[1])};
    result.value = result.baseline / result.treering;
    return result;
}

bench_result bench_compare(bench_side baseline, bench_side treering, uint32_t runs_per_batch) {
    return bench_compare_by(bench_time, baseline, treering, runs_per_batch);
}

bench_result bench_compare_cost(bench_side baseline, bench_side treering, uint32_t runs_per_batch) {
    bench_result result = bench_compare(baseline, treering, runs_per_batch);
    result.value = result.treering / result.baseline;
    return result;
}
