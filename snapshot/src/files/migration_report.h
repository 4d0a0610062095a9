/* Reporting what a migration changes, and why it is refused. */
#ifndef TR_MIGRATION_REPORT_H
#define TR_MIGRATION_REPORT_H

#include "sim/src/base/error.h"
#include "sim/src/base/map.h"

#include <treering/migrate.h>

/* It starts as zero but for its first five members. */
typedef struct tr_migration_report {
    tr_migration_note_fn *on_note; /* may be NULL */
    void *user;
    const tr_allocator *allocator;
    uint32_t before_version; /* for the lines that it suggests, or 0 */
    uint32_t later_version;  /* the file's, if that is above the game's; or 0 */
    tr_error error;          /* the first refusal or failure */
    tr_map reported;         /* hashes of the notes so far, since array elements and keyframes repeat them */
} tr_migration_report;

/* `field` is empty for a whole type. */
typedef struct tr_subject {
    const char *type, *field;
} tr_subject;

void tr_report_change(tr_migration_report *report, tr_subject subject, const char *format, ...) TR_PRINTF(3);
/* Refuses with "the file has SUBJECT`problem`; add LINE`alternative`". `members` are those of the suggested rule, after
 * its names. */
void tr_report_missing_rule(tr_migration_report *report, tr_subject subject, const char *problem, const char *members,
                            const char *alternative);
void tr_report_refusal(tr_migration_report *report, tr_subject subject, const char *format, ...) TR_PRINTF(3);
/* Returns false. */
bool tr_report_out_of_memory(tr_migration_report *report);
void tr_report_release(tr_migration_report *report);

#endif
