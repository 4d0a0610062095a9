/* Packed values as numbers: how far apart two are, and what lies between them. */
#include "replicate.h"

#include "sim/src/base/bits.h"

#include <float.h>

static bool is_real(tr_kind kind) {
    return kind == TR_KIND_FIX || kind == TR_KIND_F32 || kind == TR_KIND_F64;
}

static double load_float(const tr_leaf *leaf, const uint8_t *at) {
    const uint64_t bits = tr_load_le(at, leaf->width);
    return leaf->kind == TR_KIND_F64 ? (union {
                                           uint64_t bits;
                                           double value;
                                       }){bits}
                                           .value
                                     : (double)(union {
                                           uint32_t bits;
                                           float value;
                                       }){(uint32_t)bits}
                                           .value;
}

static void store_float(const tr_leaf *leaf, uint8_t *at, double value) {
    tr_store_le(at,
                leaf->kind == TR_KIND_F64 ? (union {
                                                double value;
                                                uint64_t bits;
                                            }){value}
                                                .bits
                                          : (union {
                                                float value;
                                                uint32_t bits;
                                            }){(float)value}
                                                .bits,
                leaf->width);
}

static uint64_t integer_distance(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b, bool is_signed) {
    const uint64_t bias = is_signed ? UINT64_C(1) << (8 * leaf->width - 1) : 0;
    const uint64_t x = tr_load_le(a, leaf->width) ^ bias;
    const uint64_t y = tr_load_le(b, leaf->width) ^ bias;
    return x > y ? x - y : y - x;
}

/* Whether two unequal elements are within `distance`. Only numbers can be. */
static bool is_near(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b, tr_fix distance) {
    switch (leaf->kind) {
    case TR_KIND_FIX:
        return integer_distance(leaf, a, b, true) <= (uint64_t)distance;
    case TR_KIND_F32:
    case TR_KIND_F64: {
        const double apart = load_float(leaf, a) - load_float(leaf, b);
        return apart <= tr_fix_to_double(distance) && -apart <= tr_fix_to_double(distance);
    }
    case TR_KIND_I8:
    case TR_KIND_I16:
    case TR_KIND_I32:
    case TR_KIND_I64:
        return integer_distance(leaf, a, b, true) <= (uint64_t)distance >> 32;
    case TR_KIND_U8:
    case TR_KIND_U16:
    case TR_KIND_U32:
    case TR_KIND_U64:
        return integer_distance(leaf, a, b, false) <= (uint64_t)distance >> 32;
    default:
        return false;
    }
}

static bool leaf_is_near(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b, tr_fix distance) {
    for (uint32_t at = 0; at < tr_leaf_size(leaf); at += leaf->width) {
        if (memcmp(a + at, b + at, leaf->width) != 0 && !(distance > 0 && is_near(leaf, a + at, b + at, distance))) {
            return false;
        }
    }
    return true;
}

const char *tr_first_disagreement(const tr_type_info *info, const uint8_t *a, const uint8_t *b, bool exactly) {
    const tr_field_rule *rules = exactly ? NULL : info->replication.rules;
    for (uint32_t i = 0, at = 0; i < info->layout.leaves.count; at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        const tr_leaf *leaf = &info->layout.leaves.items[i];
        if (!leaf_is_near(leaf, a + at, b + at, rules ? rules[i].tolerance : 0)) {
            return tr_leaf_name(&info->layout, leaf);
        }
    }
    return NULL;
}

static bool jumps(const tr_type_info *info, const uint8_t *a, const uint8_t *b) {
    const tr_field_rule *rules = info->replication.rules;
    for (uint32_t i = 0, at = 0; rules && i < info->layout.leaves.count;
         at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        if (rules[i].jump > 0 && !leaf_is_near(&info->layout.leaves.items[i], a + at, b + at, rules[i].jump)) {
            return true;
        }
    }
    return false;
}

static void interpolate_element(const tr_leaf *leaf, uint8_t *value, const uint8_t *next, tr_fix share) {
    if (leaf->kind == TR_KIND_FIX) {
        const tr_fix from = (tr_fix)tr_load_le(value, sizeof from);
        const tr_fix step = tr_fix_mul(tr_fix_sub((tr_fix)tr_load_le(next, sizeof from), from), share);
        tr_store_le(value, (uint64_t)tr_fix_add(from, step), sizeof from);
        return;
    }
    const double from = load_float(leaf, value);
    const double step = (load_float(leaf, next) - from) * tr_fix_to_double(share);
    /* The bits of a NaN that arithmetic makes differ between processors. */
    if (step > -DBL_MAX && step < DBL_MAX) {
        store_float(leaf, value, from + step);
    }
}

void tr_interpolate(const tr_type_info *info, uint8_t *value, const uint8_t *next, tr_fix share) {
    if (share == 0 || jumps(info, value, next)) {
        return;
    }
    for (uint32_t i = 0, at = 0; i < info->layout.leaves.count; at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        const tr_leaf *leaf = &info->layout.leaves.items[i];
        for (uint32_t element = at; is_real(leaf->kind) && element < at + tr_leaf_size(leaf); element += leaf->width) {
            interpolate_element(leaf, value + element, next + element, share);
        }
    }
}
