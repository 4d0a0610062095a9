/* A seedable random number generator (SplitMix64). Keep it in a field of a node, so that it is rewound and hashed with
 * the rest of the state. Give each concern its own generator: if two systems share one, a rollback that re-runs either
 * must re-run both. */
#ifndef TREERING_RANDOM_H
#define TREERING_RANDOM_H

#include <treering/fixed.h>

TR_BEGIN_C

/* A generator's state. Every value is valid, including zero. */
typedef struct tr_rng {
    uint64_t state;
} tr_rng;

/* Returns a new generator. Different `stream` numbers give unrelated sequences from one seed. */
TR_API tr_rng tr_rng_seed(uint64_t seed, uint64_t stream);

/* Advances the generator, and returns 64 random bits. */
TR_API inline uint64_t tr_rng_next(tr_rng *rng) {
    rng->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = rng->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

/* Returns a uniform integer in [0, bound), without bias. A bound of 0 gives 0. */
TR_API uint32_t tr_rng_below(tr_rng *rng, uint32_t bound);

/* Returns a uniform fixed-point number in [low, high). An empty range gives `low`. */
TR_API tr_fix tr_rng_fix(tr_rng *rng, tr_fix low, tr_fix high);

TR_END_C
#endif
