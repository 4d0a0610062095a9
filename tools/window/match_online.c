/* A match over UDP, as `treering host`, `serve` and `join` play it. */
#include "common/endpoint.h"
#include "common/enquirer.h"
#include "common/key.h"
#include "common/options.h"
#include "common/output.h"
#include "common/player.h"
#include "common/real_time.h"
#include "common/recording.h"
#include "common/server.h"
#include "match.h"

#include <string.h>

/* The other seats start empty, so the host can play while it waits. */
static cli_exit host_peers(match *m, tr_match_desc desc, const cli_common *common) {
    cli_exit code = endpoint_open(&m->end, &m->options.where, (tr_udp_desc){0}, m->options.seed);
    desc.late_seats = desc.seats - 1;
    const tr_peer_desc peer = {.match = desc, .seat = 1, .transport = m->end.transport, .ticks = m->options.ticks};
    code = code ? code : player_start_peer(match_add_player(m), peer);
    code = code ? code : match_record(m);
    if (!code) {
        endpoint_announce(&m->end);
    }
    if (!code && !key_is_given(&m->options.where.key)) {
        endpoint_invite(&m->end, common, 0, &m->end.key);
    }
    return code;
}

/* The person is a client or player like any other, in the last seat, and the conditions are that one's. */
static cli_exit host_server(match *m, tr_match_desc desc, const cli_common *common) {
    const endpoint_options *where = &m->options.where;
    const tr_seat seat = (tr_seat)desc.seats;
    char address[TR_MAX_ADDRESS + 1];
    tr_key key;
    tr_error error;
    m->server_where = (endpoint_options){.key = where->key, .port = where->port, .bind = where->bind};
    m->options.where.port = 0;
    cli_exit code = endpoint_open(&m->server_end, &m->server_where, (tr_udp_desc){.per_seat = true}, m->options.seed);
    if (code || tr_key_for_seat(&m->server_end.key, seat, &key, &error)) {
        return code ? code : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    }
    const char *host = where->bind && !endpoint_is_wildcard(where->bind) ? where->bind : "127.0.0.1";
    (void)snprintf(address, sizeof address, "%s", endpoint_address_at(&m->server_end, host).text);
    m->end = (endpoint){.options = where, .seed = m->options.seed};
    tr_server_desc server = match_describe_server(m, desc);
    server.transport = m->server_end.transport;
    code = server_start(&server, &m->server);
    code = code ? code : engine_attach(m->options.engine, tr_server_world(m->server), TRACE_SERVER, NULL);
    code = code ? code : endpoint_claim_seat(&m->end, seat, &key);
    const tr_client_desc client = {
        .match = desc, .ticks = m->options.ticks, .address = address, .transport = m->end.transport};
    const tr_peer_desc peer = {
        .match = desc, .seat = seat, .transport = m->end.transport, .ticks = m->options.ticks, .relay = address};
    if (!code) {
        code = server.relay ? player_start_peer(match_add_player(m), peer)
                            : player_start_client(match_add_player(m), client);
    }
    code = code ? code : match_record(m);
    code = code ? code : endpoint_invite_seats(&m->server_end, common, desc.seats - 1);
    return code || !server.relay ? code : endpoint_invite_spectators(&m->server_end, common);
}

cli_exit match_open_host(match *m) {
    tr_match_desc desc;
    const cli_exit code = match_describe(m, &desc);
    const cli_common common = {.program = m->options.program};
    return code ? code : (m->options.mode == CLI_PEERS ? host_peers : host_server)(m, desc, &common);
}

static cli_exit take_seat(match *m) {
    enquirer *e = &m->enquirer;
    cli_exit code = enquirer_find_seat(e);
    if (!code && !cli_stopped()) {
        m->options.mode = enquirer_mode(e);
        code = m->options.mode == CLI_SERVER ? player_start_client(match_add_player(m), enquirer_describe_client(e))
                                             : player_start_peer(match_add_player(m), enquirer_describe_peer(e));
    }
    enquirer_release(e);
    return code;
}

cli_exit match_open_join(match *m) {
    m->enquirer = (enquirer){.end = &m->end,
                             .seat = (tr_seat)m->options.seat,
                             .address = m->options.address,
                             .game = m->options.frontend->game,
                             .timeout_ns = ENQUIRER_TIMEOUT_SECONDS * CLI_SECOND_NS,
                             .records = m->options.record != NULL};
    cli_exit code = endpoint_open(&m->end, &m->options.where, (tr_udp_desc){0}, m->options.seed);
    code = code ? code : enquirer_begin(&m->enquirer);
    return code ? code : take_seat(m);
}

cli_exit match_join_again(match *m, const tr_match_event *refusal) {
    if (!m->options.address) {
        return cli_complain(CLI_CHECK_FAILED, "cannot join: %s", refusal->message);
    }
    cli_stop_recording(&m->recording);
    player_stop(&m->players[0]);
    m->player_count = 0;
    const cli_exit code = enquirer_retry(&m->enquirer, refusal);
    return code ? code : take_seat(m);
}
