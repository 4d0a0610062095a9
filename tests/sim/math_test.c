#include "sim/src/math/root.h"
#include "support/sandbox.h"

#include <fenv.h>
#include <math.h>

typedef __int128 exact;
typedef unsigned __int128 unsigned_exact;

static const tr_fix edges[] = {0,
                               1,
                               -1,
                               2,
                               TR_FIX_ONE - 1,
                               TR_FIX_ONE,
                               -TR_FIX_ONE,
                               TR_FIX_ONE + 1,
                               TR_FIX_PI / 2,
                               TR_FIX_PI,
                               -TR_FIX_PI,
                               TR_FIX(46341),
                               TR_FIX_MAX / 2 + 1,
                               TR_FIX_MAX,
                               TR_FIX_MIN + 1,
                               TR_FIX_MIN};
enum { EDGES = COUNT_OF(edges), SAMPLES = 100000 };

/* The first samples are every triple of edge cases. The rest are random, and spread over all magnitudes. */
static tr_vec3 sample(uint32_t i) {
    if (i < EDGES * EDGES * EDGES) {
        return (tr_vec3){edges[i % EDGES], edges[i / EDGES % EDGES], edges[i / EDGES / EDGES]};
    }
    tr_rng rng = tr_rng_seed(1, i);
    tr_fix v[3];
    for (int axis = 0; axis < 3; axis++) {
        v[axis] = (tr_fix)tr_rng_next(&rng);
        v[axis] >>= tr_rng_below(&rng, 64);
    }
    return (tr_vec3){v[0], v[1], v[2]};
}

static tr_fix saturated(exact value) {
    if (value < TR_FIX_MIN) {
        return TR_FIX_MIN;
    }
    return value > TR_FIX_MAX ? TR_FIX_MAX : (tr_fix)value;
}

static exact product(tr_fix a, tr_fix b) {
    return saturated((exact)a * b / TR_FIX_ONE);
}

static unsigned_exact squared(exact value) {
    return (unsigned_exact)(value * value);
}

static bool is_root(tr_fix root, unsigned_exact of) {
    return root >= 0 && squared(root) <= of && (root == TR_FIX_MAX || of < squared((exact)root + 1));
}

static long double real(tr_fix value) {
    return (long double)value / TR_FIX_ONE;
}

/* `bound` is in units of 2^-32. */
#define require_near(actual, expected, bound)                                                  \
    do {                                                                                       \
        const long double error_ = fabsl(real(actual) - (expected)) * TR_FIX_ONE;              \
        require(error_ <= (bound), "%s is off by %Lg units in sample %u", #actual, error_, i); \
    } while (0)

Test(fixed, arithmetic_is_exact_rounds_toward_zero_and_saturates) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        require_equal(tr_fix_add(v.x, v.y), saturated((exact)v.x + v.y));
        require_equal(tr_fix_sub(v.x, v.y), saturated((exact)v.x - v.y));
        require_equal(tr_fix_mul(v.x, v.y), product(v.x, v.y));
        require_equal(tr_fix_abs(v.x), saturated(v.x < 0 ? -(exact)v.x : v.x));
        require_equal(tr_fix_floor(v.x), v.x >> 32);
        if (v.y != 0) {
            require_equal(tr_fix_div(v.x, v.y), saturated((exact)v.x * TR_FIX_ONE / v.y));
        }
    }
}

Test(fixed, division_by_zero_saturates_with_the_sign_of_the_dividend) {
    require_equal(tr_fix_div(1, 0), TR_FIX_MAX);
    require_equal(tr_fix_div(-1, 0), TR_FIX_MIN);
    require_equal(tr_fix_div(0, 0), 0);
}

Test(fixed, converts_and_clamps) {
    require_equal(tr_fix_from_int(INT32_MIN), TR_FIX_MIN);
    require_equal(tr_fix_from_int(-3), TR_FIX(-3));
    require_equal(TR_FIX(-0.1), -429496729);
    cr_assert(tr_fix_to_double(TR_FIX(-2.25)) == -2.25);
    require_equal(tr_fix_clamp(-5, -2, 3), -2);
    require_equal(tr_fix_clamp(1, -2, 3), 1);
    require_equal(tr_fix_clamp(5, -2, 3), 3);
}

Test(fixed, square_roots_and_lengths_are_exact_rounded_down) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const unsigned_exact flat = squared(v.x) + squared(v.y);
        require(is_root(tr_fix_sqrt(v.x), v.x < 0 ? 0 : (unsigned_exact)v.x << 32), "root of sample %u", i);
        require(is_root(tr_vec2_length((tr_vec2){v.x, v.y}), flat), "2D length of sample %u", i);
        require(is_root(tr_vec3_length(v), flat + squared(v.z)), "3D length of sample %u", i);
    }
}

