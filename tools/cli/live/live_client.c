#include "common/output.h"
#include "common/player.h"
#include "common/real_time.h"
#include "live_match.h"

typedef struct live_client {
    const live_options *options;
    const tr_client_desc *desc;
    live_result *result;
    cli_player player;
    bool disconnected;
    uint64_t started_ns;
} live_client;

static cli_exit handle_event(live_client *p, const tr_match_event *event, uint64_t now) {
    live_result *result = p->result;
    if (!result->started && player_is_refused(&p->player, event)) {
        result->refusal = *event;
        p->disconnected = true;
        return CLI_OK;
    }
    if (event->kind == TR_MATCH_STARTED && !result->started) {
        result->started = true;
        p->started_ns = p->result->progress_ns = now;
    }
    p->disconnected |= event->kind == TR_MATCH_DISCONNECTED || event->kind == TR_MATCH_REFUSED;
    const bool dropped = p->disconnected && !player_finished(&p->player) && event->why != TR_BYE_ENDED;
    return cli_complain(dropped ? CLI_CHECK_FAILED : CLI_OK, "%s", event->message);
}

static cli_exit update(live_client *p, uint64_t now) {
    live_result *result = p->result;
    const tr_error *error = player_update(&p->player, cli_now());
    if (error) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error->message);
    }
    cli_exit code = CLI_OK;
    for (tr_match_event event; !code && player_poll(&p->player, &event);) {
        code = handle_event(p, &event, now);
    }
    result->outcome = player_result(&p->player);
    live_note_progress(result, player_world(&p->player), &p->desc->match, p->desc->ticks, now);
    return code;
}

static cli_exit give_up(const live_client *p, uint64_t wait_ns) {
    const double seconds = (double)wait_ns / CLI_SECOND_NS;
    return p->result->started
               ? cli_complain(CLI_CHECK_FAILED, "the server has sent no new state for %g s after tick %" PRIu64,
                              seconds, p->result->tick)
               : cli_complain(CLI_CHECK_FAILED, "the match did not start within %g s", seconds);
}

/* A client that has finished stays until it is disconnected, since a server reports only on connected clients. */
static cli_exit play(live_client *p) {
    while (cli_next_frame()) {
        const uint64_t now = cli_awake();
        const cli_exit code = update(p, now);
        if (code || p->disconnected) {
            return code;
        }
        const uint64_t wait_ns = live_wait_ns(p->options, p->result->started ? LIVE_STALL_SECONDS : LIVE_WAIT_SECONDS);
        if (now - p->result->progress_ns > wait_ns) {
            return player_finished(&p->player) ? CLI_OK : give_up(p, wait_ns);
        }
    }
    return CLI_OK;
}

static cli_exit fill_result(const live_client *p) {
    live_result *result = p->result;
    const tr_view_summary view = tr_client_get_view(p->player.client);
    result->finished = player_finished(&p->player);
    result->seat = tr_client_seat(p->player.client);
    result->checksum = view.checksum;
    result->nodes = view.nodes;
    result->seconds = (double)(cli_awake() - p->started_ns) / CLI_SECOND_NS;
    result->stats = player_stats(&p->player);
    return call_report_add(&result->calls, player_world(&p->player));
}

cli_exit live_play_client(live_options *options, tr_client_desc desc, live_result *result) {
    live_client p = {.options = options,
                     .desc = &desc,
                     .result = result,
                     .player = {.seed = options->seed, .engine = &options->engine}};
    *result = (live_result){.mode = CLI_SERVER, .endless = !desc.ticks, .progress_ns = cli_awake()};
    cli_exit code = player_start_client(&p.player, desc);
    code = code ? code : play(&p);
    code = code || !result->started ? code : fill_result(&p);
    player_stop(&p.player);
    return code;
}
