/* A frame goes back 8 ticks, re-runs them, runs one new tick, and takes one checksum. */
#include "bench.h"
#include "workload.h"

static bench_result measure(const void *parameters) {
    const workload *load = parameters;
    flat *baseline = flat_create(load);
    forest *engine = forest_create(load);
    const bench_result result =
        bench_compare((bench_side){flat_frame, baseline}, (bench_side){forest_frame, engine}, 2000000 / load->units);
    forest_verify(engine, baseline);
    forest_destroy(engine);
    flat_destroy(baseline);
    return result;
}

const bench_case frame_cases[] = {
    {"frame-sparse", 12, measure, .parameters = &(const workload){WORK_SPARSE, 100000}},
    {"frame-sparse-single", 6, measure, .parameters = &(const workload){WORK_SPARSE_SINGLE, 100000}},
    {"frame-churn", 4, measure, .parameters = &(const workload){WORK_CHURN, 100000}},
    {"frame-move", 3.5, measure, .parameters = &(const workload){WORK_MOVE, 100000}},
    {"frame-move-small", 2, measure, .parameters = &(const workload){WORK_MOVE, 1000}},
    {"frame-dense", 0.8, measure, .parameters = &(const workload){WORK_DENSE, 100000}},
    {"frame-selective", 20, measure, .parameters = &(const workload){WORK_SELECTIVE, 100000}},
    {0},
};
