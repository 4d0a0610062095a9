#include "wide.h"

extern inline tr_fix tr_fix_add(tr_fix a, tr_fix b);
extern inline tr_fix tr_fix_sub(tr_fix a, tr_fix b);

tr_fix tr_fix_from_int(int32_t value) {
    return value * TR_FIX_ONE;
}

int32_t tr_fix_floor(tr_fix value) {
    return (int32_t)(value / TR_FIX_ONE - (value % TR_FIX_ONE < 0));
}

double tr_fix_to_double(tr_fix value) {
    return (double)value / (double)TR_FIX_ONE;
}

tr_fix tr_fix_mul(tr_fix a, tr_fix b) {
    const tr_wide product = tr_wide_mul(tr_magnitude(a), tr_magnitude(b));
    const uint64_t magnitude = product.high >> 32 ? UINT64_MAX : product.high << 32 | product.low >> 32;
    return tr_with_sign(magnitude, (a < 0) != (b < 0));
}

tr_fix tr_fix_div(tr_fix a, tr_fix b) {
    if (a == 0) {
        return 0;
    }
    const tr_wide scaled = {tr_magnitude(a) >> 32, tr_magnitude(a) << 32};
    const uint64_t divisor = tr_magnitude(b);
    return tr_with_sign(scaled.high >= divisor ? UINT64_MAX : tr_wide_div(scaled, divisor), (a < 0) != (b < 0));
}

tr_fix tr_fix_abs(tr_fix value) {
    return tr_with_sign(tr_magnitude(value), false);
}

tr_fix tr_fix_clamp(tr_fix value, tr_fix low, tr_fix high) {
    if (value < low) {
        return low;
    }
    return value > high ? high : value;
}

tr_fix tr_fix_sqrt(tr_fix value) {
    return value <= 0 ? 0 : (tr_fix)tr_wide_sqrt((tr_wide){(uint64_t)value >> 32, (uint64_t)value << 32});
}