/* Random values are almost never next to a square, which is where an estimate falls on the wrong side. */
Test(fixed, roots_next_to_squares_are_exact_whatever_the_estimate) {
    static const double errors[] = {1, 1 - 0x1p-52, 1 + 0x1p-52, 1 - 0x1p-24, 1 + 0x1p-24, 0.9, 1.1};
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_fix root = tr_fix_abs(sample(i).x);
        const unsigned_exact of = squared(root) + (root ? i % 3 - (exact)1 : 0);
        const double estimate = (double)root * errors[i % COUNT_OF(errors)];
        require(is_root((tr_fix)tr_exact_root((tr_wide){of >> 64, of}, estimate), of), "sample %u", i);
        require_equal(tr_vec2_length((tr_vec2){0, -root}), root);
        require_equal(tr_vec3_length((tr_vec3){root / 8 * 2, root / 8 * -3, root / 8 * 6}), root / 8 * 7);
    }
}

/* The definition: scale the longest coordinate to 61 bits, and divide by the length rounded down. */
static tr_vec3 unit_of(tr_vec3 v) {
    exact at[] = {v.x, v.y, v.z};
    const unsigned_exact longest = tr_magnitude(v.x) | tr_magnitude(v.y) | tr_magnitude(v.z);
    if (longest == 0) {
        return v;
    }
    exact up = 1;
    while (longest * up < UINT64_C(1) << 60) {
        up *= 2;
    }
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = longest >> 61 ? at[axis] / 8 : at[axis] * up;
    }
    exact length = 0;
    for (exact bit = (exact)1 << 62; bit; bit /= 2) {
        length += squared(length + bit) <= squared(at[0]) + squared(at[1]) + squared(at[2]) ? bit : 0;
    }
    return (tr_vec3){saturated(at[0] * TR_FIX_ONE / length), saturated(at[1] * TR_FIX_ONE / length),
                     saturated(at[2] * TR_FIX_ONE / length)};
}

Test(fixed, no_rounding_mode_reaches_a_root_or_a_unit_vector) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (uint32_t i = 0; i < SAMPLES; i++) {
        require(fesetround(modes[i % COUNT_OF(modes)]) == 0, "the rounding mode cannot be set");
        const tr_vec3 v = sample(i);
        const tr_vec3 unit = tr_vec3_normalize(v), expected = unit_of(v);
        const tr_vec2 flat = tr_vec2_normalize((tr_vec2){v.x, v.y});
        const tr_vec3 expected_flat = unit_of((tr_vec3){v.x, v.y, 0});
        require(memcmp(&unit, &expected, sizeof unit) == 0, "3D unit of sample %u", i);
        require(flat.x == expected_flat.x && flat.y == expected_flat.y, "2D unit of sample %u", i);
        require(is_root(tr_fix_sqrt(v.x), v.x < 0 ? 0 : (unsigned_exact)v.x << 32), "root of sample %u", i);
        require(is_root(tr_vec3_length(v), squared(v.x) + squared(v.y) + squared(v.z)), "length of sample %u", i);
    }
}

/* The parts of these unit vectors lie just above or below a whole number of last bits, where doubles cannot tell. */
Test(vector, a_unit_vector_is_exact_next_to_a_whole_number) {
    tr_rng rng = tr_rng_seed(1, 0);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const long double part = tr_rng_fix(&rng, 1, TR_FIX_ONE) * 0x1p-32L;
        const long double length = ldexpl(1 + tr_rng_fix(&rng, 0, TR_FIX_ONE) * 0x1p-32L, 46 + (int)(i % 16));
        const tr_vec3 v = {(tr_fix)(part * length) * (i & 16 ? 1 : -1), (tr_fix)(sqrtl(1 - part * part) * length), 0};
        const tr_vec3 expected = unit_of(v);
        const tr_vec2 unit = tr_vec2_normalize((tr_vec2){v.x, v.y}), turned = tr_vec2_normalize((tr_vec2){v.y, v.x});
        require(unit.x == expected.x && unit.y == expected.y, "sample %u", i);
        require(turned.x == expected.y && turned.y == expected.x, "turned sample %u", i);
    }
}

Test(trigonometry, sine_and_cosine_are_within_half_a_unit_at_any_angle) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_fix angle = sample(i).x;
        require_near(tr_fix_sin(angle), sinl(real(angle)), 0.5001L);
        require_near(tr_fix_cos(angle), cosl(real(angle)), 0.5001L);
    }
}

