/* `treering host`: seat 1 of a new match. */
#include "endpoint.h"
#include "live_match.h"

#include <stdlib.h>

static cli_exit host(const cli_common *common, const endpoint *end, live_options *live, tr_peer_desc desc) {
    live_result result;
    void *setup = cli_make_setup(common->game, live->seed, &desc.match.setup_size);
    if (!setup) {
        return CLI_CHECK_FAILED;
    }
    desc.match.setup = setup;
    desc.transport = end->transport;
    cli_announce_seed(live->seed);
    endpoint_announce(end);
    if (!key_is_given(&end->options->key)) {
        endpoint_invite(end, common, 0, &end->key);
    }
    const cli_exit code = live_play_peer(live, desc, &result);
    free(setup);
    result.seed = &live->seed;
    return code ? code : live_report(common, &result);
}

cli_exit cli_host(int argc, char **argv) {
    uint64_t peers = 2;
    uint64_t ticks = 600;
    endpoint_options where = {.port = ENDPOINT_USUAL_PORT};
    live_options live = {0};
    const cli_option own[] = {
        {"peers", "N", "players, from 2 to 16", .whole = &peers, .min = 2, .max = TR_MAX_PEERS, .counts_seats = true},
        {"ticks", "N", "length of the match, or 0 to play until stopped", .whole = &ticks, .max = CLI_MAX_TICKS},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    endpoint_add_options(&where, &table);
    live_add_options(&live, &table);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    const tr_peer_desc desc = {.match = {.game = common.game, .seats = (uint32_t)peers}, .seat = 1, .ticks = ticks};
    endpoint end = {0};
    cli_catch_stop();
    code = live_check(&live, common.game, true);
    code = code || live.has_seed ? code : cli_draw_seed(&live.seed);
    code = code ? code : endpoint_open(&end, &where, (tr_udp_desc){0}, live.seed);
    code = code ? code : host(&common, &end, &live, desc);
    endpoint_close(&end);
    return cli_recording_status(&live.recording, code);
}
