/* Fixed-point numbers, whose results have the same bits on every target.
 *
 * A result that is too large for the format saturates at TR_FIX_MIN or TR_FIX_MAX. Products and quotients round toward
 * zero. C's own `+`, `-` and comparisons also work on a tr_fix, but overflow in those is undefined. */
#ifndef TREERING_FIXED_H
#define TREERING_FIXED_H

#include <treering/core.h>

TR_BEGIN_C

/* A signed Q32.32 number: 32 integer bits and 32 fraction bits. */
typedef int64_t tr_fix;

#define TR_FIX_ONE INT64_C(0x100000000)
#define TR_FIX_MAX INT64_MAX
#define TR_FIX_MIN INT64_MIN
#define TR_FIX_PI INT64_C(0x3243F6A89)

/* Converts a constant, as in TR_FIX(12) or TR_FIX(-0.25). Rounds toward zero. */
#define TR_FIX(constant) ((tr_fix)((constant)*TR_FIX_ONE))

/* Converts an integer to fixed point, exactly. */
TR_API inline tr_fix tr_fix_from_int(int32_t value) {
    return value * TR_FIX_ONE;
}

/* Returns the largest integer that is not above `value`. */
TR_API inline int32_t tr_fix_floor(tr_fix value) {
    return TR_CAST(int32_t, value >> 32);
}

/* Converts to a double, for drawing and printing. Keep the result out of simulated state. */
TR_API double tr_fix_to_double(tr_fix value);

/* Returns a + b, saturated. */
TR_API inline tr_fix tr_fix_add(tr_fix a, tr_fix b) {
#ifdef __GNUC__
    tr_fix sum;
    const bool overflows = __builtin_expect(TR_CAST(long, __builtin_add_overflow(a, b, &sum)), 0) != 0;
#else
    const bool overflows = b > 0 ? a > TR_FIX_MAX - b : a < TR_FIX_MIN - b;
#endif
    if (overflows) {
        return b > 0 ? TR_FIX_MAX : TR_FIX_MIN;
    }
    return a + b;
}

/* Returns a - b, saturated. */
TR_API inline tr_fix tr_fix_sub(tr_fix a, tr_fix b) {
#ifdef __GNUC__
    tr_fix difference;
    const bool overflows = __builtin_expect(TR_CAST(long, __builtin_sub_overflow(a, b, &difference)), 0) != 0;
#else
    const bool overflows = b < 0 ? a > TR_FIX_MAX + b : a < TR_FIX_MIN + b;
#endif
    if (overflows) {
        return b < 0 ? TR_FIX_MAX : TR_FIX_MIN;
    }
    return a - b;
}

/* Returns a * b, rounded toward zero and saturated. */
TR_API inline tr_fix tr_fix_mul(tr_fix a, tr_fix b) {
#if defined(__SIZEOF_INT128__) && defined(__GNUC__)
    __extension__ typedef __int128 tr_product;
    const tr_product product = TR_CAST(tr_product, a) * b;
    /* A shift rounds down, so a negative product is first raised by just under one unit. */
    const tr_product raised = product + TR_CAST(uint32_t, product >> 127);
    const tr_fix high = TR_CAST(tr_fix, raised >> 64);
    if (__builtin_expect(TR_CAST(long, high != TR_CAST(int32_t, high)), 0) != 0) {
        return high < 0 ? TR_FIX_MIN : TR_FIX_MAX;
    }
    return TR_CAST(tr_fix, raised >> 32);
#else
    /* Long multiplication of the magnitudes, in digits of 32 bits. */
    const uint64_t x = a < 0 ? 0 - TR_CAST(uint64_t, a) : TR_CAST(uint64_t, a);
    const uint64_t y = b < 0 ? 0 - TR_CAST(uint64_t, b) : TR_CAST(uint64_t, b);
    const uint64_t whole = (x >> 32) * (y >> 32);
    const uint64_t rest =
        (x >> 32) * (y & UINT32_MAX) + (x & UINT32_MAX) * (y >> 32) + ((x & UINT32_MAX) * (y & UINT32_MAX) >> 32);
    const bool negative = (a < 0) != (b < 0);
    if (whole + (rest >> 32) > INT32_MAX) {
        return negative ? TR_FIX_MIN : TR_FIX_MAX;
    }
    const tr_fix magnitude = TR_CAST(tr_fix, (whole << 32) + rest);
    return negative ? -magnitude : magnitude;
#endif
}

/* Returns a / b, rounded toward zero and saturated. Division by zero saturates with the sign of `a`, and 0 / 0 is 0. */
TR_API tr_fix tr_fix_div(tr_fix a, tr_fix b);

/* Returns the absolute value. TR_FIX_MIN gives TR_FIX_MAX. */
TR_API inline tr_fix tr_fix_abs(tr_fix value) {
    if (value == TR_FIX_MIN) {
        return TR_FIX_MAX;
    }
    return value < 0 ? -value : value;
}

/* Returns `low` if `value` is below it, `high` if `value` is above that, and otherwise `value`. */
TR_API inline tr_fix tr_fix_clamp(tr_fix value, tr_fix low, tr_fix high) {
    if (value < low) {
        return low;
    }
    return value > high ? high : value;
}

/* Returns the square root, rounded down. A negative value gives 0. */
TR_API tr_fix tr_fix_sqrt(tr_fix value);

/* Returns the sine of an angle in radians. The angle may be of any size. */
TR_API tr_fix tr_fix_sin(tr_fix angle);

/* Returns the cosine of an angle in radians. The angle may be of any size. */
TR_API tr_fix tr_fix_cos(tr_fix angle);

/* Returns the tangent of an angle in radians. The angle may be of any size. */
TR_API tr_fix tr_fix_tan(tr_fix angle);

/* Returns the angle of the point (x, y) in radians, from -pi to pi. The origin gives 0. */
TR_API tr_fix tr_fix_atan2(tr_fix y, tr_fix x);

/* Returns the arc sine in radians. `value` is first clamped to [-1, 1]. */
TR_API tr_fix tr_fix_asin(tr_fix value);

/* Returns the arc cosine in radians. `value` is first clamped to [-1, 1]. */
TR_API tr_fix tr_fix_acos(tr_fix value);

TR_END_C
#endif
