/* `treering serve`: a dedicated server. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/endpoint.h"
#include "common/engine.h"
#include "common/options.h"
#include "common/output.h"
#include "common/real_time.h"
#include "common/recording.h"
#include "common/server.h"
#include "common/setup.h"
#include "match_start.h"
#include "server_log.h"

/* Spare connections are for enquiries, and for clients whose last connection has yet to time out. */
enum { SETTLING_SECONDS = 10, SPARE_CONNECTIONS = 64 };

typedef struct serve_command {
    cli_common common;
    match_start start;
    uint64_t ticks, min_clients, seed;
    double wait_seconds;
    bool has_wait, has_seed, has_log;
    bool relay, has_relay_option;
    double spectator_seconds;
    uint64_t max_spectators, seats_per_key;
    double log_seconds, drain_seconds;
    server_log log;
    server_phase phase;
    uint64_t drain_ends_ns;
    cli_recording recording;
    cli_engine engine;
    endpoint end;
    tr_server *server;
} serve_command;

static uint64_t ticks_played(const serve_command *s) {
    return tr_now(tr_server_world(s->server)) - s->start.match.first_tick;
}

static bool reached_last_tick(const serve_command *s) {
    return s->ticks && ticks_played(s) == s->ticks;
}

/* Sleeps until the next update. False if it is time to stop, after a signal or at the end of a drain. A second SIGTERM
 * does not end a drain, since a supervisor may signal both the server and a script that passes signals on. */
static bool await_frame(serve_command *s) {
    if (cli_next_frame()) {
        return true;
    }
    if (s->phase == SERVER_WAITING || s->drain_seconds == 0 || cli_interrupted()) {
        return false;
    }
    if (s->phase == SERVER_PLAYING) {
        s->phase = SERVER_DRAINING;
        s->drain_ends_ns = cli_now() + (uint64_t)(s->drain_seconds * CLI_SECOND_NS);
        tr_server_drain(s->server);
        server_log_draining(&s->log, s->drain_seconds);
    }
    /* After the last tick, delayed spectators still need the rest. */
    return cli_now() < s->drain_ends_ns && (server_count_players(s->server) > 0 || reached_last_tick(s));
}

static cli_exit run(serve_command *s) {
    const uint64_t created_ns = cli_awake();
    uint64_t playing_ns = created_ns;
    while (!tr_server_finished(s->server) && await_frame(s)) {
        const uint64_t began_ns = cli_now();
        const uint64_t now = cli_awake();
        playing_ns = reached_last_tick(s) ? playing_ns : now;
        if (server_update(s->server, began_ns)) {
            return CLI_CHECK_FAILED;
        }
        cli_watch_recording(&s->recording);
        for (tr_match_event event; tr_server_poll(s->server, &event);) {
            s->phase = event.kind == TR_MATCH_STARTED ? SERVER_PLAYING : s->phase;
            server_log_event(&s->log, &event);
        }
        server_log_update(&s->log, s->server, s->phase, began_ns);
        const bool started = s->phase != SERVER_WAITING;
        if (!started && s->has_wait && (double)(now - created_ns) > s->wait_seconds * CLI_SECOND_NS) {
            return cli_complain(CLI_CHECK_FAILED, "the match did not start within %g s; --min-clients is %" PRIu64,
                                s->wait_seconds, s->min_clients);
        }
        if (now - playing_ns > SETTLING_SECONDS * CLI_SECOND_NS) {
            return cli_complain(CLI_OK, "not every client had the last state after %d s", SETTLING_SECONDS);
        }
        if (started && s->ticks) {
            cli_progress("serving", ticks_played(s), s->ticks);
        }
    }
    return CLI_OK;
}

