/* Exact distances between coordinates of any size. */
#ifndef TR_DISTANCE_H
#define TR_DISTANCE_H

#include "member.h"
#include "sim/src/math/root.h"

/* The high half of `b` must not be all ones, and that of a product never is. */
static TR_INLINE bool tr_wide_is_less(tr_wide a, tr_wide b) {
    return a.high < b.high + (a.low < b.low);
}

/* The square root of a number below 2^126, rounded down. */
static TR_INLINE uint64_t tr_small_root(tr_wide n) {
    return tr_exact_root(n, tr_estimate_root((double)(int64_t)n.high * 0x1p64 + (double)(int64_t)(n.low >> 1) * 2));
}

/* The same for all 128 bits. */
static inline uint64_t tr_wide_root(tr_wide n) {
    if (TR_LIKELY(n.high >> 62 == 0)) {
        return tr_small_root(n);
    }
    const uint64_t odd = 2 * tr_small_root((tr_wide){n.high >> 2, n.high << 62 | n.low >> 2}) + 1;
    return odd - tr_wide_is_less(n, tr_wide_mul(odd, odd));
}

/* Whether a vector with these components is no longer than `reach`. If so, `square` is its squared length. */
static TR_INLINE bool tr_is_within(const uint64_t gaps[3], uint32_t dimensions, uint64_t reach, tr_wide *square) {
    /* Subtracting each square from the limit cannot overflow, as adding them up could. */
    const tr_wide limit = tr_wide_mul(reach, reach);
    tr_wide rest = limit;
    for (uint32_t axis = 0; axis < dimensions; axis++) {
        const tr_wide part = tr_wide_mul(gaps[axis], gaps[axis]);
        if (tr_wide_is_less(rest, part)) {
            return false;
        }
        rest = tr_wide_sub(rest, part);
    }
    *square = tr_wide_sub(limit, rest);
    return true;
}

/* Whether a member's shape comes within `reach` of the box from `low` to `high`, which may be a point. If so, and
 * unless it is NULL, `distance` says how near, rounded down. */
static inline bool tr_member_is_near(const tr_member_format *format, const tr_member *member, const tr_fix *low,
                                     const tr_fix *high, tr_fix reach, tr_fix *distance) {
    const uint64_t radius = format->shape == TR_SHAPE_SPHERE ? (uint64_t)tr_member_extent(format, member, 0) : 0;
    uint64_t gaps[3] = {0};
    for (uint32_t axis = 0; axis < format->info.dimensions; axis++) {
        const tr_fix at = member->words[axis];
        const uint64_t gap = tr_gap(at, TR_MAX(low[axis], TR_MIN(at, high[axis])));
        const uint64_t half = format->shape == TR_SHAPE_BOX ? (uint64_t)tr_member_extent(format, member, axis) : 0;
        gaps[axis] = gap - TR_MIN(gap, half);
    }
    tr_wide square;
    if (!tr_is_within(gaps, format->info.dimensions, (uint64_t)reach + radius, &square)) {
        return false;
    }
    if (distance) {
        const uint64_t length = tr_wide_root(square);
        *distance = (tr_fix)(length - TR_MIN(length, radius));
    }
    return true;
}

/* A box grown by a margin on each axis. It saturates. */
static TR_INLINE tr_bounds tr_bounds_grown(const tr_bounds *box, uint32_t dimensions, const tr_fix margin[3]) {
    tr_bounds grown = {{0}, {0}};
    for (uint32_t axis = 0; axis < (dimensions == 2 ? 2U : 3U); axis++) {
        grown.low[axis] = box->low[axis] < TR_FIX_MIN + margin[axis] ? TR_FIX_MIN : box->low[axis] - margin[axis];
        grown.high[axis] = box->high[axis] > TR_FIX_MAX - margin[axis] ? TR_FIX_MAX : box->high[axis] + margin[axis];
    }
    return grown;
}

#endif
