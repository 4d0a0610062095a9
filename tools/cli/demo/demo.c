/* `treering demo`: its options and its report. */
#include "demo.h"
#include "cli/command.h"
#include "cli/json_report.h"
#include "cli/statistics.h"
#include "common/memory_network.h"
#include "common/options.h"
#include "common/output.h"
#include "common/setup.h"

#include <stdio.h>
#include <stdlib.h>

static void print_peers(const demo_options *options, const demo_result *result) {
    static const char *const more[] = {[CLI_PEERS] = "",
                                       [CLI_SERVER] = "  received B/s  nodes  converged",
                                       [CLI_RELAY] = "  received B/s  late  input delay"};
    printf("\nseat  checksum          rollbacks  mean depth  deepest  waits  sent B/s  packets/s%s\n",
           more[options->mode]);
    for (uint32_t i = 0; i < options->peers; i++) {
        const peer_result *peer = &result->peers[i];
        const tr_match_stats *stats = &peer->stats;
        printf("%4" PRIu32 "  %016" PRIx64 "  %9" PRIu64 "  %10.1f  %7" PRIu64 "  %5" PRIu64 "  %8.0f  %9.0f", i + 1,
               peer->checksum, stats->rollbacks, cli_mean_depth(stats), stats->deepest_rollback, stats->waits,
               (double)stats->bytes_sent / result->seconds, (double)stats->packets_sent / result->seconds);
        if (options->mode == CLI_SERVER) {
            printf("  %12.0f  %5" PRIu32 "  %9s", (double)stats->bytes_received / result->seconds, peer->nodes,
                   peer->converged ? "yes" : "NO");
        } else if (options->mode == CLI_RELAY) {
            printf("  %12.0f  %4" PRIu64 "  %11" PRIu64, (double)stats->bytes_received / result->seconds,
                   stats->late_inputs, stats->input_delay);
        }
        printf("\n");
    }
}

static void print_text(const demo_options *options, const demo_result *result) {
    static const char *const players[] = {
        [CLI_PEERS] = "peers", [CLI_SERVER] = "clients", [CLI_RELAY] = "players of a relay"};
    static const char *const agreement[] = {[CLI_PEERS] = "peer agrees with the straight run",
                                            [CLI_SERVER] = "client has converged on the server",
                                            [CLI_RELAY] = "player agrees with the relay"};
    const conditions_options *conditions = &options->conditions;
    cli_say("%s: %" PRIu64 " %s, %" PRIu64 " ticks, seed %" PRIu64 "; %g ms each way, %g ms jitter, %g%% loss",
            options->game->name, options->peers, players[options->mode], options->ticks, options->seed,
            conditions->latency_ms, conditions->jitter_ms, conditions->loss_percent);
    print_peers(options, result);
    printf("\n%-11s  %5s  %7s  why\n", "type", "nodes", "rewinds");
    for (const type_result *type = result->types; type < result->types + result->type_count; type++) {
        printf("%-11s  %5" PRIu32 "  %7" PRIu64 "  %s\n", type->name, type->nodes, type->rewinds,
               type->rewinds ? type->reason : "never rewound");
    }
    call_report_print(&result->calls);
    printf("\n%s %s, %016" PRIx64 ".\n", result->agreed ? "Every" : "NOT every", agreement[options->mode],
           result->reference);
}

static bool are_all_confirmed(const demo_options *options, const demo_result *result) {
    bool all = true;
    for (uint32_t i = 0; i < options->peers; i++) {
        all = all && result->peers[i].confirmed;
    }
    return all;
}

