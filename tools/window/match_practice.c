/* A match against bots, each a machine of its own on the in-memory network. */
#include "common/memory_network.h"
#include "match.h"

/* Nobody here can leave, so nobody times out, however bad the conditions are made. */
#define FOREVER_MS UINT32_MAX

static cli_exit start_machines(match *m, tr_match_desc desc) {
    while (m->player_count < desc.seats) {
        match_add_player(m);
    }
    const cli_mode mode = m->options.mode;
    if (mode != CLI_PEERS) {
        cli_exit code = memory_network_start_server(m->network, match_describe_server(m, desc), &m->server);
        code = code ? code : engine_attach(m->options.engine, tr_server_world(m->server), TRACE_SERVER, NULL);
        if (code) {
            return code;
        }
    }
    const tr_peer_desc peer = {.match = desc, .ticks = m->options.ticks, .timeout_ms = FOREVER_MS};
    const tr_client_desc client = {.match = desc, .ticks = m->options.ticks, .timeout_ms = FOREVER_MS};
    return mode == CLI_SERVER ? memory_network_start_clients(m->network, client, m->players)
                              : memory_network_start_peers(m->network, mode, peer, m->players);
}

cli_exit match_open_practice(match *m) {
    tr_match_desc desc;
    cli_exit code = match_describe(m, &desc);
    code = code ? code : memory_network_open(m->options.seed, &m->options.where.conditions, &m->network);
    code = code ? code : start_machines(m, desc);
    return code ? code : match_record(m);
}
