/* What the worlds of the rollback frame ask of their allocator. */
#include "bench.h"
#include "workload.h"

#include <stdlib.h>

enum { UNITS = 100000, NODES = 5 * UNITS, HITS = 1000, WARM_FRAMES = 100, STEADY_FRAMES = 1000 };

static void run_frames(forest *f, uint32_t frames) {
    for (uint32_t i = 0; i < frames; i++) {
        forest_frame(f);
    }
}

static forest *warm_forest(work w, uint32_t hits, bench_ledger *l) {
    const tr_allocator allocator = bench_counting_allocator(l);
    forest *f = forest_create(&(workload){w, UNITS, hits}, &allocator);
    run_frames(f, WARM_FRAMES);
    return f;
}

/* With no hits there is nothing for the history to hold. */
static double bytes_held(uint32_t hits) {
    bench_ledger l = {0};
    forest *f = warm_forest(WORK_SPARSE, hits, &l);
    const size_t bytes = l.bytes;
    forest_verify_alone(f);
    forest_destroy(f);
    return (double)bytes;
}

static bench_result measure_node_bytes(const void *parameters) {
    (void)parameters;
    return (bench_result){.value = (bytes_held(0) - (double)sizeof(unit) * UNITS) / NODES};
}

/* A unit that one tick hits twice counts once. */
static size_t bytes_changed(tr_tick tick) {
    uint32_t picks[HITS];
    bool *seen = bench_allocate(UNITS * sizeof *seen);
    size_t units = 0;
    for (uint32_t i = pick_hit(&(workload){WORK_SPARSE, UNITS, HITS}, tick, picks); i-- > 0;) {
        units += !seen[picks[i]];
        seen[picks[i]] = true;
    }
    free(seen);
    return units * (sizeof(Position) + sizeof(Health));
}

static bench_result measure_history_bytes(const void *parameters) {
    (void)parameters;
    size_t changed = 0;
    for (tr_tick tick = WARM_FRAMES + 1; tick <= WARM_FRAMES + FRAME_DEPTH; tick++) {
        changed += bytes_changed(tick);
    }
    return (bench_result){.value = (bytes_held(HITS) - bytes_held(0)) / (double)changed};
}

static bench_result measure_allocations(const void *parameters) {
    (void)parameters;
    bench_ledger l = {0};
    forest *f = warm_forest(WORK_CHURN, HITS, &l);
    const uint64_t before = l.allocations;
    run_frames(f, STEADY_FRAMES);
    const bench_result result = {.value = (double)(l.allocations - before)};
    forest_verify_alone(f);
    forest_destroy(f);
    return result;
}

const bench_case memory_cases[] = {
    {"node-bytes", 72, measure_node_bytes, .at_most = true, .unit = "bytes"},
    {"history-bytes", 3, measure_history_bytes, .at_most = true},
    {"steady-allocs", 0, measure_allocations, .at_most = true, .unit = "allocations"},
    {0},
};
