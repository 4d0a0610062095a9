#include "root.h"

extern inline tr_fix tr_fix_from_int(int32_t value);
extern inline int32_t tr_fix_floor(tr_fix value);
extern inline tr_fix tr_fix_add(tr_fix a, tr_fix b);
extern inline tr_fix tr_fix_sub(tr_fix a, tr_fix b);
extern inline tr_fix tr_fix_mul(tr_fix a, tr_fix b);
extern inline tr_fix tr_fix_abs(tr_fix value);
extern inline tr_fix tr_fix_clamp(tr_fix value, tr_fix low, tr_fix high);

double tr_fix_to_double(tr_fix value) {
    return (double)value / (double)TR_FIX_ONE;
}

tr_fix tr_fix_div(tr_fix a, tr_fix b) {
    if (a == 0) {
        return 0;
    }
    const tr_wide scaled = {tr_magnitude(a) >> 32, tr_magnitude(a) << 32};
    const uint64_t divisor = tr_magnitude(b);
    return tr_with_sign(scaled.high >= divisor ? UINT64_MAX : tr_wide_div(scaled, divisor), (a < 0) != (b < 0));
}

tr_fix tr_fix_sqrt(tr_fix value) {
    if (value <= 0) {
        return 0;
    }
    const tr_wide scaled = {(uint64_t)value >> 32, (uint64_t)value << 32};
    return (tr_fix)tr_exact_root(scaled, tr_estimate_root((double)value * 0x1p32));
}
