#include "root.h"

#include <treering/vector.h>

extern inline tr_vec2 tr_vec2_add(tr_vec2 a, tr_vec2 b);
extern inline tr_vec2 tr_vec2_sub(tr_vec2 a, tr_vec2 b);
extern inline tr_vec2 tr_vec2_scale(tr_vec2 v, tr_fix factor);
extern inline tr_fix tr_vec2_dot(tr_vec2 a, tr_vec2 b);
extern inline tr_fix tr_vec2_cross(tr_vec2 a, tr_vec2 b);
extern inline tr_vec2 tr_vec2_normalize(tr_vec2 v);
extern inline tr_vec3 tr_vec3_add(tr_vec3 a, tr_vec3 b);
extern inline tr_vec3 tr_vec3_sub(tr_vec3 a, tr_vec3 b);
extern inline tr_vec3 tr_vec3_scale(tr_vec3 v, tr_fix factor);
extern inline tr_fix tr_vec3_dot(tr_vec3 a, tr_vec3 b);
extern inline tr_vec3 tr_vec3_cross(tr_vec3 a, tr_vec3 b);

/* The 2D calls pass a zero for z. The helpers are always inlined, so that the work on it is left out. */

static TR_INLINE tr_wide squared_length(tr_vec3 v) {
    return tr_wide_add(tr_wide_add(tr_wide_square(v.x), tr_wide_square(v.y)), tr_wide_square(v.z));
}

static TR_INLINE double estimate_length(tr_vec3 v) {
    const double flat = (double)v.x * (double)v.x + (double)v.y * (double)v.y;
    return tr_estimate_root(v.z ? flat + (double)v.z * (double)v.z : flat);
}

static TR_INLINE tr_fix length_of(tr_vec3 v) {
    return (tr_fix)tr_exact_root(squared_length(v), estimate_length(v));
}

/* Returns tr_fix_div(part, length), for a part that is no longer than `length`. `inverse` is about 2^32 / length. */
static TR_INLINE tr_fix fraction_of(tr_fix part, uint64_t length, double inverse) {
    const uint64_t magnitude = tr_magnitude(part);
    const tr_wide scaled = {magnitude >> 32, magnitude << 32};
    /* The small addend keeps a whole quotient, as along an axis, from being estimated one too low. */
    uint64_t quotient = (uint64_t)(int64_t)((double)(int64_t)magnitude * inverse + 0x1p-18);
    const tr_wide rest = tr_wide_sub(scaled, tr_wide_mul(quotient, length));
    if (rest.high != 0 || rest.low >= length) {
        quotient = tr_wide_div(scaled, length);
    }
    const tr_fix sign = part >> 63;
    return ((tr_fix)quotient ^ sign) - sign;
}

static TR_INLINE tr_vec3 normalized(tr_vec3 v) {
    const uint32_t bits = tr_bit_length(tr_magnitude(v.x) | tr_magnitude(v.y) | tr_magnitude(v.z));
    if (bits == 0) {
        return v;
    }
    /* Scaled to 61 bits first, a tiny vector keeps its precision and a huge one does not saturate. */
    double estimate = estimate_length(v);
    if (bits > 61) {
        v = (tr_vec3){v.x / 8, v.y / 8, v.z / 8};
        estimate /= 8;
    } else {
        const int64_t up = INT64_C(1) << (61 - bits);
        v = (tr_vec3){v.x * up, v.y * up, v.z * up};
        estimate *= (double)up;
    }
    const uint64_t length = tr_exact_root(squared_length(v), estimate);
    const double inverse = 2 * (0x1p31 / estimate);
    return (tr_vec3){fraction_of(v.x, length, inverse), fraction_of(v.y, length, inverse),
                     v.z ? fraction_of(v.z, length, inverse) : 0};
}

tr_fix tr_vec2_length(tr_vec2 v) {
    return length_of((tr_vec3){v.x, v.y, 0});
}

tr_fix tr_vec3_length(tr_vec3 v) {
    return length_of(v);
}

tr_vec3 tr_vec3_normalize(tr_vec3 v) {
    if (v.z == 0 && (v.x == 0 || v.y == 0)) {
        return (tr_vec3){((v.x > 0) - (v.x < 0)) * TR_FIX_ONE, ((v.y > 0) - (v.y < 0)) * TR_FIX_ONE, 0};
    }
    return v.z == 0 ? normalized((tr_vec3){v.x, v.y, 0}) : normalized(v);
}

tr_vec2 tr_vec2_rotate(tr_vec2 v, tr_fix angle) {
    const tr_vec2 turn = {tr_fix_sin(angle), tr_fix_cos(angle)};
    return (tr_vec2){tr_vec2_cross(v, turn), tr_vec2_dot(v, turn)};
}
