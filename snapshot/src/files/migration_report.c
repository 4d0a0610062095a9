#include "migration_report.h"

#include "sim/src/base/hash.h"
#include "sim/src/schema/layout.h"

#include <stdarg.h>
#include <stdio.h>

enum { TEXT_SIZE = 2 * TR_FIELD_PATH_SIZE + 512 };

static void emit_note(tr_migration_report *report, tr_subject subject, const char *text, bool refused) {
    if (!report->on_note) {
        return;
    }
    uint64_t words[] = {tr_hash_text(subject.type), tr_hash_text(subject.field), tr_hash_text(text)};
    uint32_t *times = tr_map_put(&report->reported, report->allocator, tr_hash_words(words, TR_COUNT_OF(words)));
    if (!times) {
        tr_report_out_of_memory(report);
    } else if ((*times)++ == 0) {
        report->on_note(&(tr_migration_note){subject.type, subject.field, text, refused, {0}}, report->user);
    }
}

void tr_report_change(tr_migration_report *report, tr_subject subject, const char *format, ...) {
    if (report->on_note) {
        char text[TEXT_SIZE];
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        emit_note(report, subject, text, false);
    }
}

void tr_report_refusal(tr_migration_report *report, tr_subject subject, const char *format, ...) {
    char text[TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!report->error.status) {
        tr_error_set(&report->error, TR_ERR_MISMATCH, "%s", text);
    }
    emit_note(report, subject, text, true);
}

void tr_report_missing_rule(tr_migration_report *report, tr_subject subject, const char *problem, const char *members,
                            const char *alternative) {
    char version[32] = "";
    char line[TR_FIELD_PATH_SIZE + 256];
    const bool field = subject.field[0] != '\0';
    if (report->later_version) {
        tr_report_refusal(report, subject, "the file has %s%s%s%s; it is of the later version %" PRIu32, subject.type,
                          field ? "." : "", subject.field, problem, report->later_version);
        return;
    }
    if (report->before_version) {
        (void)snprintf(version, sizeof version, ", .before_version = %" PRIu32, report->before_version);
    }
    (void)snprintf(line, sizeof line, "tr_add_migration(world, &(tr_migration_desc){\"%s\", %s%s%s%s%s});",
                   subject.type, field ? "\"" : "", subject.field, field ? "\", " : "", members, version);
    /* A tr_error is short. The line has the names too, so it is the part that must not be cut. */
    const size_t length = sizeof "the file has .; add " + strlen(subject.type) + strlen(subject.field) +
                          strlen(problem) + strlen(line) + strlen(alternative);
    if (length > sizeof report->error.message) {
        tr_report_refusal(report, subject, "the file has %s%s; add %s", field ? "a field" : "a type", problem, line);
    } else {
        tr_report_refusal(report, subject, "the file has %s%s%s%s; add %s%s", subject.type, field ? "." : "",
                          subject.field, problem, line, alternative);
    }
}

bool tr_report_out_of_memory(tr_migration_report *report) {
    tr_error_set(&report->error, TR_ERR_NO_MEMORY, "out of memory for a migration");
    return false;
}

void tr_report_release(tr_migration_report *report) {
    tr_map_release(&report->reported, report->allocator);
}
