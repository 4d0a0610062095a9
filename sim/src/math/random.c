#include "wide.h"

#include <treering/random.h>

extern inline uint64_t tr_rng_next(tr_rng *rng);

tr_rng tr_rng_seed(uint64_t seed, uint64_t stream) {
    return (tr_rng){tr_mix(tr_mix(seed + TR_GOLDEN) + stream)};
}

/* Scales a draw to the bound, and draws again for the few values that would make some results likelier. */
static inline uint64_t below(tr_rng *rng, uint64_t bound) {
    tr_wide scaled = tr_wide_mul(tr_rng_next(rng), bound);
    while (scaled.low < bound && scaled.low < (0 - bound) % bound) {
        scaled = tr_wide_mul(tr_rng_next(rng), bound);
    }
    return scaled.high;
}

uint32_t tr_rng_below(tr_rng *rng, uint32_t bound) {
    return (uint32_t)below(rng, bound);
}

tr_fix tr_rng_fix(tr_rng *rng, tr_fix low, tr_fix high) {
    const uint64_t bits = (uint64_t)low + below(rng, high > low ? (uint64_t)high - (uint64_t)low : 0);
    tr_fix value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
