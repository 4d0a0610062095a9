/* Q32.32 fixed point: the same bits on every target.
 *
 * A result too large for the format saturates at TR_FIX_MIN or TR_FIX_MAX. Products and quotients round toward
 * zero. C's own `+`, `-` and comparisons also work on a tr_fix, but overflow there is undefined. */
#ifndef TREERING_FIXED_H
#define TREERING_FIXED_H

#include <treering/core.h>

TR_BEGIN_C

typedef int64_t tr_fix;

#define TR_FIX_ONE INT64_C(0x100000000)
#define TR_FIX_MAX INT64_MAX
#define TR_FIX_MIN INT64_MIN
#define TR_FIX_PI INT64_C(0x3243F6A89)

/* For constants: TR_FIX(12), TR_FIX(-0.25). Rounds toward zero. */
#define TR_FIX(constant) ((tr_fix)((constant)*TR_FIX_ONE))

TR_API tr_fix tr_fix_from_int(int32_t value);
TR_API int32_t tr_fix_floor(tr_fix value);
/* For drawing and printing. Keep the result out of simulated state. */
TR_API double tr_fix_to_double(tr_fix value);

TR_API inline tr_fix tr_fix_add(tr_fix a, tr_fix b) {
    if (b > 0 ? a > TR_FIX_MAX - b : a < TR_FIX_MIN - b) {
        return b > 0 ? TR_FIX_MAX : TR_FIX_MIN;
    }
    return a + b;
}

TR_API inline tr_fix tr_fix_sub(tr_fix a, tr_fix b) {
    if (b < 0 ? a > TR_FIX_MAX + b : a < TR_FIX_MIN + b) {
        return b < 0 ? TR_FIX_MAX : TR_FIX_MIN;
    }
    return a - b;
}

TR_API tr_fix tr_fix_mul(tr_fix a, tr_fix b);
/* Division by zero saturates with the sign of `a`, and 0 / 0 is 0. */
TR_API tr_fix tr_fix_div(tr_fix a, tr_fix b);
TR_API tr_fix tr_fix_abs(tr_fix value);
TR_API tr_fix tr_fix_clamp(tr_fix value, tr_fix low, tr_fix high);
/* Rounds down. A negative value gives 0. */
TR_API tr_fix tr_fix_sqrt(tr_fix value);

/* Angles are in radians, of any size. */
TR_API tr_fix tr_fix_sin(tr_fix angle);
TR_API tr_fix tr_fix_cos(tr_fix angle);
TR_API tr_fix tr_fix_tan(tr_fix angle);
/* From -pi to pi. The origin gives 0. */
TR_API tr_fix tr_fix_atan2(tr_fix y, tr_fix x);
/* The value is first clamped to [-1, 1]. */
TR_API tr_fix tr_fix_asin(tr_fix value);
TR_API tr_fix tr_fix_acos(tr_fix value);

TR_END_C
#endif
