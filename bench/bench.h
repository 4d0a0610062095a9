/* The harness. Machines vary, so a time is only ever a ratio to a baseline in the same process. */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct bench_side {
    void (*run)(void *state);
    void *state;
} bench_side;

typedef struct bench_result {
    double baseline, treering; /* microseconds a run */
    double value;
} bench_result;

typedef struct bench_case {
    const char *name;
    double target; /* the least that `value` should be */
    bench_result (*measure)(const void *parameters);
    const void *parameters;
} bench_case;

/* Runs both sides equally often in alternating batches, and takes the medians. `value` is baseline / treering. */
bench_result bench_compare(bench_side baseline, bench_side treering, uint32_t runs_per_batch);

/* Ends the program with status 1. */
_Noreturn void bench_fail(const char *what);

static inline void bench_require(bool ok, const char *what) {
    if (!ok) {
        bench_fail(what);
    }
}

void *bench_allocate(size_t size);

extern const bench_case frame_cases[];
extern const size_t frame_case_count;

#endif
