#include "scalar.h"

#include "sim/src/base/bits.h"
#include "sim/src/base/error.h"

#include <float.h>
#include <stdio.h>

#define TWO_TO_32 4294967296.0

/* Any integer or fixed-point number, exactly. */
typedef struct number {
    bool negative;
    uint64_t whole;
    uint32_t fraction; /* in units of 2^-32 */
} number;

static bool is_float(tr_kind kind) {
    return kind == TR_KIND_F32 || kind == TR_KIND_F64;
}

static bool is_signed(tr_kind kind) {
    return kind == TR_KIND_I8 || kind == TR_KIND_I16 || kind == TR_KIND_I32 || kind == TR_KIND_I64 ||
           kind == TR_KIND_ENUM || kind == TR_KIND_FIX;
}

bool tr_kind_is_integer(tr_kind kind) {
    return kind >= TR_KIND_BOOL && kind <= TR_KIND_ENUM;
}

static bool is_number(tr_kind kind) {
    return tr_kind_is_integer(kind) || kind == TR_KIND_FIX || is_float(kind);
}

bool tr_kind_converts(tr_kind from, tr_kind to) {
    return from == to || (is_number(from) && is_number(to));
}

/* The bits that a leaf has for the whole part of a number, without its sign. */
static uint32_t whole_bits(const tr_leaf *leaf) {
    switch (leaf->kind) {
    case TR_KIND_BOOL:
        return 1;
    case TR_KIND_FIX:
        return 31;
    case TR_KIND_F32:
        return FLT_MANT_DIG;
    case TR_KIND_F64:
        return DBL_MANT_DIG;
    default:
        return leaf->width * 8 - is_signed(leaf->kind);
    }
}

bool tr_leaf_widens(const tr_leaf *from, const tr_leaf *to) {
    if (from->kind == to->kind || (is_float(from->kind) && is_float(to->kind))) {
        return from->width <= to->width;
    }
    return tr_kind_is_integer(from->kind) && is_number(to->kind) && whole_bits(from) <= whole_bits(to) &&
           (!is_signed(from->kind) || is_signed(to->kind) || is_float(to->kind));
}

tr_value tr_scalar_read(const tr_leaf *leaf, const uint8_t *packed) {
    tr_value value = {.kind = leaf->kind};
    if (leaf->kind == TR_KIND_TEXT) {
        const uint8_t *end = memchr(packed, 0, leaf->width);
        value.text = (const char *)packed;
        value.length = end ? (uint32_t)(end - packed) : leaf->width;
        return value;
    }
    const uint64_t bits = tr_load_le(packed, leaf->width);
    const uint64_t sign = is_signed(leaf->kind) ? UINT64_C(1) << (leaf->width * 8 - 1) % 64 : 0;
    value.unsigned_integer = leaf->kind == TR_KIND_BOOL ? bits != 0 : (bits ^ sign) - sign;
    if (leaf->kind == TR_KIND_F32) {
        const uint32_t narrow_bits = (uint32_t)bits;
        float narrow;
        memcpy(&narrow, &narrow_bits, sizeof narrow);
        value.real = narrow;
    }
    return value;
}

static tr_fit number_of_real(double real, number *n) {
    const double magnitude = real < 0 ? -real : real;
    *n = (number){.negative = real < 0};
    if (!(magnitude < TWO_TO_32 * TWO_TO_32)) {
        n->whole = real == real ? UINT64_MAX : 0;
        return TR_FIT_CLAMPED;
    }
    n->whole = (uint64_t)magnitude;
    const double fraction = (magnitude - (double)n->whole) * TWO_TO_32;
    n->fraction = (uint32_t)fraction;
    return n->fraction == fraction ? TR_FIT_EXACT : TR_FIT_ROUNDED;
}

static tr_fit number_of(const tr_value *value, number *n) {
    if (is_float(value->kind)) {
        return number_of_real(value->real, n);
    }
    const bool negative = is_signed(value->kind) && value->integer < 0;
    const uint64_t magnitude = negative ? 0 - value->unsigned_integer : value->unsigned_integer;
    *n = value->kind == TR_KIND_FIX ? (number){negative, magnitude >> 32, (uint32_t)magnitude}
                                    : (number){negative, magnitude, 0};
    return TR_FIT_EXACT;
}

