/* Packed values as numbers: how far apart two are, what lies between them, and how they are rounded. */
#include "replicate.h"

#include "sim/src/base/bits.h"

#include <float.h>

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

/* A `period` of 0 is for a number that does not wrap. */
static uint64_t integer_distance(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b, bool is_signed,
                                 uint64_t period) {
    const uint64_t bias = is_signed ? UINT64_C(1) << (8 * leaf->width - 1) : 0;
    const uint64_t x = tr_load_le(a, leaf->width) ^ bias;
    const uint64_t y = tr_load_le(b, leaf->width) ^ bias;
    const uint64_t apart = x > y ? x - y : y - x;
    return period ? TR_MIN(apart % period, period - apart % period) : apart;
}

/* The step from one number to another, the short way round if they wrap. */
static tr_fix fix_step(tr_fix from, tr_fix to, tr_fix period) {
    if (!period) {
        return tr_fix_sub(to, from);
    }
    const tr_fix step = tr_fix_sub(to, from) % period;
    const tr_fix turn = step < 0 ? -period : period;
    return step > period / 2 || step < -(period / 2) ? step - turn : step;
}

static double float_step(double from, double to, tr_fix period) {
    const double turns = period ? (to - from) / tr_fix_to_double(period) : 0;
    /* This also keeps a NaN or a huge number from being converted to an integer. */
    if (!period || !(turns > -0x1p52 && turns < 0x1p52)) {
        return to - from;
    }
    const double whole = (double)(int64_t)(turns + (turns < 0 ? -0.5 : 0.5)) * tr_fix_to_double(period);
    return to - from - whole;
}

/* Whether two unequal elements are within `distance`. Only numbers can be. */
static bool is_near(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b, tr_fix distance, tr_fix period) {
    switch (leaf->kind) {
    case TR_KIND_FIX:
        return integer_distance(leaf, a, b, true, (uint64_t)period) <= (uint64_t)distance;
    case TR_KIND_F32:
    case TR_KIND_F64: {
        const double apart = float_step(load_float(leaf, b), load_float(leaf, a), period);
        return apart <= tr_fix_to_double(distance) && -apart <= tr_fix_to_double(distance);
    }
    case TR_KIND_I8:
    case TR_KIND_I16:
    case TR_KIND_I32:
    case TR_KIND_I64:
        return integer_distance(leaf, a, b, true, (uint64_t)period >> 32) <= (uint64_t)distance >> 32;
    case TR_KIND_U8:
    case TR_KIND_U16:
    case TR_KIND_U32:
    case TR_KIND_U64:
        return integer_distance(leaf, a, b, false, (uint64_t)period >> 32) <= (uint64_t)distance >> 32;
    default:
        return false;
    }
}

static bool leaf_is_near(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b, tr_fix distance, tr_fix period) {
    for (uint32_t at = 0; at < tr_leaf_size(leaf); at += leaf->width) {
        if (memcmp(a + at, b + at, leaf->width) != 0 &&
            !(distance > 0 && is_near(leaf, a + at, b + at, distance, period))) {
            return false;
        }
    }
    return true;
}

const char *tr_first_disagreement(const tr_type_info *info, const uint8_t *a, const uint8_t *b, bool exactly) {
    const tr_field_rule *rules = exactly ? NULL : info->replication.rules;
    for (uint32_t i = 0, at = 0; i < info->layout.leaves.count; at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        const tr_leaf *leaf = &info->layout.leaves.items[i];
        if (!leaf_is_near(leaf, a + at, b + at, rules ? rules[i].tolerance : 0, rules ? rules[i].wrap : 0)) {
            return tr_leaf_name(&info->layout, leaf);
        }
    }
    return NULL;
}

static bool jumps(const tr_type_info *info, const uint8_t *a, const uint8_t *b) {
    const tr_field_rule *rules = info->replication.rules;
    for (uint32_t i = 0, at = 0; rules && i < info->layout.leaves.count;
         at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        if (rules[i].jump > 0 &&
            !leaf_is_near(&info->layout.leaves.items[i], a + at, b + at, rules[i].jump, rules[i].wrap)) {
            return true;
        }
    }
    return false;
}