/* Prints each client's view, or adds it to a JSON array. */
static void list_views(const serve_command *s, json_t *list) {
    for (uint32_t seat = 1; seat <= s->start.match.seats && !s->relay; seat++) {
        if (!tr_server_get_link_stats(s->server, (tr_seat)seat).connected) {
            continue;
        }
        const tr_view_summary view = tr_server_get_view(s->server, (tr_seat)seat);
        if (list) {
            json_array_append_new(list, json_pack("{s:I, s:o, s:I}", "seat", (json_int_t)seat, "checksum",
                                                  cli_json_hex(view.checksum), "nodes", (json_int_t)view.nodes));
        } else {
            cli_say("seat %" PRIu32 ": view %016" PRIx64 ", %" PRIu32 " nodes", seat, view.checksum, view.nodes);
        }
    }
}

static cli_exit report(const serve_command *s) {
    tr_world *world = tr_server_world(s->server);
    const char *game = s->common.game->name;
    const uint64_t late_inputs = tr_server_get_stats(s->server).late_inputs;
    const bool confirmed = tr_server_get_result(s->server).state == TR_RESULT_CONFIRMED;
    uint64_t checksum;
    if (tr_checksum(world, tr_now(world), &checksum)) {
        return cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message);
    }
    if (s->common.json) {
        json_t *clients = json_array();
        list_views(s, clients);
        return cli_print_json(json_pack("{s:o, s:o*, s:o, s:b, s:b, s:o, s:I, s:o}", "checksum", cli_json_hex(checksum),
                                        "seed", s->start.from ? NULL : cli_json_count(s->seed), "game",
                                        cli_json_text(game), "finished", reached_last_tick(s), "confirmed", confirmed,
                                        "tick", cli_json_count(tr_now(world)), "late_inputs", (json_int_t)late_inputs,
                                        "clients", clients),
                              CLI_OK);
    }
    cli_say("%s, %s: %s at tick %" PRIu64 "; %" PRIu64 " late inputs", game, s->relay ? "relay" : "server",
            reached_last_tick(s) ? "finished" : "stopped", tr_now(world), late_inputs);
    list_views(s, NULL);
    cli_say("checksum %016" PRIx64, checksum);
    return CLI_OK;
}

static cli_exit create_server(serve_command *s, const endpoint_options *where) {
    const uint32_t seats = s->start.match.seats;
    if (s->min_clients > seats) {
        return cli_complain(CLI_BAD_USAGE, "--min-clients is %" PRIu64 ", but the match has only %" PRIu32 " seats",
                            s->min_clients, seats);
    }
    if (s->has_relay_option && !s->relay) {
        return cli_complain(CLI_BAD_USAGE, "--spectator-delay, --max-spectators and --seats-per-key need --relay");
    }
    if (s->relay && seats > TR_MAX_RELAY_SEATS) {
        return cli_complain(CLI_BAD_USAGE, "a relay has at most %d seats, not %" PRIu32, TR_MAX_RELAY_SEATS, seats);
    }
    const uint32_t spectators = s->relay ? (uint32_t)s->max_spectators : 0;
    const uint32_t rate = s->common.game->tick_rate ? s->common.game->tick_rate : TR_DEFAULT_TICK_RATE;
    const tr_udp_desc udp = {.per_seat = true, .max_connections = 2 * (seats + spectators) + SPARE_CONNECTIONS};
    const cli_exit code = endpoint_open(&s->end, where, udp, s->seed);
    if (code) {
        return code;
    }
    const tr_server_desc desc = {.match = s->start.match,
                                 .transport = s->end.transport,
                                 .ticks = s->ticks,
                                 .min_clients = (uint32_t)s->min_clients,
                                 .from = s->start.from,
                                 .relay = s->relay,
                                 .spectator_delay = (uint32_t)(s->spectator_seconds * rate + 0.5),
                                 .max_spectators = s->relay && !spectators ? TR_NO_SPECTATORS : spectators,
                                 .seats_per_key = (uint32_t)s->seats_per_key};
    return server_start(&desc, &s->server);
}

