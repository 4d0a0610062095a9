/* `treering join`: a seat in the match at an address, which says what that match is. */
#include "cli/command.h"
#include "common/destinations.h"
#include "common/endpoint.h"
#include "common/enquirer.h"
#include "common/key.h"
#include "common/options.h"
#include "common/output.h"
#include "common/real_time.h"
#include "common/recording.h"
#include "live_match.h"

typedef struct joiner {
    cli_common common;
    live_options live;
    uint64_t seat, window;
    bool has_seat, has_window;
    enquirer enquirer;
} joiner;

static tr_peer_desc describe_peer(const joiner *j) {
    tr_peer_desc desc = enquirer_describe_peer(&j->enquirer);
    desc.window = j->has_window ? (uint32_t)j->window : desc.window;
    return desc;
}

/* A joiner on the host's machine reaches the host from loopback, but no peer on another machine can reach the joiner.
 */
static cli_exit play_peer(joiner *j, live_result *result) {
    const endpoint *end = j->enquirer.end;
    const tr_peer_desc desc = describe_peer(j);
    const cli_exit code = live_play_peer(&j->live, desc, result);
    const bool on_loopback = !end->options->bind && tr_udp_port(end->udp) != 0;
    return code == CLI_CHECK_FAILED && !result->started && on_loopback && !desc.relay && desc.match.seats > 2
               ? cli_complain(code, "if a player is on another machine, add --bind 0.0.0.0 here too")
               : code;
}

static cli_exit attempt(joiner *j, live_result *result) {
    *result = (live_result){0};
    const cli_exit code = enquirer_find_seat(&j->enquirer);
    if (code || cli_stopped()) {
        return code;
    }
    if (j->has_window && enquirer_mode(&j->enquirer) != CLI_RELAY) {
        return cli_complain(CLI_BAD_USAGE, "--window is for the players of a relay, and %s is none",
                            j->enquirer.address);
    }
    return enquirer_mode(&j->enquirer) == CLI_SERVER
               ? live_play_client(&j->live, enquirer_describe_client(&j->enquirer), result)
               : play_peer(j, result);
}

static cli_exit join(joiner *j) {
    cli_exit code = cli_stopped() ? CLI_OK : enquirer_begin(&j->enquirer);
    while (!code) {
        live_result result;
        code = attempt(j, &result);
        if (code || !result.refusal.kind) {
            return code ? code : live_report(&j->common, &result);
        }
        code = enquirer_retry(&j->enquirer, &result.refusal);
    }
    return code;
}

cli_exit cli_join(int argc, char **argv) {
    endpoint end = {0};
    endpoint_options where = {0};
    via_options meeting = {0};
    joiner j = {.live.seed = 1, .enquirer.end = &end};
    const cli_option own[] = {
        {NULL, "HOST:PORT", "a server, a relay, a host, or once its match runs any peer; none with --via",
         .text = &j.enquirer.address, .optional = true},
        {"seat", "N", "take this seat, and not the first free one", .whole = &j.seat, .min = 1, .max = TR_MAX_SEATS,
         .given = &j.has_seat},
        {"spectate", NULL, "watch peers or a relay, without a seat", .flag = &j.enquirer.spectates},
        {"window", "TICKS", "with a relay, the most to predict, and so to re-run in a frame (default 32)",
         .whole = &j.window, .min = 1, .max = TR_MAX_WINDOW, .given = &j.has_window},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    endpoint_add_options(&where, &table);
    via_add_options(&meeting, &table);
    live_add_options(&j.live, &table);
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &j.common, &code)) {
        return code;
    }
    j.live.program = argv[0];
    if (!j.enquirer.address == !meeting.address) {
        return cli_complain(CLI_BAD_USAGE, "join needs HOST:PORT or --via%s; try --help",
                            meeting.address ? ", and not both" : "");
    }
    if (via_check(&meeting, where.port != 0) || key_require(&where.key, "join")) {
        return CLI_BAD_USAGE;
    }
    if (j.has_seat && j.enquirer.spectates) {
        return cli_complain(CLI_BAD_USAGE, "give --seat or --spectate, not both");
    }
    j.enquirer.seat = (tr_seat)j.seat;
    j.enquirer.records = j.live.recording.path != NULL;
    j.enquirer.game = j.common.game;
    j.enquirer.timeout_ns = live_wait_ns(&j.live, ENQUIRER_TIMEOUT_SECONDS);
    cli_catch_stop();
    code = live_check(&j.live, j.common.game, !j.enquirer.spectates);
    code = code ? code : cli_require_file(j.live.recording.path);
    code = code ? code : engine_open(&j.live.engine);
    code = code ? code : live_open_endpoint(&j.live, &end, &where, &meeting);
    code = code || !j.live.via ? code : via_find_player(j.live.via, j.enquirer.timeout_ns, &j.enquirer.address);
    code = code ? code : join(&j);
    enquirer_release(&j.enquirer);
    endpoint_close(&end);
    via_close(j.live.via);
    return cli_recording_status(&j.live.recording, engine_close(&j.live.engine, code));
}
