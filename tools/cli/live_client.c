#include "live_match.h"

typedef struct player {
    const live_options *options;
    const tr_client_desc *desc;
    live_result *result;
    cli_player own;
    bool dismissed;
    uint64_t started_ns;
    uint64_t progress_ns; /* when it was created, or result->tick last moved */
} player;

static cli_exit hear(player *p, const tr_match_event *event, uint64_t now) {
    live_result *result = p->result;
    if (!result->started && cli_is_refused(&p->own, event)) {
        result->refusal = *event;
        p->dismissed = true;
        return CLI_OK;
    }
    if (event->kind == TR_MATCH_STARTED && !result->started) {
        result->started = true;
        p->started_ns = p->progress_ns = now;
    }
    p->dismissed |= event->kind == TR_MATCH_DISCONNECTED || event->kind == TR_MATCH_REFUSED;
    const bool turned_out = p->dismissed && !tr_client_finished(p->own.client) && event->why != TR_BYE_ENDED;
    return cli_complain(turned_out ? CLI_CHECK_FAILED : CLI_OK, "%s", event->message);
}

static cli_exit update(player *p, uint64_t now) {
    live_result *result = p->result;
    const tr_error *error = cli_update_player(&p->own, now);
    if (error) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error->message);
    }
    cli_exit code = CLI_OK;
    for (tr_match_event event; !code && tr_client_poll(p->own.client, &event);) {
        code = hear(p, &event, now);
    }
    const tr_tick final = tr_final_tick(tr_client_world(p->own.client));
    p->progress_ns = final == result->tick ? p->progress_ns : now;
    result->tick = final;
    if (result->started && p->desc->ticks) {
        cli_progress("playing", final - p->desc->match.first_tick, p->desc->ticks);
    }
    return code;
}

static cli_exit give_up(const player *p, uint64_t wait_ns) {
    const double seconds = (double)wait_ns / CLI_SECOND_NS;
    return p->result->started
               ? cli_complain(CLI_CHECK_FAILED, "the server has sent no new state for %g s after tick %" PRIu64,
                              seconds, p->result->tick)
               : cli_complain(CLI_CHECK_FAILED, "the match did not start within %g s", seconds);
}

/* Having finished, it stays until it is dismissed: a server reports the views of those who are still there. */
static cli_exit play(player *p) {
    while (cli_next_frame()) {
        const uint64_t now = cli_now();
        const cli_exit code = update(p, now);
        if (code || p->dismissed) {
            return code;
        }
        const uint64_t wait_ns = live_wait_ns(p->options, p->result->started ? LIVE_STALL_SECONDS : LIVE_WAIT_SECONDS);
        if (now - p->progress_ns > wait_ns) {
            return tr_client_finished(p->own.client) ? CLI_OK : give_up(p, wait_ns);
        }
    }
    return CLI_OK;
}

static void sum_up(const player *p) {
    live_result *result = p->result;
    const tr_view_summary view = tr_client_get_view(p->own.client);
    result->finished = tr_client_finished(p->own.client);
    result->seat = tr_client_seat(p->own.client);
    result->checksum = view.checksum;
    result->nodes = view.nodes;
    result->seconds = (double)(cli_now() - p->started_ns) / CLI_SECOND_NS;
    result->stats = tr_client_get_stats(p->own.client);
}

cli_exit live_play_client(const live_options *options, tr_client_desc desc, live_result *result) {
    player p = {
        .options = options, .desc = &desc, .result = result, .own.seed = options->seed, .progress_ns = cli_now()};
    *result = (live_result){.served = true};
    cli_exit code = cli_start_client(&p.own, desc);
    code = code ? code : play(&p);
    if (!code && result->started) {
        sum_up(&p);
    }
    tr_client_destroy(p.own.client);
    return code;
}
