/* `treering demo`: its options and its report. */

#include "bot_match.h"

#include <stdio.h>
#include <stdlib.h>

static double mean_depth(const tr_match_stats *stats) {
    return stats->rollbacks ? (double)stats->rollback_ticks / (double)stats->rollbacks : 0;
}

static void print_text(const bot_match_options *options, const bot_match_result *result) {
    cli_say("%s: %" PRIu64 " peers, %" PRIu64 " ticks, seed %" PRIu64 "; %g ms each way, %g ms jitter, %g%% loss",
            options->game->name, options->peers, options->ticks, options->seed, options->latency_ms, options->jitter_ms,
            options->loss_percent);
    printf("\nseat  checksum          rollbacks  mean depth  deepest  waits  sent B/s  packets/s\n");
    for (uint32_t i = 0; i < options->peers; i++) {
        const tr_match_stats *stats = &result->peers[i].stats;
        printf("%4" PRIu32 "  %016" PRIx64 "  %9" PRIu64 "  %10.1f  %7" PRIu64 "  %5" PRIu64 "  %8.0f  %9.0f\n", i + 1,
               result->peers[i].checksum, stats->rollbacks, mean_depth(stats), stats->deepest_rollback, stats->waits,
               (double)stats->bytes_sent / result->seconds, (double)stats->packets_sent / result->seconds);
    }
    printf("\n%-10s  %5s  %7s  why\n", "type", "nodes", "rewinds");
    for (const type_result *type = result->types; type < result->types + result->type_count; type++) {
        printf("%-10s  %5" PRIu32 "  %7" PRIu64 "  %s\n", type->name, type->nodes, type->rewinds,
               type->rewinds ? type->reason : "never rewound");
    }
    printf("\n%s the straight run, %016" PRIx64 ".\n",
           result->agreed ? "Every peer agrees with" : "NOT every peer agrees with", result->reference);
}

static json_t *as_json(const bot_match_options *options, const bot_match_result *result) {
    json_t *peers = json_array();
    json_t *types = json_array();
    for (uint32_t i = 0; i < options->peers; i++) {
        const tr_match_stats *stats = &result->peers[i].stats;
        json_array_append_new(
            peers, json_pack("{s:i, s:o, s:I, s:f, s:I, s:I, s:f, s:f}", "seat", (int)i + 1, "checksum",
                             cli_json_hex(result->peers[i].checksum), "rollbacks", (json_int_t)stats->rollbacks,
                             "mean_depth", mean_depth(stats), "max_depth", (json_int_t)stats->deepest_rollback, "waits",
                             (json_int_t)stats->waits, "bytes_per_second", (double)stats->bytes_sent / result->seconds,
                             "packets_per_second", (double)stats->packets_sent / result->seconds));
    }
    for (const type_result *type = result->types; type < result->types + result->type_count; type++) {
        json_array_append_new(types, json_pack("{s:s, s:I, s:I, s:s?}", "name", type->name, "nodes",
                                               (json_int_t)type->nodes, "rewinds", (json_int_t)type->rewinds, "reason",
                                               type->rewinds ? type->reason : NULL));
    }
    return json_pack("{s:b, s:I, s:o, s:o, s:o}", "agreed", result->agreed, "ticks", (json_int_t)options->ticks,
                     "reference", cli_json_hex(result->reference), "peers", peers, "types", types);
}

cli_exit cli_demo(int argc, char **argv) {
    bot_match_options options = {
        .peers = 4, .ticks = 3600, .seed = 1, .latency_ms = 60, .jitter_ms = 10, .loss_percent = 5};

    const cli_option table[] = {
        {"peers", "N", "players, from 2 to 16", .whole = &options.peers, .min = 2, .max = TR_MAX_PEERS},
        {"ticks", "N", "length of the match", .whole = &options.ticks, .min = 1, .max = 10000000},
        {"latency", "MS", "delay one way", .decimal = &options.latency_ms, .max = 5000},
        {"jitter", "MS", "how far each delay may be from that", .decimal = &options.jitter_ms, .max = 5000},
        {"loss", "PERCENT", "share of packets lost", .decimal = &options.loss_percent, .max = 100},
        {"seed", "N", "for the game, the bots and the network", .whole = &options.seed, .max = UINT64_MAX},
        {"record", "FILE", "save the match as a replay", .text = &options.record},
    };
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table, CLI_COUNT_OF(table), &common, &code)) {
        return code;
    }
    options.game = common.game;
    if (!options.game->bot) {
        return cli_complain(CLI_BAD_USAGE, "the game '%s' has no bot to play a demo with", options.game->name);
    }
    bot_match_result *result = calloc(1, sizeof *result);
    if (!result) {
        return cli_complain(CLI_CHECK_FAILED, "out of memory");
    }
    code = bot_match_play(&options, result);
    if (code == CLI_OK) {
        if (common.json) {
            code = cli_print_json(as_json(&options, result), code);
        } else {
            print_text(&options, result);
        }
        if (!result->agreed) {
            code = cli_complain(CLI_CHECK_FAILED, "a peer's checksum differs from the straight run's");
        }
    }
    free(result);
    return code;
}
