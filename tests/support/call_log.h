/* A list of what a test's callbacks saw, in order. Each test has its own, since it has its own process. */
#ifndef CALL_LOG_H
#define CALL_LOG_H

#include "expect.h"

/* Requires that the entries since the last check, joined by spaces, are exactly this text. */
#define require_log(expected)                                                                        \
    do {                                                                                             \
        require(call_log_is(expected), "the log has \"%s\", not \"%s\"", call_log_text(), expected); \
        call_log_clear();                                                                            \
    } while (0)

void log_call(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Logs "Type.field" for each difference between the present states of two worlds. */
void log_differences(tr_world *a, tr_world *b);

const char *call_log_text(void);
bool call_log_is(const char *expected);
void call_log_clear(void);

#endif
