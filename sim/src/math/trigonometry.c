/* Series in Q2.62, rounded once to Q32.32 at the end. */
#include "root.h"

#define ONE (UINT64_C(1) << 62)
#define PI UINT64_C(0xC90FDAA22168C235)
#define TAN_EIGHTH_PI UINT64_C(0x1A827999FCEF3242)
/* 1 / (2 pi) to 128 bits, so that even the largest angle keeps its precision. */
#define TURNS_HIGH UINT64_C(0x28BE60DB9391054A)
#define TURNS_LOW UINT64_C(0x7F09D5F47D4D3770)
#define QUARTER_TURN (UINT64_C(1) << 62)

static uint64_t multiply(uint64_t a, uint64_t b) {
    const tr_wide product = tr_wide_mul(a, b);
    return product.high << 2 | product.low >> 62;
}

/* Needs a <= b, and b > 0. */
static uint64_t ratio(uint64_t a, uint64_t b) {
    return tr_wide_div((tr_wide){a >> 2, a << 62}, b);
}

static tr_fix to_fix(uint64_t magnitude, bool negative) {
    return tr_with_sign((magnitude + (UINT64_C(1) << 29)) >> 30, negative);
}

/* The angle as a fraction of a turn, in units of 2^-64. */
static uint64_t phase_of(tr_fix angle) {
    const uint64_t magnitude = tr_magnitude(angle);
    const tr_wide turns =
        tr_wide_add(tr_wide_mul(magnitude, TURNS_HIGH), (tr_wide){0, tr_wide_mul(magnitude, TURNS_LOW).high});
    const uint64_t phase = turns.high << 32 | turns.low >> 32;
    return angle < 0 ? 0 - phase : phase;
}

/* The magnitude of the sine. Its sign is the top bit of the phase. */
static uint64_t sine(uint64_t phase) {
    /* 1 / (n (n + 1)) for even n, the ratios between the terms of Taylor's series. */
    static const uint64_t steps[] = {ONE / 342, ONE / 272, ONE / 210, ONE / 156, ONE / 110,
                                     ONE / 72,  ONE / 42,  ONE / 20,  ONE / 6};
    const uint64_t within = phase % QUARTER_TURN;
    const uint64_t x = multiply(phase & QUARTER_TURN ? QUARTER_TURN - within : within, PI / 2);
    const uint64_t square = multiply(x, x);
    uint64_t sum = ONE;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        sum = ONE - multiply(multiply(square, steps[i]), sum);
    }
    return multiply(x, sum);
}

static tr_fix sine_fix(uint64_t phase) {
    return to_fix(sine(phase), phase >> 63);
}

tr_fix tr_fix_sin(tr_fix angle) {
    return sine_fix(phase_of(angle));
}

tr_fix tr_fix_cos(tr_fix angle) {
    return sine_fix(phase_of(angle) + QUARTER_TURN);
}

tr_fix tr_fix_tan(tr_fix angle) {
    const uint64_t phase = phase_of(angle);
    return tr_fix_div((tr_fix)sine(phase) * (phase & QUARTER_TURN ? -1 : 1), (tr_fix)sine(phase + QUARTER_TURN));
}

/* For t up to tan(pi / 8). */
static uint64_t small_arctangent(uint64_t t) {
    static const uint64_t terms[] = {ONE / 29, ONE / 27, ONE / 25, ONE / 23, ONE / 21, ONE / 19, ONE / 17, ONE / 15,
                                     ONE / 13, ONE / 11, ONE / 9,  ONE / 7,  ONE / 5,  ONE / 3,  ONE};
    const uint64_t square = multiply(t, t);
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        sum = terms[i] - multiply(square, sum);
    }
    return multiply(t, sum);
}

tr_fix tr_fix_atan2(tr_fix y, tr_fix x) {
    const uint64_t rise = tr_magnitude(y);
    const uint64_t run = tr_magnitude(x);
    if (rise == 0 && run == 0) {
        return 0;
    }
    const uint64_t t = rise > run ? ratio(run, rise) : ratio(rise, run);
    uint64_t angle = t > TAN_EIGHTH_PI ? PI / 4 - small_arctangent(ratio(ONE - t, ONE + t)) : small_arctangent(t);
    if (rise > run) {
        angle = PI / 2 - angle;
    }
    return to_fix(x < 0 ? PI - angle : angle, y < 0);
}

/* The legs of a right triangle whose hypotenuse is 1, in Q2.62. */
typedef struct legs {
    int64_t given, other;
} legs;

static legs legs_of(tr_fix value) {
    const int64_t given = tr_fix_clamp(value, -TR_FIX_ONE, TR_FIX_ONE) * (INT64_C(1) << 30);
    const uint64_t magnitude = tr_magnitude(given);
    const double estimate = tr_estimate_root((double)(ONE - magnitude) * (double)(ONE + magnitude));
    return (legs){given, (int64_t)tr_exact_root(tr_wide_mul(ONE - magnitude, ONE + magnitude), estimate)};
}

tr_fix tr_fix_asin(tr_fix value) {
    const legs triangle = legs_of(value);
    return tr_fix_atan2(triangle.given, triangle.other);
}

tr_fix tr_fix_acos(tr_fix value) {
    const legs triangle = legs_of(value);
    return tr_fix_atan2(triangle.other, triangle.given);
}
