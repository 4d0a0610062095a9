/* What the report of any peer or client says of its match. */
#ifndef STATISTICS_H
#define STATISTICS_H

#include "common/option_table.h"

#include "json_report.h"

double cli_mean_depth(const tr_match_stats *stats);
/* Adds the statistics to a JSON object. `served` is for a client. */
void cli_add_statistics(json_t *report, const tr_match_stats *stats, double seconds, cli_mode mode);

#endif
