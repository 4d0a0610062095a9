#include "root.h"

uint64_t tr_correct_root(tr_wide square, uint64_t guess) {
    const uint32_t bits = square.high ? 64 + tr_bit_length(square.high) : tr_bit_length(square.low);
    if (bits == 0 || bits > 126) {
        return bits ? INT64_MAX : 0;
    }
    /* Next to a whole number, as for a vector along an axis, an estimate may have fallen on the wrong side. */
    const uint64_t neighbours[] = {(guess - 1) & INT64_MAX, (guess + 1) & INT64_MAX};
    for (size_t i = 0; i < 2; i++) {
        if (tr_is_root(square, neighbours[i])) {
            return neighbours[i];
        }
    }
    /* Newton's method from above falls to the root and then stops falling. */
    uint64_t root = UINT64_C(1) << (bits + 1) / 2;
    for (;;) {
        const uint64_t quotient = tr_wide_div(square, root);
        if (quotient >= root) {
            return root;
        }
        root = quotient + (root - quotient) / 2;
    }
}