/* Adds to an element a `share` of the step between two others. */
static void add_step(const tr_leaf *leaf, uint8_t *value, const uint8_t *from, const uint8_t *to, tr_fix share,
                     tr_fix period) {
    if (leaf->kind == TR_KIND_FIX) {
        const uint32_t size = sizeof(tr_fix);
        const tr_fix step = fix_step((tr_fix)tr_load_le(from, size), (tr_fix)tr_load_le(to, size), period);
        tr_store_le(value, (uint64_t)tr_fix_add((tr_fix)tr_load_le(value, size), tr_fix_mul(step, share)), size);
        return;
    }
    const double step = float_step(load_float(leaf, from), load_float(leaf, to), period) * tr_fix_to_double(share);
    /* The bits of a NaN that arithmetic makes differ between processors. */
    if (step > -DBL_MAX && step < DBL_MAX) {
        store_float(leaf, value, load_float(leaf, value) + step);
    }
}

void tr_add_difference(const tr_type_info *info, uint8_t *value, const uint8_t *from, const uint8_t *to, tr_fix share) {
    const tr_field_rule *rules = info->replication.rules;
    for (uint32_t i = 0, at = 0; i < info->layout.leaves.count; at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        const tr_leaf *leaf = &info->layout.leaves.items[i];
        for (uint32_t element = at; tr_is_real(leaf->kind) && element < at + tr_leaf_size(leaf);
             element += leaf->width) {
            add_step(leaf, value + element, from + element, to + element, share, rules ? rules[i].wrap : 0);
        }
    }
}

void tr_interpolate(const tr_type_info *info, uint8_t *value, const uint8_t *next, tr_fix share) {
    if (share != 0 && !jumps(info, value, next)) {
        tr_add_difference(info, value, value, next, share);
    }
}

bool tr_count_quanta(const tr_leaf *leaf, const uint8_t *element, tr_fix quantum, int64_t *quanta) {
    if (leaf->kind == TR_KIND_FIX) {
        const tr_fix value = (tr_fix)tr_load_le(element, sizeof value);
        const bool fits = value <= TR_FIX_MAX - quantum && value >= TR_FIX_MIN + quantum;
        *quanta = fits ? (value + (value < 0 ? -(quantum / 2) : quantum / 2)) / quantum : 0;
        return fits;
    }
    const double exact = load_float(leaf, element) / tr_fix_to_double(quantum);
    const bool fits = exact > -0x1p52 && exact < 0x1p52;
    *quanta = fits ? (int64_t)(exact + (exact < 0 ? -0.5 : 0.5)) : 0;
    return fits;
}

void tr_store_quanta(const tr_leaf *leaf, uint8_t *element, tr_fix quantum, int64_t quanta) {
    if (leaf->kind == TR_KIND_FIX) {
        tr_store_le(element, (uint64_t)quanta * (uint64_t)quantum, sizeof(tr_fix));
    } else {
        store_float(leaf, element, (double)quanta * tr_fix_to_double(quantum));
    }
}

void tr_quantize(const tr_type_info *info, uint8_t *value, const uint8_t *earlier) {
    const tr_field_rule *rules = info->replication.rules;
    for (uint32_t i = 0, at = 0; i < info->layout.leaves.count; at += tr_leaf_size(&info->layout.leaves.items[i++])) {
        const tr_leaf *leaf = &info->layout.leaves.items[i];
        for (uint32_t element = at; rules[i].quantum && element < at + tr_leaf_size(leaf); element += leaf->width) {
            int64_t quanta;
            if (!(earlier && tr_load_le(value + element, leaf->width) == tr_load_le(earlier + element, leaf->width)) &&
                tr_count_quanta(leaf, value + element, rules[i].quantum, &quanta)) {
                tr_store_quanta(leaf, value + element, rules[i].quantum, quanta);
            }
        }
    }
}
