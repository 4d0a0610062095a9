/* A match over UDP, as `treering host`, `serve` and `join` play it. */
#include "match.h"

#include <string.h>

static machine *add_player(match *m) {
    m->machine_count = 1;
    m->machines[0].controls = &m->controls;
    return &m->machines[0];
}

/* The other seats start empty, so the host can play while it waits. */
static cli_exit host_peers(match *m, tr_match_desc desc, const cli_common *common) {
    cli_exit code = endpoint_open(&m->end, &m->options.where, (tr_udp_desc){0}, m->options.seed);
    desc.late_seats = desc.seats - 1;
    const tr_peer_desc peer = {.match = desc, .seat = 1, .transport = m->end.transport, .ticks = m->options.ticks};
    code = code ? code : machine_start_peer(add_player(m), peer);
    code = code ? code : match_record(m);
    if (!code) {
        endpoint_announce(&m->end);
    }
    if (!code && !key_is_given(&m->options.where.key)) {
        endpoint_invite(&m->end, common, 0, &m->end.key);
    }
    return code;
}

/* The player is a client like any other, in the last seat, and the conditions are that client's. */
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
    (void)snprintf(address, sizeof address, "%s:%d",
                   where->bind && strcmp(where->bind, "0.0.0.0") != 0 ? where->bind : "127.0.0.1",
                   tr_udp_port(m->server_end.udp));
    m->end = (endpoint){.options = where, .seed = m->options.seed};
    code = match_start_server(m, desc, m->server_end.transport);
    code = code ? code : endpoint_claim_seat(&m->end, seat, &key);
    const tr_client_desc client = {
        .match = desc, .ticks = m->options.ticks, .address = address, .transport = m->end.transport};
    code = code ? code : machine_start_client(add_player(m), client);
    code = code ? code : match_record(m);
    return code ? code : endpoint_invite_seats(&m->server_end, common, desc.seats - 1);
}

cli_exit match_open_host(match *m) {
    uint8_t seed[8];
    const cli_common common = {.program = m->options.program};
    return (m->options.served ? host_server : host_peers)(m, match_describe(m, seed), &common);
}

static cli_exit take_seat(match *m) {
    enquirer *asking = &m->asking;
    cli_exit code = enquirer_find_seat(asking);
    if (!code && !cli_stopped()) {
        m->options.served = asking->answer.is_server;
        code = m->options.served ? machine_start_client(add_player(m), enquirer_describe_client(asking))
                                 : machine_start_peer(add_player(m), enquirer_describe_peer(asking));
    }
    enquirer_release(asking);
    return code;
}

cli_exit match_open_join(match *m) {
    m->asking = (enquirer){.end = &m->end,
                           .seat = (tr_seat)m->options.seat,
                           .address = m->options.address,
                           .game = &arena_game,
                           .patience_ns = ENQUIRER_PATIENCE_SECONDS * CLI_SECOND_NS,
                           .records = m->options.record != NULL};
    cli_exit code = endpoint_open(&m->end, &m->options.where, (tr_udp_desc){0}, m->options.seed);
    code = code ? code : enquirer_begin(&m->asking);
    return code ? code : take_seat(m);
}

cli_exit match_join_again(match *m, const tr_match_event *refusal) {
    if (!m->options.address) {
        return cli_complain(CLI_CHECK_FAILED, "cannot join: %s", refusal->message);
    }
    cli_stop_recording(&m->recording);
    machine_stop(&m->machines[0]);
    m->machine_count = 0;
    const cli_exit code = enquirer_retry(&m->asking, refusal);
    return code ? code : take_seat(m);
}
