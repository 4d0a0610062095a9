#include "conditions.h"
#include "options.h"

void conditions_add_options(conditions_options *options, cli_table *table) {
    const cli_option own[] = {
        {"latency", "MS", "delay one way", .decimal = &options->latency_ms, .max = 5000},
        {"jitter", "MS", "how far each delay may be from that", .decimal = &options->jitter_ms, .max = 5000},
        {"loss", "PERCENT", "share of packets lost", .decimal = &options->loss_percent, .max = 100},
    };
    cli_table_add(table, own, CLI_COUNT_OF(own));
}

tr_conditions conditions_of(const conditions_options *options) {
    return (tr_conditions){.latency_us = (uint32_t)(options->latency_ms * 1e3),
                           .jitter_us = (uint32_t)(options->jitter_ms * 1e3),
                           .loss_ppm = (uint32_t)(options->loss_percent * 1e4)};
}
