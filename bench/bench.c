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

/* Processor time, so that being preempted counts against neither side. */
static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

double bench_time(bench_side side, uint32_t runs) {
    const double start = microseconds();
    for (uint32_t i = 0; i < runs; i++) {
        side.run(side.state);
    }
    return (microseconds() - start) / runs;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bench_median(double *times) {
    qsort(times, BENCH_BATCHES, sizeof *times, ascending);
    return times[BENCH_BATCHES / 2];
}

bench_result bench_compare(bench_side baseline, bench_side treering, uint32_t runs_per_batch) {
    double times[2][BENCH_BATCHES];
    bench_time(baseline, runs_per_batch);
    bench_time(treering, runs_per_batch);
    for (int batch = 0; batch < BENCH_BATCHES; batch++) {
        times[0][batch] = bench_time(baseline, runs_per_batch);
        times[1][batch] = bench_time(treering, runs_per_batch);
    }
    bench_result result = {.baseline = bench_median(times[0]), .treering = bench_median(times[1])};
    result.value = result.baseline / result.treering;
    return result;
}

bench_result bench_compare_cost(bench_side baseline, bench_side treering, uint32_t runs_per_batch) {
    bench_result result = bench_compare(baseline, treering, runs_per_batch);
    result.value = result.treering / result.baseline;
    return result;
}
