/* `treering join`: a seat in the match at an address, which says what that match is. */
#include "enquirer.h"
#include "live_match.h"

enum { PATIENCE_SECONDS = 10 };

typedef struct joiner {
    cli_common common;
    live_options live;
    uint64_t seat;
    bool has_seat, spectate;
    enquirer asking;
} joiner;

static cli_exit attempt(joiner *j, live_result *result) {
    *result = (live_result){0};
    cli_exit code = enquirer_ask(&j->asking, !j->has_seat && !j->spectate);
    if (code || cli_stopped()) {
        return code;
    }
    code = enquirer_check_seat(&j->asking);
    if (code) {
        return code;
    }
    return j->asking.answer.is_server ? live_play_client(&j->live, enquirer_describe_client(&j->asking), result)
                                      : live_play_peer(&j->live, enquirer_describe_peer(&j->asking), result);
}

/* A refusal over a seat may pass, since the others hold a killed process's for some seconds. A mismatch will not. */
static cli_exit keep_trying(joiner *j) {
    live_result result;
    for (uint64_t deadline = 0;; enquirer_pause(&j->asking)) {
        const cli_exit code = attempt(j, &result);
        if (code || !result.refusal.kind) {
            return code ? code : live_report(&j->common, &result);
        }
        if (result.refusal.why == TR_BYE_MISMATCH || (deadline && cli_now() >= deadline)) {
            return cli_complain(CLI_CHECK_FAILED, "cannot join: %s", result.refusal.message);
        }
        if (!deadline) {
            cli_complain(CLI_OK, "%s; trying again", result.refusal.message);
            deadline = cli_now() + j->asking.patience_ns;
        }
    }
}

static cli_exit join(joiner *j) {
    /* It asks for no seat yet, since one is kept for whoever asks, even with the wrong game. */
    cli_exit code = enquirer_ask(&j->asking, false);
    if (code || cli_stopped()) {
        return code ? code : live_report(&j->common, &(live_result){0});
    }
    if (j->asking.answer.is_server) {
        code = j->spectate ? cli_complain(CLI_BAD_USAGE, "%s is a server, which has no spectators", j->asking.address)
                           : enquirer_prepare_for_server(&j->asking, j->live.record != NULL);
    }
    return code ? code : keep_trying(j);
}

cli_exit cli_join(int argc, char **argv) {
    endpoint end = {0};
    endpoint_options where = {0};
    joiner j = {.live.seed = 1, .asking.end = &end};
    const cli_option own[] = {
        {NULL, "HOST:PORT", "a server, a host, or once its match runs any peer", .text = &j.asking.address},
        {"seat", "N", "take this seat, and not the first free one", .whole = &j.seat, .min = 1, .max = TR_MAX_SEATS,
         .given = &j.has_seat},
        {"spectate", NULL, "watch peers, without a seat", .flag = &j.spectate},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    endpoint_add_options(&where, &table);
    live_add_options(&j.live, &table);
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &j.common, &code)) {
        return code;
    }
    if (!key_is_given(&where.key)) {
        return cli_complain(CLI_BAD_USAGE, "join needs the match's key: give --key or --key-file");
    }
    if (j.has_seat && j.spectate) {
        return cli_complain(CLI_BAD_USAGE, "give --seat or --spectate, not both");
    }
    j.asking.seat = (tr_seat)j.seat;
    j.asking.game = j.common.game;
    j.asking.patience_ns = live_wait_ns(&j.live, PATIENCE_SECONDS);
    cli_catch_stop();
    code = live_check(&j.live, j.common.game, !j.spectate);
    code = code ? code : endpoint_open(&end, &where, (tr_udp_desc){0}, j.live.seed);
    code = code ? code : join(&j);
    enquirer_release(&j.asking);
    endpoint_close(&end);
    return code;
}
