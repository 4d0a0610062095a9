/* A frame goes back 8 ticks, re-runs them, runs one new tick, and takes one checksum. */
#include "bench.h"
#include "workload.h"

static bench_result measure(const void *parameters) {
    const workload *load = parameters;
    flat *baseline = flat_create(load);
    forest *engine = forest_create(load, NULL);
    const bench_result result =
        bench_compare((bench_side){flat_frame, baseline}, (bench_side){forest_frame, engine}, 2000000 / load->units);
    forest_verify(engine, baseline);
    forest_destroy(engine);
    flat_destroy(baseline);
    return result;
}

static bench_result measure_scale(const void *parameters) {
    (void)parameters;
    forest *small = forest_create(&(workload){WORK_SPARSE, 100000, .hits = 1000}, NULL);
    forest *large = forest_create(&(workload){WORK_SPARSE, 1000000, .hits = 1000}, NULL);
    const bench_result result =
        bench_compare_cost((bench_side){forest_frame, small}, (bench_side){forest_frame, large}, 20);
    forest_verify_alone(small);
    forest_verify_alone(large);
    forest_destroy(small);
    forest_destroy(large);
    return result;
}

const bench_case frame_cases[] = {
    {"frame-sparse", 12, measure, .parameters = &(const workload){WORK_SPARSE, 100000, .hits = 1000}},
    {"frame-sparse-single", 6, measure, .parameters = &(const workload){WORK_SPARSE_SINGLE, 100000, .hits = 1000}},
    {"frame-churn", 4, measure, .parameters = &(const workload){WORK_CHURN, 100000, .hits = 1000}},
    {"frame-move", 3.5, measure, .parameters = &(const workload){WORK_MOVE, .units = 100000}},
    {"frame-move-small", 2, measure, .parameters = &(const workload){WORK_MOVE, .units = 1000}},
    {"frame-dense", 0.8, measure, .parameters = &(const workload){WORK_DENSE, .units = 100000}},
    {"frame-selective", 20, measure, .parameters = &(const workload){WORK_SELECTIVE, .units = 100000}},
    {"scale", 5, measure_scale, .at_most = true},
    {0},
};