Test(trigonometry, tangent_loses_precision_only_near_its_poles) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_fix near_pole = TR_FIX_PI / 2 + sample(i).y / TR_FIX_ONE;
        const tr_fix angle = i % 2 ? sample(i).x : near_pole;
        const long double tangent = fminl(fmaxl(tanl(real(angle)), real(TR_FIX_MIN)), real(TR_FIX_MAX));
        require_near(tr_fix_tan(angle), tangent, 1.001L + tangent * tangent * 0x1p-28L);
    }
}

Test(trigonometry, inverses_are_within_half_a_unit) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const tr_fix value = i % 2 ? v.x : TR_FIX_ONE - v.x / TR_FIX_ONE;
        const long double clamped = fminl(fmaxl(real(value), -1), 1);
        require_near(tr_fix_atan2(v.y, v.x), atan2l(real(v.y), real(v.x)), 0.5001L);
        require_near(tr_fix_asin(value), asinl(clamped), 0.5001L);
        require_near(tr_fix_acos(value), acosl(clamped), 0.5001L);
    }
}

Test(vector, each_step_rounds_and_saturates_as_a_scalar_does) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 a = sample(i);
        const tr_vec3 b = sample(i * 7 % SAMPLES);
        const tr_vec2 p = {a.x, a.y};
        const tr_vec2 q = {b.x, b.y};
        const tr_fix dot = saturated(product(a.x, b.x) + product(a.y, b.y));
        const tr_vec3 cross = {saturated(product(a.y, b.z) - product(a.z, b.y)),
                               saturated(product(a.z, b.x) - product(a.x, b.z)),
                               saturated(product(a.x, b.y) - product(a.y, b.x))};
        const tr_vec3 actual[] = {tr_vec3_add(a, b), tr_vec3_sub(a, b), tr_vec3_scale(a, b.x), tr_vec3_cross(a, b)};
        const tr_vec3 expected[] = {{tr_fix_add(a.x, b.x), tr_fix_add(a.y, b.y), tr_fix_add(a.z, b.z)},
                                    {tr_fix_sub(a.x, b.x), tr_fix_sub(a.y, b.y), tr_fix_sub(a.z, b.z)},
                                    {tr_fix_mul(a.x, b.x), tr_fix_mul(a.y, b.x), tr_fix_mul(a.z, b.x)},
                                    cross};
        const tr_vec2 flat[] = {tr_vec2_add(p, q), tr_vec2_sub(p, q), tr_vec2_scale(p, b.x)};
        require(memcmp(actual, expected, sizeof actual) == 0, "sample %u", i);
        for (size_t k = 0; k < COUNT_OF(flat); k++) {
            require(flat[k].x == expected[k].x && flat[k].y == expected[k].y, "sample %u", i);
        }
        require_equal(tr_vec2_dot(p, q), dot);
        require_equal(tr_vec2_cross(p, q), cross.z);
        require_equal(tr_vec3_dot(a, b), saturated(dot + product(a.z, b.z)));
    }
}

Test(vector, normalizing_is_within_one_unit_at_any_length) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const long double flat = hypotl(real(v.x), real(v.y));
        const long double length = hypotl(flat, real(v.z));
        const tr_vec2 p = tr_vec2_normalize((tr_vec2){v.x, v.y});
        const tr_vec3 q = tr_vec3_normalize(v);
        require_near(p.x, flat > 0 ? real(v.x) / flat : 0, 1.0001L);
        require_near(p.y, flat > 0 ? real(v.y) / flat : 0, 1.0001L);
        require_near(q.x, length > 0 ? real(v.x) / length : 0, 1.0001L);
        require_near(q.y, length > 0 ? real(v.y) / length : 0, 1.0001L);
        require_near(q.z, length > 0 ? real(v.z) / length : 0, 1.0001L);
    }
}

Test(vector, rotation_is_counter_clockwise_with_an_error_in_proportion_to_the_length) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const tr_vec2 turned = tr_vec2_rotate((tr_vec2){v.x / 2, v.y / 2}, v.z);
        const long double x = real(v.x / 2);
        const long double y = real(v.y / 2);
        const long double bound = 2 + (fabsl(x) + fabsl(y)) * 0.5001L;
        require_near(turned.x, x * cosl(real(v.z)) - y * sinl(real(v.z)), bound);
        require_near(turned.y, x * sinl(real(v.z)) + y * cosl(real(v.z)), bound);
    }
}

