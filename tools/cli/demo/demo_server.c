#include "common/memory_network.h"
#include "common/output.h"
#include "common/player.h"
#include "common/recording.h"
#include "common/server.h"
#include "demo.h"

enum { SETTLING_SECONDS = 5 };

typedef struct server_demo {
    const demo_options *options;
    demo_result *result;
    tr_network *network;
    tr_server *server;
    cli_player clients[TR_MAX_SEATS];
    bool desynced;
} server_demo;

static double round_trip_seconds(const demo_options *options) {
    return 2 * (options->conditions.latency_ms + options->conditions.jitter_ms) / 1000;
}

static cli_exit start_machines(server_demo *d, const tr_match_desc *match) {
    const demo_options *options = d->options;
    const tr_server_desc server = {.match = *match,
                                   .ticks = options->ticks,
                                   .min_clients = match->seats,
                                   .interruption_ms = UINT32_MAX,
                                   .timeout_ms = UINT32_MAX,
                                   .relay = options->mode == CLI_RELAY};
    const tr_peer_desc player = {.match = *match,
                                 .window = (uint32_t)options->window,
                                 .ticks = options->ticks,
                                 .interruption_ms = UINT32_MAX,
                                 .timeout_ms = UINT32_MAX};
    const double window = options->window
                              ? (double)options->window
                              : (1 + round_trip_seconds(options)) *
                                        (match->game->tick_rate ? match->game->tick_rate : TR_DEFAULT_TICK_RATE) +
                                    4;
    const tr_client_desc client = {.match = *match,
                                   .ticks = options->ticks,
                                   .window = window < TR_MAX_WINDOW ? (uint32_t)window : TR_MAX_WINDOW,
                                   .interruption_ms = UINT32_MAX,
                                   .timeout_ms = UINT32_MAX};
    for (uint32_t i = 0; i < match->seats; i++) {
        d->clients[i] = (cli_player){.seed = options->seed, .engine = options->engine};
    }
    cli_exit code = memory_network_start_server(d->network, server, &d->server);
    code = code ? code : engine_attach(options->engine, tr_server_world(d->server), TRACE_SERVER, NULL);
    if (code) {
        return code;
    }
    return server.relay ? memory_network_start_peers(d->network, CLI_RELAY, player, d->clients)
                        : memory_network_start_clients(d->network, client, d->clients);
}

static cli_exit update_server(const server_demo *d) {
    if (server_update(d->server, tr_network_clock(d->network, NULL))) {
        return CLI_CHECK_FAILED;
    }
    for (tr_match_event event; tr_server_poll(d->server, &event);) {
        if (event.kind != TR_MATCH_STARTED && event.kind != TR_MATCH_JOINED) {
            cli_complain(CLI_CHECK_FAILED, "the server: %s", event.message);
        }
    }
    return CLI_OK;
}

/* A relay puts a desync right, but the demo is there to find it. */
static cli_exit update_client(server_demo *d, uint32_t index) {
    const cli_exit code = demo_update_player(d->result, d->clients, index, d->network);
    for (tr_match_event event; player_poll(&d->clients[index], &event);) {
        if (event.kind == TR_MATCH_DESYNC_EXPLAINED && !d->desynced) {
            cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", index + 1, event.message);
        }
        d->desynced |= event.kind == TR_MATCH_DESYNC_EXPLAINED;
    }
    return code;
}

static cli_exit play(server_demo *d) {
    const uint32_t clients = (uint32_t)d->options->peers;
    const tr_world *world = tr_server_world(d->server);
    const uint64_t settling_ns = (uint64_t)((SETTLING_SECONDS + 3 * round_trip_seconds(d->options)) * CLI_SECOND_NS);
    uint64_t progress = 0;
    uint64_t progress_ns = 0;
    cli_exit code = CLI_OK;
    for (uint64_t turn = 0; !code && !tr_server_finished(d->server); turn++) {
        const uint32_t index = (uint32_t)(turn % (clients + 1));
        demo_take_turn(d->network, turn, clients + 1);
        code = index == clients ? update_server(d) : update_client(d, index);
        cli_watch_recording(d->options->recording);
        const uint64_t idle_ns = tr_network_clock(d->network, NULL) - progress_ns;
        if (tr_now(world) > progress) {
            progress = tr_now(world);
            progress_ns += idle_ns;
            cli_progress("playing", progress, d->options->ticks);
        } else if (progress == d->options->ticks && idle_ns > settling_ns) {
            break;
        } else if (idle_ns > DEMO_STALL_SECONDS * CLI_SECOND_NS) {
            return cli_complain(CLI_CHECK_FAILED, "the match is stuck before its start: too few packets get through");
        }
    }
    return code;
}

static peer_result judge_client(const server_demo *d, tr_seat seat) {
    const tr_client *client = d->clients[seat - 1].client;
    const tr_view_summary held = tr_client_get_view(client);
    const tr_view_summary visible = tr_server_get_view(d->server, seat);
    const bool converged = tr_client_finished(client) && held.nodes > 0 && held.nodes == visible.nodes &&
                           held.checksum == visible.checksum;
    return (peer_result){
        .checksum = held.checksum, .stats = tr_client_get_stats(client), .converged = converged, .nodes = held.nodes};
}

static peer_result judge_player(const server_demo *d, tr_seat seat) {
    const tr_peer *peer = d->clients[seat - 1].peer;
    const tr_match_result result = tr_peer_get_result(peer);
    return (peer_result){.checksum = result.checksum,
                         .stats = tr_peer_get_stats(peer),
                         .converged = result.state == TR_RESULT_CONFIRMED &&
                                      result.checksum == tr_server_get_result(d->server).checksum};
}

static cli_exit compare_views(const server_demo *d) {
    demo_result *result = d->result;
    tr_world *world = tr_server_world(d->server);
    result->agreed = !d->desynced;
    for (uint32_t i = 0; i < d->options->peers; i++) {
        result->peers[i] = (d->options->mode == CLI_RELAY ? judge_player : judge_client)(d, (tr_seat)(i + 1));
        result->peers[i].confirmed = player_result(&d->clients[i]).state == TR_RESULT_CONFIRMED;
        result->agreed = result->agreed && result->peers[i].converged;
        if (demo_add_rollbacks(result, player_world(&d->clients[i]))) {
            return CLI_CHECK_FAILED;
        }
    }
    demo_count_nodes(result, world);
    return tr_checksum(world, tr_now(world), &result->reference)
               ? cli_complain(CLI_CHECK_FAILED, "the server: %s", tr_world_error(world)->message)
               : CLI_OK;
}

cli_exit demo_play_served(const demo_options *options, const tr_match_desc *match, tr_network *network,
                          demo_result *result) {
    server_demo d = {.options = options, .result = result, .network = network};
    cli_exit code = start_machines(&d, match);
    code = code ? code : cli_start_recording(options->recording, tr_server_world(d.server));
    code = code ? code : play(&d);
    cli_stop_recording(options->recording);
    code = code ? code : compare_views(&d);
    for (size_t i = 0; i < TR_MAX_SEATS; i++) {
        player_stop(&d.clients[i]);
    }
    tr_server_destroy(d.server);
    return code;
}
