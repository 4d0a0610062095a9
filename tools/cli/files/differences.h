/* Listing the fields in which two states differ. */
#ifndef DIFFERENCES_H
#define DIFFERENCES_H

#include "cli/json_report.h"

/* Prints the first few differences, or with `report` adds them to it. Sets `*count` to how many there are. */
cli_exit cli_list_differences(const tr_snapshot *a, const tr_snapshot *b, json_t *report, uint64_t *count);

#endif
