/* A list of what a test's callbacks saw, in order. Each test has its own, since it has its own process. */
#ifndef DIARY_H
#define DIARY_H

#include "expect.h"

/* The entries since the last check, joined by spaces, are exactly these. */
#define require_diary(expected)                                                                  \
    do {                                                                                         \
        require(diary_is(expected), "the diary has \"%s\", not \"%s\"", diary_text(), expected); \
        diary_clear();                                                                           \
    } while (0)

void jot(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Jots "Type.field" for each difference between the present states of two worlds. */
void jot_differences(tr_world *a, tr_world *b);

const char *diary_text(void);
bool diary_is(const char *expected);
void diary_clear(void);

#endif
