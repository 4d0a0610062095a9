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

/* Returns the vector of length 1 in the same direction. The zero vector gives the zero vector. */
TR_API tr_vec2 tr_vec2_normalize(tr_vec2 v);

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

TR_END_C
#endif
