/* Fixed-point vectors. Each sum and product inside these calls saturates and rounds as in fixed.h. */
#ifndef TREERING_VECTOR_H
#define TREERING_VECTOR_H

#include <treering/fixed.h>

TR_BEGIN_C

/* A vector in two dimensions. */
typedef struct tr_vec2 {
    tr_fix x, y;
} tr_vec2;

/* A vector in three dimensions. */
typedef struct tr_vec3 {
    tr_fix x, y, z;
} tr_vec3;

/* Returns a + b. */
TR_API inline tr_vec2 tr_vec2_add(tr_vec2 a, tr_vec2 b) {
    const tr_vec2 sum = {tr_fix_add(a.x, b.x), tr_fix_add(a.y, b.y)};
    return sum;
}

/* Returns a - b. */
TR_API inline tr_vec2 tr_vec2_sub(tr_vec2 a, tr_vec2 b) {
    const tr_vec2 difference = {tr_fix_sub(a.x, b.x), tr_fix_sub(a.y, b.y)};
    return difference;
}

/* Returns the vector multiplied by `factor`. */
TR_API inline tr_vec2 tr_vec2_scale(tr_vec2 v, tr_fix factor) {
    const tr_vec2 scaled = {tr_fix_mul(v.x, factor), tr_fix_mul(v.y, factor)};
    return scaled;
}

/* Returns the dot product. */
TR_API inline tr_fix tr_vec2_dot(tr_vec2 a, tr_vec2 b) {
    return tr_fix_add(tr_fix_mul(a.x, b.x), tr_fix_mul(a.y, b.y));
}

/* Returns a.x * b.y - a.y * b.x, which is positive if `b` lies counter-clockwise from `a`. */
TR_API inline tr_fix tr_vec2_cross(tr_vec2 a, tr_vec2 b) {
    return tr_fix_sub(tr_fix_mul(a.x, b.y), tr_fix_mul(a.y, b.x));
}

/* Returns the length, rounded down. The result is exact even where the squared length would overflow. */
TR_API tr_fix tr_vec2_length(tr_vec2 v);

/* Returns the vector rotated counter-clockwise by `angle` radians. */
TR_API tr_vec2 tr_vec2_rotate(tr_vec2 v, tr_fix angle);

/* Returns a + b. */
TR_API inline tr_vec3 tr_vec3_add(tr_vec3 a, tr_vec3 b) {
    const tr_vec3 sum = {tr_fix_add(a.x, b.x), tr_fix_add(a.y, b.y), tr_fix_add(a.z, b.z)};
    return sum;
}

/* Returns a - b. */
TR_API inline tr_vec3 tr_vec3_sub(tr_vec3 a, tr_vec3 b) {
    const tr_vec3 difference = {tr_fix_sub(a.x, b.x), tr_fix_sub(a.y, b.y), tr_fix_sub(a.z, b.z)};
    return difference;
}

/* Returns the vector multiplied by `factor`. */
TR_API inline tr_vec3 tr_vec3_scale(tr_vec3 v, tr_fix factor) {
    const tr_vec3 scaled = {tr_fix_mul(v.x, factor), tr_fix_mul(v.y, factor), tr_fix_mul(v.z, factor)};
    return scaled;
}

/* Returns the dot product. */
TR_API inline tr_fix tr_vec3_dot(tr_vec3 a, tr_vec3 b) {
    return tr_fix_add(tr_fix_add(tr_fix_mul(a.x, b.x), tr_fix_mul(a.y, b.y)), tr_fix_mul(a.z, b.z));
}

/* Returns the cross product. */
TR_API inline tr_vec3 tr_vec3_cross(tr_vec3 a, tr_vec3 b) {
    const tr_vec3 product = {tr_fix_sub(tr_fix_mul(a.y, b.z), tr_fix_mul(a.z, b.y)),
                             tr_fix_sub(tr_fix_mul(a.z, b.x), tr_fix_mul(a.x, b.z)),
                             tr_fix_sub(tr_fix_mul(a.x, b.y), tr_fix_mul(a.y, b.x))};
    return product;
}

/* Returns the length, rounded down. The result is exact even where the squared length would overflow. */
TR_API tr_fix tr_vec3_length(tr_vec3 v);

/* Returns the vector of length 1 in the same direction. The zero vector gives the zero vector. */
TR_API tr_vec3 tr_vec3_normalize(tr_vec3 v);

/* Returns what tr_vec3_normalize does for a z of 0. */
TR_API inline tr_vec2 tr_vec2_normalize(tr_vec2 v) {
#if defined(__GNUC__) && defined(__x86_64__) && defined(__SSE2_MATH__) && !defined(__FAST_MATH__)
    /* In any rounding mode, these doubles are within 2^-17 of a tr_fix's last bit of the exact result. So they round to
     * the same, unless the 16 spare bits show that a part is next to a whole number. */
    if ((v.x | v.y) != 0) {
        typedef double pair __attribute__((vector_size(16)));
        const double x_part = TR_CAST(double, v.x);
        const double y_part = TR_CAST(double, v.y);
        const pair square = {x_part * x_part + y_part * y_part};
        const double factor = __builtin_ia32_sqrtsd(square)[0] * (65536.0 * TR_FIX_ONE / square[0]);
        const int64_t x = TR_CAST(int64_t, x_part * factor);
        const int64_t y = TR_CAST(int64_t, y_part * factor);
        if (__builtin_expect(TR_CAST(long, ((x + 1) & 0xFFFF) > 2 && ((y + 1) & 0xFFFF) > 2), 1) != 0) {
            const tr_vec2 unit = {(x >> 16) - (x >> 63), (y >> 16) - (y >> 63)};
            return unit;
        }
    }
#endif
    const tr_vec3 flat = {v.x, v.y, 0};
    const tr_vec3 exact = tr_vec3_normalize(flat);
    const tr_vec2 unit = {exact.x, exact.y};
    return unit;
}

TR_END_C
#endif