/* A log goes to many readers, so it has no keys. */
static cli_exit announce(serve_command *s) {
    match_start_announce(&s->start, s->seed);
    if (s->has_log) {
        server_log_ready(&s->log, s->server, endpoint_own_address(&s->end).text, s->start.match.seats);
        return CLI_OK;
    }
    const cli_exit code = endpoint_invite_seats(&s->end, &s->common, s->start.match.seats);
    return code || !s->relay || !s->max_spectators ? code : endpoint_invite_spectators(&s->end, &s->common);
}

cli_exit cli_serve(int argc, char **argv) {
    serve_command s = {.start.seats = 4, .min_clients = 1, .max_spectators = 8};
    endpoint_options where = {.port = ENDPOINT_DEFAULT_PORT};
    const cli_option own[] = {
        {"peers", "N", "seats, from 1 to 256, or to 128 for a relay (default 4)", .whole = &s.start.seats,
         .given = &s.start.has_seats, .min = 1, .max = TR_MAX_SEATS, .counts_seats = true},
        {"ticks", "N", "ticks to play, or 0 to serve until stopped", .whole = &s.ticks, .max = CLI_MAX_TICKS},
        match_start_option(&s.start),
        {"min-clients", "N", "the first tick waits for so many", .whole = &s.min_clients, .max = TR_MAX_SEATS},
        {"wait", "SECONDS", "for those clients (default: no limit)", .decimal = &s.wait_seconds, .max = 1000000,
         .given = &s.has_wait},
        {"seed", "N", "for the game and the conditions (default: a fresh one)", .whole = &s.seed, .max = UINT64_MAX,
         .given = &s.has_seed},
        {"relay", NULL, "send inputs and not states, to players that simulate everything", .flag = &s.relay},
        {"spectator-delay", "SECS", "by which a relay holds back what spectators get (default 0)",
         .decimal = &s.spectator_seconds, .max = 3600, .given = &s.has_relay_option},
        {"max-spectators", "N", "of a relay, from 0 to 128 (default 8)", .whole = &s.max_spectators,
         .max = TR_MAX_RELAY_SPECTATORS, .given = &s.has_relay_option},
        {"seats-per-key", "N", "a relay's seats form groups of so many, for shared machines (default 1)",
         .whole = &s.seats_per_key, .min = 1, .max = TR_MAX_PEERS, .given = &s.has_relay_option},
        {"record", "FILE", "save the match as a replay", .text = &s.recording.path, .file = CLI_WRITES_FILE},
        {"log-every", "SECS", "log JSON lines, with a status so often, and print no keys", .decimal = &s.log_seconds,
         .max = 3600, .given = &s.has_log},
        {"drain", "SECS", "after SIGTERM, take no newcomers and play on for up to so long (default 0)",
         .decimal = &s.drain_seconds, .max = 1000000},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    endpoint_add_options(&where, &table);
    engine_add_options(&s.engine, &table, ENGINE_PLAYS);
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &s.common, &code)) {
        return code;
    }
    cli_catch_stop();
    if (s.has_log) {
        server_log_open(&s.log, s.log_seconds);
    }
    code = s.has_log && !key_is_given(&where.key)
               ? cli_complain(CLI_BAD_USAGE, "--log-every prints no keys, so it needs --key-file")
               : engine_open(&s.engine);
    code = code || s.has_seed ? code : cli_draw_seed(&s.seed);
    code = code ? code : match_start_prepare(&s.start, &s.common, s.seed, 1, TR_MAX_SEATS);
    code = code ? code : create_server(&s, &where);
    code = code ? code : engine_attach(&s.engine, tr_server_world(s.server), TRACE_SERVER, NULL);
    code = code ? code : cli_start_recording(&s.recording, tr_server_world(s.server));
    code = code ? code : announce(&s);
    code = code ? code : run(&s);
    cli_stop_recording(&s.recording);
    code = code ? code : report(&s);
    tr_server_destroy(s.server);
    endpoint_close(&s.end);
    match_start_release(&s.start);
    code = cli_recording_status(&s.recording, engine_close(&s.engine, code));
    server_log_stopped(&s.log, code);
    return code;
}
