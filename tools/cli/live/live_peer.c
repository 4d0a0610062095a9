#include "common/output.h"
#include "common/player.h"
#include "common/real_time.h"
#include "common/recording.h"
#include "live_match.h"

#include <string.h>

enum { EXPLAIN_SECONDS = 10, LINGER_SECONDS = 2, PATH_SIZE = 4096 };

typedef struct live_peer {
    live_options *options;
    const tr_peer_desc *desc;
    live_result *result;
    cli_player player;
    uint64_t created_ns, started_ns;
    uint64_t leave_ns; /* after a desync among peers */
    bool has_saved;    /* the states of a desync */
} live_peer;

/* Saves both sides of a desync. The files' names hold both seats, since several processes may share the folder. */
static void save_states(const live_peer *p, tr_seat other) {
    const tr_snapshot *states[2];
    char paths[2][PATH_SIZE];
    tr_error error = {0};
    char name[8] = "relay";
    if (other != TR_SERVER) {
        (void)snprintf(name, sizeof name, "%d", other);
    }
    if (tr_peer_get_desync(p->player.peer, other, &states[0], &states[1])) {
        error = *tr_peer_error(p->player.peer);
    }
    for (size_t i = 0; i < 2 && !error.status; i++) {
        (void)snprintf(paths[i], sizeof paths[i], "%s/desync-%d-%s-%s.snapshot",
                       p->options->failures ? p->options->failures : ".", p->desc->seat, name, i ? "theirs" : "ours");
        if (!cli_keep_earlier(paths[i])) {
            return;
        }
        error.status = tr_snapshot_save(states[i], &(tr_file){.path = paths[i]}, &error);
    }
    if (error.status) {
        cli_complain(CLI_OK, "cannot save both states: %s", error.message);
    } else {
        cli_complain(CLI_OK, "saved both states for `treering diff`: %s %s", paths[0], paths[1]);
        char view[CLI_COMMAND_SIZE];
        cli_complain(CLI_OK, "to see what differs, run: %s",
                     cli_view_command(view, &(cli_common){.program = p->options->program}, paths[0], paths[1], NULL));
    }
}

/* Of our own seat, a relay's TR_MATCH_DISCONNECTED is about the connection. */
static bool ends_connection(const live_peer *p, const tr_match_event *event) {
    return p->desc->relay &&
           (event->kind == TR_MATCH_REFUSED || (event->kind == TR_MATCH_DISCONNECTED && event->seat == p->desc->seat));
}

static void handle_event(live_peer *p, const tr_match_event *event, uint64_t now) {
    live_result *result = p->result;
    if (!result->started && player_is_refused(&p->player, event)) {
        result->refusal = *event;
        return;
    }
    cli_complain(CLI_OK, "%s%s", event->kind == TR_MATCH_REFUSED ? "refused: " : "", event->message);
    result->was_dropped |= ends_connection(p, event) && event->why != TR_BYE_ENDED;
    switch (event->kind) {
    case TR_MATCH_STARTED:
        /* A late joiner starts again with each new state. It plays even if it cannot record, since others wait for it.
         */
        (void)cli_start_recording(&p->options->recording, player_world(&p->player));
        if (result->started) {
            break;
        }
        result->started = true;
        result->refusal = (tr_match_event){0};
        /* Founders start only when all are connected, so earlier disconnections no longer count. */
        memset(result->absent, 0, p->player.founder ? sizeof result->absent : 0);
        p->started_ns = p->result->progress_ns = now;
        break;
    case TR_MATCH_REJOINING:
        memset(result->absent, 0, sizeof result->absent);
        break;
    case TR_MATCH_DISCONNECTED:
    case TR_MATCH_JOINED:
        result->absent[event->seat] = event->kind == TR_MATCH_DISCONNECTED && !ends_connection(p, event);
        break;
    case TR_MATCH_DESYNC:
        p->leave_ns = result->desync ? p->leave_ns : now + EXPLAIN_SECONDS * CLI_SECOND_NS;
        result->desync = true;
        break;
    case TR_MATCH_DESYNC_EXPLAINED:
        /* A relay may put us right again and again, and the first states tell the most. */
        if (!p->desc->relay || !p->has_saved) {
            save_states(p, event->seat);
        }
        p->has_saved = true;
        /* Our state may still be on its way to the other side. */
        p->leave_ns = now + LINGER_SECONDS * CLI_SECOND_NS;
        break;
    default:
        break;
    }
}

static cli_exit give_up_on_start(const live_peer *p, double seconds) {
    char missing[4 * TR_MAX_PEERS] = "";
    size_t count = 0;
    for (uint32_t seat = 1; p->player.founder && seat <= p->desc->match.seats; seat++) {
        if (seat != p->desc->seat && !tr_peer_get_link_stats(p->player.peer, (tr_seat)seat).connected) {
            const size_t length = strlen(missing);
            (void)snprintf(missing + length, sizeof missing - length, "%s %" PRIu32, count++ ? "," : "", seat);
        }
    }
    return cli_complain(CLI_CHECK_FAILED, "the match did not start within %g s%s%s%s", seconds,
                        count ? "; still waiting for seat" : "", count > 1 ? "s" : "", missing);
}

