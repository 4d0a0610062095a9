#include "wide.h"

#include <treering/vector.h>

extern inline tr_vec2 tr_vec2_add(tr_vec2 a, tr_vec2 b);
extern inline tr_vec2 tr_vec2_sub(tr_vec2 a, tr_vec2 b);
extern inline tr_vec3 tr_vec3_add(tr_vec3 a, tr_vec3 b);
extern inline tr_vec3 tr_vec3_sub(tr_vec3 a, tr_vec3 b);

static tr_wide square(tr_fix value) {
    return tr_wide_mul(tr_magnitude(value), tr_magnitude(value));
}

tr_vec3 tr_vec3_scale(tr_vec3 v, tr_fix factor) {
    return (tr_vec3){tr_fix_mul(v.x, factor), tr_fix_mul(v.y, factor), tr_fix_mul(v.z, factor)};
}

tr_fix tr_vec3_dot(tr_vec3 a, tr_vec3 b) {
    return tr_fix_add(tr_fix_add(tr_fix_mul(a.x, b.x), tr_fix_mul(a.y, b.y)), tr_fix_mul(a.z, b.z));
}

tr_vec3 tr_vec3_cross(tr_vec3 a, tr_vec3 b) {
    return (tr_vec3){tr_fix_sub(tr_fix_mul(a.y, b.z), tr_fix_mul(a.z, b.y)),
                     tr_fix_sub(tr_fix_mul(a.z, b.x), tr_fix_mul(a.x, b.z)),
                     tr_fix_sub(tr_fix_mul(a.x, b.y), tr_fix_mul(a.y, b.x))};
}

tr_fix tr_vec3_length(tr_vec3 v) {
    return tr_with_sign(tr_wide_sqrt(tr_wide_add(tr_wide_add(square(v.x), square(v.y)), square(v.z))), false);
}

tr_vec3 tr_vec3_normalize(tr_vec3 v) {
    /* Scaled to 61 bits first, a tiny vector keeps its precision and a huge one does not saturate. */
    const uint32_t bits = tr_bit_length(tr_magnitude(v.x) | tr_magnitude(v.y) | tr_magnitude(v.z));
    const int64_t up = bits < 61 ? INT64_C(1) << (61 - bits) : 1;
    const int64_t down = bits > 61 ? 8 : 1;
    const tr_vec3 scaled = {v.x * up / down, v.y * up / down, v.z * up / down};
    const tr_fix length = tr_vec3_length(scaled);
    return (tr_vec3){tr_fix_div(scaled.x, length), tr_fix_div(scaled.y, length), tr_fix_div(scaled.z, length)};
}

tr_vec2 tr_vec2_scale(tr_vec2 v, tr_fix factor) {
    return (tr_vec2){tr_fix_mul(v.x, factor), tr_fix_mul(v.y, factor)};
}

tr_fix tr_vec2_dot(tr_vec2 a, tr_vec2 b) {
    return tr_fix_add(tr_fix_mul(a.x, b.x), tr_fix_mul(a.y, b.y));
}

tr_fix tr_vec2_cross(tr_vec2 a, tr_vec2 b) {
    return tr_fix_sub(tr_fix_mul(a.x, b.y), tr_fix_mul(a.y, b.x));
}

tr_fix tr_vec2_length(tr_vec2 v) {
    return tr_vec3_length((tr_vec3){v.x, v.y, 0});
}

tr_vec2 tr_vec2_normalize(tr_vec2 v) {
    const tr_vec3 unit = tr_vec3_normalize((tr_vec3){v.x, v.y, 0});
    return (tr_vec2){unit.x, unit.y};
}

tr_vec2 tr_vec2_rotate(tr_vec2 v, tr_fix angle) {
    const tr_vec2 turn = {tr_fix_sin(angle), tr_fix_cos(angle)};
    return (tr_vec2){tr_vec2_cross(v, turn), tr_vec2_dot(v, turn)};
}
