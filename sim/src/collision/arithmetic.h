/* The arithmetic of collision. All geometry is relative to the query's position, and within the limits in collision.h,
 * so nothing can overflow. These forms therefore do not saturate, and round down once. */
#ifndef TR_COLLISION_ARITHMETIC_H
#define TR_COLLISION_ARITHMETIC_H

#include "sim/src/space/distance.h"

#include <treering/collision.h>

/* More than rounding adds to any length. Shapes that overlap by less only touch. */
#define TR_TOLERANCE (TR_FIX_ONE >> 15)
#define TR_MIN_SIZE (TR_FIX_ONE / TR_MIN_SIZE_INVERSE)

/* The product, in two's complement. */
static TR_INLINE tr_wide tr_signed_product(tr_fix a, tr_fix b) {
#ifdef TR_HAVE_INT128
    const tr_native_wide product = (tr_native_wide)(__extension__(__int128) a * b);
    return (tr_wide){(uint64_t)(product >> 64), (uint64_t)product};
#else
    tr_wide product = tr_wide_mul((uint64_t)a, (uint64_t)b);
    product.high -= (a < 0 ? (uint64_t)b : 0) + (b < 0 ? (uint64_t)a : 0);
    return product;
#endif
}

static TR_INLINE tr_fix tr_times(tr_fix a, tr_fix b) {
#ifdef TR_HAVE_INT128
    return (tr_fix)(__extension__(__int128) a * b >> 32);
#else
    const tr_wide product = tr_signed_product(a, b);
    return (tr_fix)(product.high << 32 | product.low >> 32);
#endif
}

static TR_INLINE tr_fix tr_dot(tr_vec2 a, tr_vec2 b) {
#ifdef TR_HAVE_INT128
    return (tr_fix)((__extension__(__int128) a.x * b.x + __extension__(__int128) a.y * b.y) >> 32);
#else
    const tr_wide sum = tr_wide_add(tr_signed_product(a.x, b.x), tr_signed_product(a.y, b.y));
    return (tr_fix)(sum.high << 32 | sum.low >> 32);
#endif
}

/* The vector turned a quarter counter-clockwise. */
static TR_INLINE tr_vec2 tr_left_of(tr_vec2 v) {
    return (tr_vec2){-v.y, v.x};
}

static TR_INLINE tr_fix tr_cross(tr_vec2 a, tr_vec2 b) {
    return tr_dot(tr_left_of(a), b);
}

static TR_INLINE tr_vec2 tr_plus(tr_vec2 a, tr_vec2 b) {
    return (tr_vec2){a.x + b.x, a.y + b.y};
}

static TR_INLINE tr_vec2 tr_minus(tr_vec2 a, tr_vec2 b) {
    return (tr_vec2){a.x - b.x, a.y - b.y};
}

static TR_INLINE tr_vec2 tr_negated(tr_vec2 v) {
    return (tr_vec2){-v.x, -v.y};
}

static TR_INLINE tr_vec2 tr_scaled(tr_vec2 v, tr_fix factor) {
    return (tr_vec2){tr_times(v.x, factor), tr_times(v.y, factor)};
}

/* `v` rotated by the angle of the unit vector `turn`. */
static TR_INLINE tr_vec2 tr_rotated(tr_vec2 v, tr_vec2 turn) {
    return (tr_vec2){tr_dot(v, (tr_vec2){turn.x, -turn.y}), tr_dot(v, (tr_vec2){turn.y, turn.x})};
}

static TR_INLINE tr_fix tr_absolute(tr_fix value) {
    return value < 0 ? -value : value;
}

static TR_INLINE bool tr_is_zero(tr_vec2 v) {
    return (v.x | v.y) == 0;
}

/* Whether both coordinates are within so many units of 0. The vector may be of any size. */
static TR_INLINE bool tr_is_inside(tr_vec2 v, int32_t units) {
    return tr_magnitude(v.x) <= (uint64_t)units << 32 && tr_magnitude(v.y) <= (uint64_t)units << 32;
}

#endif
