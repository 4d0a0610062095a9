/* The forms of the report of `treering check`, all made from its JSON. */
#ifndef CHECK_OUTPUT_H
#define CHECK_OUTPUT_H

#include "cli/json_report.h"

/* Adds a use of a type to the report's "touched". A NULL type is the input. */
void check_note_touch(json_t *report, const char *system, const char *type, bool writes);
void check_print_failure(const json_t *run);
void check_print_summary(const json_t *report);
cli_exit check_write_junit(const json_t *report, const char *path);
/* If the arguments have --junit, and that file is the report of an earlier check, replaces it with one that says this
 * check did not finish. So no passing report outlives a run that ends early. */
cli_exit check_withdraw_junit(int argc, char **argv);

#endif
