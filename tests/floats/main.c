/* Built with the flags that treering passes on, each operation must round once, to its own type, as IEEE 754 says.
 * The operands are volatile so that the processor does the work, and not the compiler. */
#include <stdio.h>

static volatile float float_one = 1, float_tiny = 0x1p-30F, float_above = 1 + 0x1p-13F, float_below = 1 - 0x1p-13F;
static volatile double one = 1, tiny = 0x1p-60, above = 1 + 0x1p-30, below = 1 - 0x1p-30;
static volatile double over_half_an_ulp = 0x1p-53 + 0x1p-70;

static int differs(const char *what, double actual, double expected) {
    if (actual != expected) {
        printf("%s: %a, not %a\n", what, actual, expected);
    }
    return actual != expected;
}

int main(void) {
    return differs("a float sum keeps extra precision", float_one + float_tiny - float_one, 0) |
           differs("a double sum keeps extra precision", one + tiny - one, 0) |
           differs("a float product is not rounded before a sum", float_above * float_below - float_one, 0) |
           differs("a double product is not rounded before a sum", above * below - one, 0) |
           differs("a double sum is rounded twice", one + over_half_an_ulp, 1 + 0x1p-52);
}