Test(wide, portable_forms_give_the_native_bits) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const uint64_t a = v.x, b = v.y, divisor = v.z;
        const tr_wide wide = tr_wide_mul_portable(a, b);
        require(((unsigned_exact)wide.high << 64 | wide.low) == (unsigned_exact)a * b, "sample %u", i);
        if (divisor != 0) {
            const tr_wide n = {a % divisor, b};
            require_equal(tr_wide_div_portable(n, divisor), ((unsigned_exact)n.high << 64 | n.low) / divisor);
        }
    }
}

/* Digits at the ends of their range make the first guess of a quotient's digit too large. */
Test(wide, portable_division_corrects_its_guesses) {
    const uint64_t digits[] = {0, 1, 2, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFE, 0xFFFFFFFF};
    for (uint32_t i = 0; i < 1U << 18; i++) {
        uint64_t words[3];
        for (uint32_t w = 0; w < 3; w++) {
            words[w] = digits[i >> 6 * w & 7] << 32 | digits[i >> (6 * w + 3) & 7];
        }
        if (words[0] < words[2]) {
            require_equal(tr_wide_div_portable((tr_wide){words[0], words[1]}, words[2]),
                          ((unsigned_exact)words[0] << 64 | words[1]) / words[2]);
        }
    }
}

Test(bits, portable_forms_give_the_native_results) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const uint64_t word = (uint64_t)sample(i).x << i % 64;
        require_equal(tr_bit_count_portable(word), tr_bit_count(word));
        require_equal(tr_bit_length_portable(word), tr_bit_length(word));
        require(word == 0 || tr_lowest_bit_portable(word) == tr_lowest_bit(word), "sample %u", i);
    }
}

Test(random, is_splitmix64) {
    tr_rng rng = {0};
    require_equal(tr_rng_next(&rng), 0xE220A8397B1DCDAF);
    require_equal(tr_rng_next(&rng), 0x6E789E6AA1B965F4);
    require_equal(tr_rng_next(&rng), 0x06C45D188009454F);
    rng.state = 1234567;
    require_equal(tr_rng_next(&rng), 6457827717110365317U);
    require_equal(tr_rng_next(&rng), 3203168211198807973U);
}

Test(random, stays_in_its_range) {
    tr_rng rng = tr_rng_seed(2, 0);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const tr_fix value = tr_rng_fix(&rng, v.x, v.y);
        const uint32_t bound = (uint32_t)v.z;
        require(v.x < v.y ? v.x <= value && value < v.y : value == v.x, "sample %u", i);
        require(tr_rng_below(&rng, bound) < (bound ? bound : 1), "sample %u", i);
    }
}

/* Without a second draw, a range of 3 * 2^62 would give multiples of 3 half of the time. */
Test(random, has_no_bias_even_in_a_huge_range) {
    tr_rng rng = tr_rng_seed(3, 0);
    int counts[3] = {0};
    for (int i = 0; i < 30000; i++) {
        counts[((exact)tr_rng_fix(&rng, TR_FIX_MIN, INT64_C(1) << 62) - TR_FIX_MIN) % 3]++;
    }
    for (int i = 0; i < 3; i++) {
        require(abs(counts[i] - 10000) < 300, "remainder %d came %d times", i, counts[i]);
    }
}

/* Recordings replay through these functions, so one changed bit breaks them, however small the error stays. */
Test(format, pins_the_results) {
    require_equal(tr_fix_sqrt(TR_FIX(2)), 6074000999);
    require_equal(tr_fix_sin(TR_FIX(1)), 3614090360);
    require_equal(tr_fix_cos(TR_FIX(1)), 2320580734);
    require_equal(tr_fix_atan2(1, 1), 3373259426);
    require_equal(tr_fix_acos(-TR_FIX_ONE), TR_FIX_PI);
    uint64_t digest = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const tr_vec3 v = sample(i);
        const tr_fix results[] = {tr_fix_sin(v.x),
                                  tr_fix_cos(v.x),
                                  tr_fix_tan(v.x),
                                  tr_fix_asin(v.x),
                                  tr_fix_acos(v.x),
                                  tr_fix_atan2(v.y, v.x),
                                  tr_vec3_normalize(v).x,
                                  tr_vec2_rotate((tr_vec2){v.x, v.y}, v.z).x,
                                  tr_rng_fix(&(tr_rng){i}, v.x, v.y)};
        for (size_t k = 0; k < COUNT_OF(results); k++) {
            digest = tr_mix(digest + (uint64_t)results[k]);
        }
    }
    require_equal(digest, 1652635600461375796);
}
