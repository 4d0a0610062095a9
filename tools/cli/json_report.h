/* The values of a --json report. */
#ifndef JSON_REPORT_H
#define JSON_REPORT_H

#include "common/cli.h"

#include <jansson.h>

/* Makes a string, cleaned as by cli_clean. */
json_t *cli_json_text(const char *text);
json_t *cli_json_hex(uint64_t value);
/* Makes a number of a tick or a seed, or from 2^53 on a string, since many readers hold every number as a double. */
json_t *cli_json_count(uint64_t value);
/* Prints and frees the report. Returns `code` unless printing fails. */
cli_exit cli_print_json(json_t *report, cli_exit code);

#endif
