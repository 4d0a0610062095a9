/* A seedable generator (SplitMix64). Keep it in a field of a node, and it is rewound and hashed with the rest.
 * Give each concern its own: a generator that two systems share ties them together in every rollback. */
#ifndef TREERING_RANDOM_H
#define TREERING_RANDOM_H

#include <treering/fixed.h>

TR_BEGIN_C

/* Every state is valid, zero too. */
typedef struct tr_rng {
    uint64_t state;
} tr_rng;

/* One seed gives any number of unrelated streams. */
TR_API tr_rng tr_rng_seed(uint64_t seed, uint64_t stream);
TR_API uint64_t tr_rng_next(tr_rng *rng);
/* Uniform in [0, bound), without bias. A bound of 0 gives 0. */
TR_API uint32_t tr_rng_below(tr_rng *rng, uint32_t bound);
/* Uniform in [low, high). An empty range gives `low`. */
TR_API tr_fix tr_rng_fix(tr_rng *rng, tr_fix low, tr_fix high);

TR_END_C
#endif
