/* Filling in a tr_error, and the checks that every descriptor gets. */
#ifndef TR_ERROR_H
#define TR_ERROR_H

#include <treering/error.h>

#include <inttypes.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define TR_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define TR_PRINTF(format_at)
#endif

/* Returns `status`. `error` may be NULL. */
tr_status tr_error_set(tr_error *error, tr_status status, const char *format, ...) TR_PRINTF(3);

/* `what` says whose name it is: "type", "system". */
tr_status tr_require_name(const char *name, const char *what, tr_error *error);

#define TR_REQUIRE_RESERVED(desc, error) tr_require_reserved((desc)->reserved, sizeof(desc)->reserved, error)
tr_status tr_require_reserved(const void *reserved, size_t size, tr_error *error);

#endif
