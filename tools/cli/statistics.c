#include "statistics.h"

double cli_mean_depth(const tr_match_stats *stats) {
    return stats->rollbacks ? (double)stats->rollback_ticks / (double)stats->rollbacks : 0;
}

void cli_add_statistics(json_t *report, const tr_match_stats *stats, double seconds, cli_mode mode) {
    json_object_update_new(
        report, json_pack("{s:I, s:f, s:I, s:I, s:f, s:f}", "rollbacks", (json_int_t)stats->rollbacks, "mean_depth",
                          cli_mean_depth(stats), "max_depth", (json_int_t)stats->deepest_rollback, "waits",
                          (json_int_t)stats->waits, "bytes_per_second", (double)stats->bytes_sent / seconds,
                          "packets_per_second", (double)stats->packets_sent / seconds));
    if (mode == CLI_RELAY) {
        json_object_set_new(report, "input_delay", json_integer((json_int_t)stats->input_delay));
    }
    if (mode != CLI_PEERS) {
        json_object_update_new(report, json_pack("{s:f, s:I}", "bytes_received_per_second",
                                                 (double)stats->bytes_received / seconds, "late_inputs",
                                                 (json_int_t)stats->late_inputs));
    }
}
