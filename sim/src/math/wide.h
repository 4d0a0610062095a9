/* Unsigned 128-bit arithmetic. The portable forms serve targets without __int128, and give the same bits. */
#ifndef TR_WIDE_H
#define TR_WIDE_H

#include "sim/src/base/bits.h"

#include <treering/fixed.h>

/* Clang in its MSVC mode has the type too, but Microsoft's runtime cannot divide it. */
#if defined(__SIZEOF_INT128__) && defined(__GNUC__)
#define TR_HAVE_INT128
#endif

typedef struct tr_wide {
    uint64_t high, low;
} tr_wide;

static inline tr_wide tr_wide_mul_portable(uint64_t a, uint64_t b) {
    const uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    const uint64_t first = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    const uint64_t second = (a & UINT32_MAX) * (b >> 32) + (first & UINT32_MAX);
    return (tr_wide){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
}

/* One step of long division in digits of 32 bits (Knuth's algorithm D). Appends `digit` to the remainder, and returns
 * the quotient's next digit. The divisor's top bit must be set, which makes the first guess at most 2 too large. */
static inline uint64_t tr_next_quotient_digit(uint64_t *remainder, uint64_t digit, uint64_t divisor) {
    const uint64_t top = divisor >> 32;
    uint64_t guess = *remainder / top;
    for (uint64_t rest = *remainder % top; rest <= UINT32_MAX && guess * (divisor & UINT32_MAX) > (rest << 32 | digit);
         rest += top) {
        guess--;
    }
    *remainder = (*remainder << 32 | digit) - guess * divisor;
    return guess;
}

/* Needs n.high < divisor, so that the quotient fits. */
static inline uint64_t tr_wide_div_portable(tr_wide n, uint64_t divisor) {
    const uint32_t shift = 64 - tr_bit_length(divisor | 1);
    const uint64_t low = n.low << shift;
    uint64_t remainder = n.high << shift | n.low >> 1 >> (63 - shift);
    const uint64_t first = tr_next_quotient_digit(&remainder, low >> 32, divisor << shift);
    return first << 32 | tr_next_quotient_digit(&remainder, low & UINT32_MAX, divisor << shift);
}

#ifdef TR_HAVE_INT128
__extension__ typedef unsigned __int128 tr_native_wide;

static inline tr_wide tr_wide_mul(uint64_t a, uint64_t b) {
    const tr_native_wide product = (tr_native_wide)a * b;
    return (tr_wide){(uint64_t)(product >> 64), (uint64_t)product};
}

static inline uint64_t tr_wide_div(tr_wide n, uint64_t divisor) {
    /* The analyzer takes one shift by 64 for an overflow. The code is the same. */
    return (uint64_t)(((tr_native_wide)n.high << 32 << 32 | n.low) / divisor);
}
#else
#define tr_wide_mul tr_wide_mul_portable
#define tr_wide_div tr_wide_div_portable
#endif

static inline tr_wide tr_wide_add(tr_wide a, tr_wide b) {
    const uint64_t low = a.low + b.low;
    return (tr_wide){a.high + b.high + (low < a.low), low};
}

/* Wraps around if b > a. */
static inline tr_wide tr_wide_sub(tr_wide a, tr_wide b) {
    return (tr_wide){a.high - b.high - (a.low < b.low), a.low - b.low};
}

static inline uint64_t tr_magnitude(tr_fix value) {
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static inline tr_wide tr_wide_square(tr_fix value) {
#ifdef TR_HAVE_INT128
    const tr_native_wide square = (tr_native_wide)(__extension__(__int128) value * value);
    return (tr_wide){(uint64_t)(square >> 64), (uint64_t)square};
#else
    return tr_wide_mul(tr_magnitude(value), tr_magnitude(value));
#endif
}

/* Whether x^2 + y^2 <= radius^2. */
static inline bool tr_is_in_circle(tr_fix x, tr_fix y, tr_fix radius) {
#ifdef TR_HAVE_INT128
    __extension__ typedef __int128 product;
    return (tr_native_wide)((product)x * x) + (tr_native_wide)((product)y * y) <=
           (tr_native_wide)((product)radius * radius);
#else
    const tr_wide square = tr_wide_add(tr_wide_square(x), tr_wide_square(y));
    const tr_wide limit = tr_wide_square(radius);
    return square.high < limit.high || (square.high == limit.high && square.low <= limit.low);
#endif
}

/* Saturates. */
static inline tr_fix tr_with_sign(uint64_t magnitude, bool negative) {
    if (magnitude > INT64_MAX) {
        return negative ? TR_FIX_MIN : TR_FIX_MAX;
    }
    return negative ? -(tr_fix)magnitude : (tr_fix)magnitude;
}

#endif
