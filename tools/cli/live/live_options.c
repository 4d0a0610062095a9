#include "common/destinations.h"
#include "common/enquirer.h"
#include "common/options.h"
#include "common/output.h"
#include "live_match.h"

void live_add_options(live_options *options, cli_table *table) {
    const cli_option own[] = {
        {"seed", "N", "for the bot and the conditions, and a host's game (default: 1, or a host's fresh one)",
         .whole = &options->seed, .max = UINT64_MAX, .given = &options->has_seed},
        {"wait", "SECONDS", "for the start (default 120), and for an answer or a free seat (default 10)",
         .decimal = &options->wait_seconds, .max = 1000000, .given = &options->has_wait},
        {"record", "FILE", "save the match as a replay", .text = &options->recording.path, .file = CLI_WRITES_FILE},
        {"failures", "FOLDER", "where a desync leaves both states (default: here)", .text = &options->failures},
    };
    cli_table_add(table, own, CLI_COUNT_OF(own));
    engine_add_options(&options->engine, table, ENGINE_ROLLS_BACK);
}

uint64_t live_wait_ns(const live_options *options, uint64_t seconds) {
    return options->has_wait ? (uint64_t)(options->wait_seconds * CLI_SECOND_NS) : seconds * CLI_SECOND_NS;
}

cli_exit live_check(const live_options *options, const tr_game *game, bool needs_bot) {
    if (needs_bot && !game->bot) {
        return cli_complain(CLI_BAD_USAGE, "the game '%s' has no bot to play with", game->name);
    }
    return cli_require_folder(options->failures);
}

cli_exit live_open_endpoint(live_options *options, endpoint *end, const endpoint_options *where,
                            const via_options *meeting) {
    return meeting->address ? via_open(&options->via, meeting, end, where, options->seed,
                                       live_wait_ns(options, ENQUIRER_TIMEOUT_SECONDS))
                            : endpoint_open(end, where, (tr_udp_desc){0}, options->seed);
}