static tr_fit write_integer_or_fix(const tr_leaf *leaf, uint8_t *packed, const tr_value *value) {
    number n;
    tr_fit fit = number_of(value, &n);
    const bool fix = leaf->kind == TR_KIND_FIX;
    const uint64_t largest = UINT64_MAX >> (64 - whole_bits(leaf) - (fix ? 32 : 0)) % 64;
    const uint64_t lowest = is_signed(leaf->kind) ? largest + 1 : 0;
    const uint64_t limit = n.negative ? lowest : largest;
    uint64_t magnitude = n.whole;
    if (fix) {
        magnitude = n.whole > UINT32_MAX ? UINT64_MAX : n.whole << 32 | n.fraction;
    } else if (n.fraction && fit == TR_FIT_EXACT) {
        fit = TR_FIT_ROUNDED;
    }
    if (magnitude > limit) {
        magnitude = limit;
        fit = TR_FIT_CLAMPED;
    }
    tr_store_le(packed, n.negative ? 0 - magnitude : magnitude, leaf->width);
    return fit;
}

static tr_fit write_float(const tr_leaf *leaf, uint8_t *packed, const tr_value *value) {
    double real = value->real;
    tr_fit fit = TR_FIT_EXACT;
    if (!is_float(value->kind)) {
        number n;
        number back;
        number_of(value, &n);
        real = (double)n.whole + n.fraction / TWO_TO_32;
        number_of_real(real, &back);
        fit = back.whole == n.whole && back.fraction == n.fraction ? TR_FIT_EXACT : TR_FIT_ROUNDED;
        real = n.negative ? -real : real;
    }
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    if (real != real) {
        /* Processors disagree on what a conversion makes of a NaN's other bits. */
        bits = leaf->kind == TR_KIND_F32 ? 0x7FC00000 : UINT64_C(0x7FF8000000000000);
    } else if (leaf->kind == TR_KIND_F32) {
        const bool overflows = real >= -DBL_MAX && real <= DBL_MAX && (real < -FLT_MAX || real > FLT_MAX);
        const float narrow = (float)(overflows ? tr_clamp(real, -FLT_MAX, FLT_MAX) : real);
        uint32_t narrow_bits;
        memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
        bits = narrow_bits;
        if (narrow != real) {
            fit = overflows ? TR_FIT_CLAMPED : TR_FIT_ROUNDED;
        }
    }
    tr_store_le(packed, bits, leaf->width);
    return fit;
}

/* A text always gets its NUL, and one that is cut ends on a whole UTF-8 character. */
static tr_fit write_text(const tr_leaf *leaf, uint8_t *packed, const tr_value *value) {
    uint32_t length = value->length;
    if (length >= leaf->width) {
        length = leaf->width - 1;
        while (length > 0 && ((uint8_t)value->text[length] & 0xC0) == 0x80) {
            length--;
        }
    }
    if (length > 0) {
        memmove(packed, value->text, length);
    }
    memset(packed + length, 0, leaf->width - length);
    return length == value->length ? TR_FIT_EXACT : TR_FIT_CLAMPED;
}

tr_fit tr_scalar_write(const tr_leaf *leaf, uint8_t *packed, const tr_value *value) {
    if (leaf->kind == TR_KIND_TEXT) {
        return write_text(leaf, packed, value);
    }
    if (!is_number(leaf->kind)) {
        tr_store_le(packed, value->unsigned_integer, leaf->width);
        return TR_FIT_EXACT;
    }
    return (is_float(leaf->kind) ? write_float : write_integer_or_fix)(leaf, packed, value);
}

void tr_leaf_describe(const tr_leaf *leaf, char *text, size_t size) {
    static const char *const names[] = {"?",       "bool",     "int8_t",  "uint8_t",  "int16_t", "uint16_t",
                                        "int32_t", "uint32_t", "int64_t", "uint64_t", "enum",    "tr_fix",
                                        "float",   "double",   "tr_id",   "tr_rng",   "char"};
    char count[16] = "";
    char width[16] = "";
    if (leaf->count) {
        (void)snprintf(count, sizeof count, "[%" PRIu32 "]", leaf->count);
    }
    if (leaf->kind == TR_KIND_TEXT) {
        (void)snprintf(width, sizeof width, "[%" PRIu32 "]", leaf->width);
    } else if (leaf->kind == TR_KIND_ENUM) {
        (void)snprintf(width, sizeof width, "%" PRIu32, leaf->width * 8);
    }
    const bool text_kind = leaf->kind == TR_KIND_TEXT;
    (void)snprintf(text, size, "%s%s%s", names[leaf->kind], text_kind ? count : width, text_kind ? width : count);
}
