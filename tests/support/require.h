/* The assertion that all others are built on. The fuzz targets have no Criterion around them, so theirs aborts. */
#ifndef REQUIRE_H
#define REQUIRE_H

#ifdef TEST_WITHOUT_CRITERION
#include <stdio.h>
#include <stdlib.h>
#define fail_test(...) ((void)fprintf(stderr, "FAILED: " __VA_ARGS__), (void)fputc('\n', stderr), abort())
#else
#include <criterion/criterion.h>
#define fail_test cr_assert_fail
#endif

/* Criterion sends a message between processes for every assertion that passes, which is too slow for a loop. */
#define require(condition, ...)      \
    do {                             \
        if (!(condition)) {          \
            fail_test(__VA_ARGS__);  \
            __builtin_unreachable(); \
        }                            \
    } while (0)

#endif