static json_t *as_json(const demo_options *options, const demo_result *result) {
    json_t *peers = json_array();
    json_t *types = json_array();
    for (uint32_t i = 0; i < options->peers; i++) {
        const peer_result *peer = &result->peers[i];
        json_t *row = json_pack("{s:i, s:o, s:b}", "seat", (int)i + 1, "checksum", cli_json_hex(peer->checksum),
                                "confirmed", peer->confirmed);
        cli_add_statistics(row, &peer->stats, result->seconds, options->mode);
        if (options->mode == CLI_SERVER) {
            json_object_update_new(
                row, json_pack("{s:b, s:I}", "converged", peer->converged, "nodes", (json_int_t)peer->nodes));
        }
        json_array_append_new(peers, row);
    }
    for (const type_result *type = result->types; type < result->types + result->type_count; type++) {
        json_array_append_new(types, json_pack("{s:s, s:I, s:I, s:s?}", "name", type->name, "nodes",
                                               (json_int_t)type->nodes, "rewinds", (json_int_t)type->rewinds, "reason",
                                               type->rewinds ? type->reason : NULL));
    }
    return json_pack("{s:o, s:s, s:o, s:b, s:b, s:I, s:o, s:o, s:o, s:o}", "game", cli_json_text(options->game->name),
                     "mode", cli_mode_name(options->mode), "seed", cli_json_count(options->seed), "agreed",
                     result->agreed, "confirmed", are_all_confirmed(options, result), "ticks",
                     (json_int_t)options->ticks, "reference", cli_json_hex(result->reference), "peers", peers, "types",
                     types, "systems", call_report_json(&result->calls));
}

static cli_exit play(const demo_options *options, demo_result *result) {
    tr_match_desc match = {.game = options->game, .seats = (uint32_t)options->peers};
    void *setup = cli_make_setup(options->game, options->seed, &match.setup_size);
    if (!setup) {
        return CLI_CHECK_FAILED;
    }
    match.setup = setup;
    tr_network *network = NULL;
    cli_exit code = memory_network_open(options->seed, &options->conditions, &network);
    code = code ? code
                : (options->mode == CLI_PEERS ? demo_play_peers : demo_play_served)(options, &match, network, result);
    result->seconds = network ? (double)tr_network_clock(network, NULL) / CLI_SECOND_NS : 0;
    tr_network_destroy(network);
    free(setup);
    return code;
}

cli_exit cli_demo(int argc, char **argv) {
    static const char *const failures[] = {[CLI_PEERS] = "a peer's checksum differs from the straight run's",
                                           [CLI_SERVER] = "a client has not converged on what the server has",
                                           [CLI_RELAY] =
                                               "a player has desynced, or has not reached the relay's result"};
    bool has_window = false;
    cli_recording recording = {0};
    cli_engine engine = {0};
    demo_options options = {.recording = &recording,
                            .engine = &engine,
                            .peers = 4,
                            .ticks = 3600,
                            .seed = 1,
                            .conditions = {.latency_ms = 60, .jitter_ms = 10, .loss_percent = 5}};
    const cli_option own[] = {
        cli_mode_option(&options.mode),
        {"peers", "N", "players: 2 to 16 peers, 1 to 128 with a relay, or 1 to 256 clients", .whole = &options.peers,
         .min = 2, .max = TR_MAX_PEERS, .counts_seats = true, .seats_of = &options.mode},
        {"ticks", "N", "length of the match", .whole = &options.ticks, .min = 1, .max = CLI_MAX_TICKS},
        {"seed", "N", "for the game, the bots and the network", .whole = &options.seed, .max = UINT64_MAX},
        {"window", "TICKS",
         "the most that a player predicts, and so re-runs in a frame (default 32; more for a client)",
         .whole = &options.window, .min = 1, .max = TR_MAX_WINDOW, .given = &has_window},
        {"record", "FILE", "save the match as a replay", .text = &recording.path, .file = CLI_WRITES_FILE},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    conditions_add_options(&options.conditions, &table);
    engine_add_options(&engine, &table, ENGINE_ROLLS_BACK);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    options.game = common.game;
    code = options.game->bot
               ? CLI_OK
               : cli_complain(CLI_BAD_USAGE, "the game '%s' has no bot to play a demo with", options.game->name);
    demo_result *result = code ? NULL : calloc(1, sizeof *result);
    if (!result) {
        return code ? code : cli_complain(CLI_CHECK_FAILED, "out of memory");
    }
    code = engine_open(&engine);
    code = code ? code : play(&options, result);
    if (code == CLI_OK) {
        if (common.json) {
            code = cli_print_json(as_json(&options, result), code);
        } else {
            print_text(&options, result);
        }
        if (!result->agreed) {
            code = cli_complain(CLI_CHECK_FAILED, "%s", failures[options.mode]);
        } else if (!are_all_confirmed(&options, result)) {
            code = cli_complain(CLI_CHECK_FAILED, "a player's result is unconfirmed");
        }
    }
    call_report_release(&result->calls);
    free(result);
    return cli_recording_status(&recording, engine_close(&engine, code));
}
