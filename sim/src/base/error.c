#include "error.h"

#include <treering/limits.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *tr_status_name(tr_status status) {
#define NAME(enumerator) \
    case enumerator:     \
        return #enumerator
    switch (status) {
        NAME(TR_OK);
        NAME(TR_ERR_GONE);
        NAME(TR_ERR_ABSENT);
        NAME(TR_ERR_INVALID);
        NAME(TR_ERR_NO_MEMORY);
        NAME(TR_ERR_LIMIT);
        NAME(TR_ERR_LAYOUT);
        NAME(TR_ERR_CYCLE);
        NAME(TR_ERR_DUPLICATE_KEY);
        NAME(TR_ERR_DUPLICATE_COMPONENT);
        NAME(TR_ERR_DUPLICATE_NAME);
        NAME(TR_ERR_OUTSIDE_WINDOW);
        NAME(TR_ERR_FINAL);
        NAME(TR_ERR_UNDECLARED);
        NAME(TR_ERR_BUSY);
        NAME(TR_ERR_STALE_QUERY);
        NAME(TR_ERR_RECURSION);
        NAME(TR_ERR_GAME);
        NAME(TR_ERR_MISMATCH);
        NAME(TR_ERR_TRANSPORT);
        NAME(TR_ERR_IO);
        NAME(TR_ERR_FORMAT);
        NAME(TR_ERR_DAMAGED);
        NAME(TR_ERR_DIVERGED);
    }
#undef NAME
    return "unknown status";
}

tr_status tr_error_set(tr_error *error, tr_status status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->status = status;
        (void)vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return status;
}

tr_status tr_require_name(const char *name, const char *what, tr_error *error) {
    if (!name || !name[0]) {
        return tr_error_set(error, TR_ERR_INVALID, "the %s has no name", what);
    }
    if (strlen(name) > TR_MAX_NAME) {
        return tr_error_set(error, TR_ERR_LIMIT, "the %s name '%.*s...' is longer than %d bytes", what, TR_MAX_NAME,
                            name, TR_MAX_NAME);
    }
    return TR_OK;
}

tr_status tr_require_reserved(const void *reserved, size_t size, tr_error *error) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits |= ((const uint8_t *)reserved)[i];
    }
    if (bits) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "a descriptor's reserved member is not zero: it is uninitialized, or from a newer version");
    }
    return TR_OK;
}
