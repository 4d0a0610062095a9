/* The input of the network's benchmarks: 4 bytes that change in 1 tick of 10. */
#ifndef BENCH_PADS_H
#define BENCH_PADS_H

#include "bench.h"

#include <treering/treering.h>

typedef struct Pad {
    uint32_t buttons;
} Pad;

typedef struct bench_pad {
    tr_rng rng;
    Pad pad;
} bench_pad;

/* A tr_input_fn, whose user is a bench_pad. */
static inline void bench_read_pad(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick;
    bench_pad *p = user;
    if (tr_rng_below(&p->rng, 10) == 0) {
        p->pad.buttons = (uint32_t)tr_rng_next(&p->rng);
    }
    *(Pad *)input = p->pad;
}

#endif
