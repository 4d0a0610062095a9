/* The library's math against what a game could write for itself: inline code with __int128, which takes a first
 * estimate of each root from a double and then corrects it exactly. Both sides give the same bits. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <treering/vector.h>

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

enum { OPERANDS = 1024 };

typedef struct operands {
    tr_vec2 a[OPERANDS], b[OPERANDS], results[OPERANDS];
} operands;

static inline tr_fix saturate(wide value) {
    if (__builtin_expect(value == (tr_fix)value, 1)) {
        return (tr_fix)value;
    }
    return value < 0 ? TR_FIX_MIN : TR_FIX_MAX;
}

static inline tr_fix plain_mul(tr_fix a, tr_fix b) {
    return saturate((wide)a * b / TR_FIX_ONE);
}

static inline tr_fix plain_dot(tr_vec2 a, tr_vec2 b) {
    return saturate((wide)plain_mul(a.x, b.x) + plain_mul(a.y, b.y));
}

static inline tr_fix correct_root(unsigned_wide square, uint64_t root) {
    while ((unsigned_wide)root * root > square) {
        root--;
    }
    while ((unsigned_wide)(root + 1) * (root + 1) <= square) {
        root++;
    }
    return (tr_fix)root;
}

static inline tr_fix plain_sqrt(tr_fix value) {
    return value <= 0 ? 0 : correct_root((unsigned_wide)value << 32, (uint64_t)(tr_fix)(sqrt((double)value) * 0x1p16));
}

static inline unsigned_wide plain_square(tr_vec2 v) {
    return (unsigned_wide)((wide)v.x * v.x + (wide)v.y * v.y);
}

static inline tr_fix rough_length(tr_vec2 v) {
    return (tr_fix)sqrt((double)v.x * (double)v.x + (double)v.y * (double)v.y);
}

static inline tr_fix plain_length(tr_vec2 v) {
    return correct_root(plain_square(v), (uint64_t)rough_length(v));
}

/* The result is defined on the vector scaled to 61 bits. A double cannot hold that root, hence the step of Newton's. */
static inline tr_vec2 plain_normalize(tr_vec2 v) {
    if (v.x == 0 && v.y == 0) {
        return v;
    }
    const tr_fix up = INT64_C(1) << (__builtin_clzll((uint64_t)(llabs(v.x) | llabs(v.y))) - 3);
    const tr_vec2 scaled = {v.x * up, v.y * up};
    const unsigned_wide square = plain_square(scaled);
    const uint64_t rough = (uint64_t)rough_length(scaled);
    const tr_fix length = correct_root(square, (rough + (uint64_t)(square / rough)) / 2);
    return (tr_vec2){(tr_fix)((wide)scaled.x * TR_FIX_ONE / length), (tr_fix)((wide)scaled.y * TR_FIX_ONE / length)};
}

/* Defines a side that runs `statement` for each pair of operands `a` and `b`, and so sets `result`. */
#define SIDE(name, statement)                         \
    static void name(void *state) {                   \
        operands *all = state;                        \
        for (uint32_t i = 0; i < OPERANDS; i++) {     \
            const tr_vec2 a = all->a[i];              \
            const tr_vec2 b = all->b[i];              \
            tr_vec2 *const result = &all->results[i]; \
            (void)b;                                  \
            statement;                                \
        }                                             \
    }

SIDE(mul_plain, result->x = plain_mul(a.x, b.x))
SIDE(mul_treering, result->x = tr_fix_mul(a.x, b.x))
SIDE(dot_plain, result->x = plain_dot(a, b))
SIDE(dot_treering, result->x = tr_vec2_dot(a, b))
SIDE(sqrt_plain, result->x = plain_sqrt(llabs(a.x)))
SIDE(sqrt_treering, result->x = tr_fix_sqrt(llabs(a.x)))
SIDE(length_plain, result->x = plain_length(a))
SIDE(length_treering, result->x = tr_vec2_length(a))
SIDE(normalize_plain, *result = plain_normalize(a))
SIDE(normalize_treering, *result = tr_vec2_normalize(a))

typedef struct sides {
    void (*plain)(void *state);
    void (*treering)(void *state);
} sides;

static tr_vec2 random_vector(tr_rng *rng) {
    const tr_fix x = tr_rng_fix(rng, TR_FIX(-1000), TR_FIX(1000));
    return (tr_vec2){x, tr_rng_fix(rng, TR_FIX(-1000), TR_FIX(1000))};
}

static bench_result measure(const void *parameters) {
    const sides *run = parameters;
    operands *both = bench_allocate(2 * sizeof *both);
    tr_rng rng = tr_rng_seed(1, 0);
    for (uint32_t i = 0; i < OPERANDS; i++) {
        both[0].a[i] = random_vector(&rng);
        both[0].b[i] = random_vector(&rng);
    }
    both[1] = both[0];
    const bench_result result =
        bench_compare_cost((bench_side){run->plain, &both[0]}, (bench_side){run->treering, &both[1]}, 1000);
    bench_require(memcmp(both[0].results, both[1].results, sizeof both->results) == 0, "the results differ");
    free(both);
    return result;
}

const bench_case math_cases[] = {
    {"math-mul", 1.5, measure, &(const sides){mul_plain, mul_treering}, true, NULL},
    {"math-dot", 1.5, measure, &(const sides){dot_plain, dot_treering}, true, NULL},
    {"math-sqrt", 1.5, measure, &(const sides){sqrt_plain, sqrt_treering}, true, NULL},
    {"math-length", 1.5, measure, &(const sides){length_plain, length_treering}, true, NULL},
    {"math-normalize", 1.5, measure, &(const sides){normalize_plain, normalize_treering}, true, NULL},
    {0},
};
