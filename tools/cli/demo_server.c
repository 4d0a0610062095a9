#include "demo.h"

enum { SETTLING_SECONDS = 5 };

typedef struct table {
    const demo_options *options;
    demo_result *result;
    tr_network *network;
    tr_server *server;
    cli_player guests[TR_MAX_SEATS];
} table;

static double round_trip_seconds(const demo_options *options) {
    return 2 * (options->conditions.latency_ms + options->conditions.jitter_ms) / 1000;
}

static cli_exit seat_clients(table *t, const tr_match_desc *match) {
    const demo_options *options = t->options;
    tr_error error;
    tr_server_desc server = {.match = *match,
                             .ticks = options->ticks,
                             .min_clients = match->seats,
                             .interruption_ms = UINT32_MAX,
                             .timeout_ms = UINT32_MAX};
    cli_exit code = cli_add_endpoint(t->network, "server", &server.transport);
    if (code || !(t->server = tr_server_create(&server, &error))) {
        return code ? code : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    }
    const double window =
        (1 + round_trip_seconds(options)) * (match->game->tick_rate ? match->game->tick_rate : TR_DEFAULT_TICK_RATE) +
        4;
    tr_client_desc client = {.match = *match,
                             .ticks = options->ticks,
                             .address = "server",
                             .window = window < TR_MAX_WINDOW ? (uint32_t)window : TR_MAX_WINDOW,
                             .interruption_ms = UINT32_MAX,
                             .timeout_ms = UINT32_MAX};
    for (cli_player *g = t->guests; g < t->guests + match->seats && !code; g++) {
        char address[16];
        client.seat++;
        (void)snprintf(address, sizeof address, "seat %d", client.seat);
        code = cli_add_endpoint(t->network, address, &client.transport);
        g->seed = options->seed;
        code = code ? code : cli_start_client(g, client);
    }
    return code;
}

static cli_exit update_server(const table *t) {
    if (tr_server_update(t->server, tr_network_clock(t->network, NULL))) {
        return cli_complain(CLI_CHECK_FAILED, "the server: %s", tr_server_error(t->server)->message);
    }
    for (tr_match_event event; tr_server_poll(t->server, &event);) {
        if (event.kind != TR_MATCH_STARTED && event.kind != TR_MATCH_JOINED) {
            cli_complain(CLI_CHECK_FAILED, "the server: %s", event.message);
        }
    }
    return CLI_OK;
}

static cli_exit update_client(table *t, uint32_t index) {
    tr_client *client = t->guests[index].client;
    const uint64_t rollbacks = tr_client_get_stats(client).rollbacks;
    const tr_error *error = cli_update_player(&t->guests[index], tr_network_clock(t->network, NULL));
    if (error) {
        return cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", index + 1, error->message);
    }
    if (tr_client_get_stats(client).rollbacks != rollbacks) {
        demo_note_plan(t->result, tr_client_world(client));
    }
    return CLI_OK;
}

static cli_exit play(table *t) {
    const uint32_t clients = (uint32_t)t->options->peers;
    const tr_world *world = tr_server_world(t->server);
    const uint64_t settling_ns = (uint64_t)((SETTLING_SECONDS + 3 * round_trip_seconds(t->options)) * CLI_SECOND_NS);
    uint64_t progress = 0;
    uint64_t progress_ns = 0;
    cli_exit code = CLI_OK;
    for (uint64_t turn = 0; !code && !tr_server_finished(t->server); turn++) {
        const uint32_t index = (uint32_t)(turn % (clients + 1));
        demo_take_turn(t->network, turn, clients + 1);
        code = index == clients ? update_server(t) : update_client(t, index);
        cli_watch_recording(t->options->recording);
        const uint64_t idle_ns = tr_network_clock(t->network, NULL) - progress_ns;
        if (tr_now(world) > progress) {
            progress = tr_now(world);
            progress_ns += idle_ns;
            cli_progress("playing", progress, t->options->ticks);
        } else if (progress == t->options->ticks && idle_ns > settling_ns) {
            break;
        } else if (idle_ns > DEMO_PATIENCE_SECONDS * CLI_SECOND_NS) {
            return cli_complain(CLI_CHECK_FAILED, "the match is stuck before its start: too few packets get through");
        }
    }
    return code;
}

static cli_exit judge(const table *t) {
    demo_result *result = t->result;
    tr_world *world = tr_server_world(t->server);
    result->agreed = true;
    for (uint32_t i = 0; i < t->options->peers; i++) {
        const tr_client *client = t->guests[i].client;
        const tr_view_summary held = tr_client_get_view(client);
        const tr_view_summary visible = tr_server_get_view(t->server, (tr_seat)(i + 1));
        const bool converged = tr_client_finished(client) && held.nodes > 0 && held.nodes == visible.nodes &&
                               held.checksum == visible.checksum;
        result->peers[i] = (peer_result){held.checksum, tr_client_get_stats(client), converged, held.nodes};
        result->agreed = result->agreed && converged;
        demo_add_rewinds(result, tr_client_world(client));
    }
    demo_count_nodes(result, world);
    return tr_checksum(world, tr_now(world), &result->reference)
               ? cli_complain(CLI_CHECK_FAILED, "the server: %s", tr_world_error(world)->message)
               : CLI_OK;
}

cli_exit demo_play_served(const demo_options *options, const tr_match_desc *match, tr_network *network,
                          demo_result *result) {
    table t = {.options = options, .result = result, .network = network};
    cli_exit code = seat_clients(&t, match);
    code = code ? code : cli_start_recording(options->recording, tr_server_world(t.server));
    code = code ? code : play(&t);
    cli_stop_recording(options->recording);
    code = code ? code : judge(&t);
    for (size_t i = 0; i < TR_MAX_SEATS; i++) {
        tr_client_destroy(t.guests[i].client);
    }
    tr_server_destroy(t.server);
    return code;
}
