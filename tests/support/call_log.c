#include "call_log.h"

#include "sandbox.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char text[4096];

void log_call(const char *format, ...) {
    size_t length = strlen(text);
    if (length > 0) {
        text[length++] = ' ';
    }
    va_list arguments;
    va_start(arguments, format);
    length += (size_t)vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
    require(length + 2 < sizeof text, "the log is full: %.200s", text);
}

static bool log_difference(const tr_difference *difference, void *user) {
    (void)user;
    log_call("%s.%s", difference->type, difference->field);
    return true;
}

void log_differences(tr_world *a, tr_world *b) {
    tr_snapshot *sides[] = {must_snapshot(a), must_snapshot(b)};
    const size_t length = strlen(text);
    tr_error error;
    require(tr_diff(sides[0], sides[1], log_difference, NULL, &error) == TR_OK, "%s", error.message);
    require((strlen(text) == length) == (checksum_now(a) == checksum_now(b)), "the diff and the checksums disagree");
    tr_snapshot_destroy(sides[0]);
    tr_snapshot_destroy(sides[1]);
}

const char *call_log_text(void) {
    return text;
}

bool call_log_is(const char *expected) {
    return strcmp(text, expected) == 0;
}

void call_log_clear(void) {
    text[0] = '\0';
}