static cli_exit check_time(const live_peer *p, uint64_t now) {
    const live_result *result = p->result;
    const uint64_t wait = live_wait_ns(p->options, LIVE_WAIT_SECONDS);
    const double seconds = (double)wait / CLI_SECOND_NS;
    if (!result->started) {
        return now - p->created_ns > wait ? give_up_on_start(p, seconds) : CLI_OK;
    }
    if (p->desc->seat && !result->seat && now - p->started_ns > wait) {
        return cli_complain(CLI_CHECK_FAILED, "seat %d did not come free within %g s", p->desc->seat, seconds);
    }
    return now - p->result->progress_ns > LIVE_STALL_SECONDS * CLI_SECOND_NS
               ? cli_complain(CLI_CHECK_FAILED, "the match has stood still for %d s after tick %" PRIu64,
                              LIVE_STALL_SECONDS, result->tick)
               : CLI_OK;
}

/* The links may have closed by the time of the report, so it has how each was last seen. */
static void note_paths(const live_peer *p) {
    const tr_transport *transport = &p->desc->transport;
    for (uint32_t seat = 1; seat <= TR_MAX_PEERS; seat++) {
        char address[TR_MAX_ADDRESS + 1];
        const tr_link_stats link = tr_peer_get_link_stats(p->player.peer, (tr_seat)seat);
        const via_path path =
            link.connected && transport->address(transport->user, link.connection, address, sizeof address)
                ? via_path_to(p->options->via, address)
                : VIA_NO_PATH;
        p->result->paths[seat] = path ? path : p->result->paths[seat];
    }
}

static cli_exit update(live_peer *p, uint64_t now) {
    live_result *result = p->result;
    const tr_error *error = player_update(&p->player, cli_now());
    if (error) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error->message);
    }
    result->seat = p->player.seat;
    result->outcome = player_result(&p->player);
    for (tr_match_event event; player_poll(&p->player, &event);) {
        handle_event(p, &event, now);
    }
    if (p->options->via) {
        note_paths(p);
        /* Before the start, only the host can offer a seat. */
        via_take_joiners(p->options->via, p->player.founder == 1 || result->seat);
    }
    cli_watch_recording(&p->options->recording);
    live_note_progress(result, player_world(&p->player), &p->desc->match, p->desc->ticks, now);
    /* A relay may hold the first ticks back from a spectator for an hour. */
    if (p->desc->relay && !p->desc->seat && player_link(&p->player).connected) {
        result->progress_ns = now;
    }
    return CLI_OK;
}

static bool is_over(const live_peer *p, uint64_t now) {
    const live_result *result = p->result;
    if (p->desc->relay || result->outcome.reason == TR_CUT_OFF) {
        return result->outcome.state != TR_RESULT_PENDING;
    }
    return result->refusal.kind || (result->desync ? now >= p->leave_ns : player_finished(&p->player));
}

static cli_exit play(live_peer *p) {
    cli_exit code = CLI_OK;
    while (!code && cli_next_frame()) {
        const uint64_t now = cli_awake();
        code = update(p, now);
        if (code || is_over(p, now)) {
            break;
        }
        code = check_time(p, now);
    }
    return code;
}

static cli_exit fill_result(const live_peer *p) {
    live_result *result = p->result;
    tr_world *world = player_world(&p->player);
    result->finished = p->desc->ticks && result->tick - p->desc->match.first_tick == p->desc->ticks;
    result->seconds = (double)(cli_awake() - p->started_ns) / CLI_SECOND_NS;
    result->stats = player_stats(&p->player);
    if (result->finished && p->desc->seat && !result->seat) {
        cli_complain(CLI_OK, "the match ended before seat %d could be taken, so it was only watched", p->desc->seat);
    }
    if (tr_checksum(world, result->tick, &result->checksum)) {
        return cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message);
    }
    return call_report_add(&result->calls, world);
}

cli_exit live_play_peer(live_options *options, tr_peer_desc desc, live_result *result) {
    live_peer p = {.options = options,
                   .desc = &desc,
                   .result = result,
                   .player = {.seed = options->seed, .engine = &options->engine},
                   .created_ns = cli_awake()};
    *result = (live_result){.mode = desc.relay ? CLI_RELAY : CLI_PEERS, .endless = !desc.ticks};
    cli_exit code = player_start_peer(&p.player, desc);
    /* A late joiner has nothing to record until it has started. */
    code = code || !(p.player.founder || desc.relay)
               ? code
               : cli_start_recording(&options->recording, player_world(&p.player));
    code = code ? code : play(&p);
    code = code || !result->started ? code : fill_result(&p);
    cli_stop_recording(&options->recording);
    player_stop(&p.player);
    return code;
}
