/* Exact integer square roots. A double gives the first estimate, but a root is returned only once integers have proved
 * it. So the precision and rounding of doubles affect the time taken, and never the result. */
#ifndef TR_ROOT_H
#define TR_ROOT_H

#include "sim/src/base/memory.h"
#include "wide.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#endif

/* Returns about the root of `square`, which is not negative. Calling `sqrt` would make every program link libm. */
static inline double tr_estimate_root(double square) {
#if defined(__SSE2__)
    const __m128d lanes = _mm_set_sd(square);
    return _mm_cvtsd_f64(_mm_sqrt_sd(lanes, lanes));
#elif defined(__aarch64__) && defined(__ARM_NEON)
    return vget_lane_f64(vsqrt_f64(vdup_n_f64(square)), 0);
#else
    /* Halving the exponent is within 7%, and each step of Newton's method doubles the correct digits. */
    uint64_t bits;
    memcpy(&bits, &square, sizeof bits);
    bits = ((bits & INT64_MAX) >> 1) + (UINT64_C(1023) << 51);
    double root;
    memcpy(&root, &bits, sizeof root);
    for (int step = 0; step < 4; step++) {
        root = (root + square / root) / 2;
    }
    return root;
#endif
}

/* Returns whether `root` is that of `square`, rounded down. Needs root < 2^63. */
static inline bool tr_is_root(tr_wide square, uint64_t root) {
    const tr_wide rest = tr_wide_sub(square, tr_wide_mul(root, root));
    return rest.high == 0 && rest.low <= 2 * root;
}

/* Returns the root of `square`, rounded down and saturated at TR_FIX_MAX. It is quick if `guess` is off by one. */
uint64_t tr_correct_root(tr_wide square, uint64_t guess);

/* Returns what tr_correct_root does, quickly if `estimate` is as near to the root as a double can be. */
static TR_INLINE uint64_t tr_exact_root(tr_wide square, double estimate) {
    uint64_t root = INT64_MAX;
    if (TR_LIKELY(estimate < 0x1p46)) {
        root = (uint64_t)(int64_t)estimate;
    } else if (estimate < 0x1.8p62) {
        /* A double has too few digits for such a root, so take a step of Newton's method. The bias makes the
         * conversion round a negative step down. */
        root = (uint64_t)(int64_t)estimate;
        const tr_wide rest = tr_wide_sub(square, tr_wide_mul(root, root));
        const double step = (double)(int64_t)(rest.high << 32 | rest.low >> 32) * (0x1p31 / estimate);
        root = (root + (uint64_t)(int64_t)(step + 0x1p16) - 0x10000) & INT64_MAX;
    }
    return TR_LIKELY(tr_is_root(square, root)) ? root : tr_correct_root(square, root);
}

#endif
