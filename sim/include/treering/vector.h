/* Fixed-point vectors. Each step saturates and rounds as in fixed.h. Lengths are exact, rounded down, even
 * where the squared length would overflow. Normalizing the zero vector gives the zero vector. */
#ifndef TREERING_VECTOR_H
#define TREERING_VECTOR_H

#include <treering/fixed.h>

TR_BEGIN_C

typedef struct tr_vec2 {
    tr_fix x, y;
} tr_vec2;

typedef struct tr_vec3 {
    tr_fix x, y, z;
} tr_vec3;

TR_API inline tr_vec2 tr_vec2_add(tr_vec2 a, tr_vec2 b) {
    const tr_vec2 sum = {tr_fix_add(a.x, b.x), tr_fix_add(a.y, b.y)};
    return sum;
}

TR_API inline tr_vec2 tr_vec2_sub(tr_vec2 a, tr_vec2 b) {
    const tr_vec2 difference = {tr_fix_sub(a.x, b.x), tr_fix_sub(a.y, b.y)};
    return difference;
}

TR_API tr_vec2 tr_vec2_scale(tr_vec2 v, tr_fix factor);
TR_API tr_fix tr_vec2_dot(tr_vec2 a, tr_vec2 b);
TR_API tr_fix tr_vec2_cross(tr_vec2 a, tr_vec2 b);
TR_API tr_fix tr_vec2_length(tr_vec2 v);
TR_API tr_vec2 tr_vec2_normalize(tr_vec2 v);
/* Counter-clockwise, in radians. */
TR_API tr_vec2 tr_vec2_rotate(tr_vec2 v, tr_fix angle);

TR_API inline tr_vec3 tr_vec3_add(tr_vec3 a, tr_vec3 b) {
    const tr_vec3 sum = {tr_fix_add(a.x, b.x), tr_fix_add(a.y, b.y), tr_fix_add(a.z, b.z)};
    return sum;
}

TR_API inline tr_vec3 tr_vec3_sub(tr_vec3 a, tr_vec3 b) {
    const tr_vec3 difference = {tr_fix_sub(a.x, b.x), tr_fix_sub(a.y, b.y), tr_fix_sub(a.z, b.z)};
    return difference;
}

TR_API tr_vec3 tr_vec3_scale(tr_vec3 v, tr_fix factor);
TR_API tr_fix tr_vec3_dot(tr_vec3 a, tr_vec3 b);
TR_API tr_vec3 tr_vec3_cross(tr_vec3 a, tr_vec3 b);
TR_API tr_fix tr_vec3_length(tr_vec3 v);
TR_API tr_vec3 tr_vec3_normalize(tr_vec3 v);

TR_END_C
#endif
