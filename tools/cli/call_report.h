/* What a report says of the calls of entity systems that rollbacks re-ran and reused. */
#ifndef CALL_REPORT_H
#define CALL_REPORT_H

#include "json_report.h"

typedef struct system_calls {
    char name[TR_MAX_NAME + 1];
    tr_call_stats stats;
} system_calls;

/* Starts as zero. */
typedef struct call_report {
    system_calls *systems; /* by number, less one */
    uint32_t count;
} call_report;

/* Adds a world's calls to the totals. All the worlds must be of one game. */
cli_exit call_report_add(call_report *report, const tr_world *world);
/* Prints a table of the systems that had calls in re-run ticks, or nothing if none had. */
void call_report_print(const call_report *report);
/* Makes an array of the same systems. */
json_t *call_report_json(const call_report *report);
void call_report_release(call_report *report);

#endif
