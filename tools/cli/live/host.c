/* `treering host`: seat 1 of a new or resumed match. */
#include "cli/command.h"
#include "common/endpoint.h"
#include "common/key.h"
#include "common/options.h"
#include "common/real_time.h"
#include "common/recording.h"
#include "common/setup.h"
#include "live_match.h"
#include "match_start.h"

static void announce(const cli_common *common, const endpoint *end, const via_options *meeting) {
    const bool invites = !key_is_given(&end->options->key);
    if (meeting->address) {
        via_announce(meeting, end, common, invites);
        return;
    }
    endpoint_announce(end);
    if (invites) {
        endpoint_invite(end, common, 0, &end->key);
    }
}

static cli_exit host(const cli_common *common, const endpoint *end, const via_options *meeting, live_options *live,
                     const match_start *start, uint64_t ticks) {
    const tr_peer_desc desc = {
        .match = start->match, .seat = 1, .transport = end->transport, .ticks = ticks, .from = start->from};
    live_result result;
    match_start_announce(start, live->seed);
    announce(common, end, meeting);
    const cli_exit code = live_play_peer(live, desc, &result);
    result.seed = start->from ? NULL : &live->seed;
    return code ? code : live_report(common, &result);
}

cli_exit cli_host(int argc, char **argv) {
    uint64_t ticks = 600;
    match_start start = {.seats = 2};
    endpoint_options where = {.port = ENDPOINT_DEFAULT_PORT};
    via_options meeting = {0};
    live_options live = {0};
    const cli_option own[] = {
        {"peers", "N", "players, from 2 to 16 (default 2)", .whole = &start.seats, .min = 2, .max = TR_MAX_PEERS,
         .given = &start.has_seats, .counts_seats = true},
        {"ticks", "N", "ticks to play, or 0 to play until stopped", .whole = &ticks, .max = CLI_MAX_TICKS},
        match_start_option(&start),
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    endpoint_add_options(&where, &table);
    via_add_options(&meeting, &table);
    live_add_options(&live, &table);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    live.program = argv[0];
    endpoint end = {0};
    cli_catch_stop();
    code = live_check(&live, common.game, true);
    code = code ? code : via_check(&meeting, where.port != ENDPOINT_DEFAULT_PORT);
    code = code ? code : engine_open(&live.engine);
    code = code || live.has_seed ? code : cli_draw_seed(&live.seed);
    code = code ? code : match_start_prepare(&start, &common, live.seed, 2, TR_MAX_PEERS);
    code = code ? code : live_open_endpoint(&live, &end, &where, &meeting);
    code = code ? code : host(&common, &end, &meeting, &live, &start, ticks);
    endpoint_close(&end);
    via_close(live.via);
    match_start_release(&start);
    return cli_recording_status(&live.recording, engine_close(&live.engine, code));
}
