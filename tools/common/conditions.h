/* Simulated network conditions, in the units of the command line. */
#ifndef CONDITIONS_H
#define CONDITIONS_H

#include "option_table.h"

typedef struct conditions_options {
    double latency_ms, jitter_ms, loss_percent;
} conditions_options;

void conditions_add_options(conditions_options *options, cli_table *table);
tr_conditions conditions_of(const conditions_options *options);

#endif
