/* A match against bots, each a machine of its own on the in-memory network. */
#include "match.h"

/* Nobody here can leave, so nobody is given up, however bad the conditions are made. */
#define FOREVER_MS UINT32_MAX

static cli_exit seat_machines(match *m, tr_match_desc desc) {
    char addresses[TR_MAX_PEERS][16];
    tr_peer_desc peer = {.match = desc, .ticks = m->options.ticks, .timeout_ms = FOREVER_MS};
    tr_client_desc client = {.match = desc, .ticks = m->options.ticks, .address = "server", .timeout_ms = FOREVER_MS};
    cli_exit code = CLI_OK;
    for (uint32_t i = 0; i < desc.seats && !code; i++) {
        machine *own = &m->machines[m->machine_count++];
        *own = (machine){.controls = &m->controls, .is_bot = i > 0, .player.seed = m->options.seed};
        peer.seat = client.seat = (tr_seat)(i + 1);
        peer.addresses[i] = addresses[i];
        (void)snprintf(addresses[i], sizeof addresses[i], "seat %d", peer.seat);
        code = cli_add_endpoint(m->network, addresses[i], m->server ? &client.transport : &peer.transport);
        if (!code) {
            code = m->server ? machine_start_client(own, client) : machine_start_peer(own, peer);
        }
    }
    return code;
}

cli_exit match_open_practice(match *m) {
    uint8_t seed[8];
    const tr_match_desc desc = match_describe(m, seed);
    tr_error error;
    m->network = tr_network_create(
        &(tr_network_desc){.seed = m->options.seed, .conditions = conditions_of(&m->options.where.conditions)}, &error);
    cli_exit code = m->network ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    if (!code && m->options.served) {
        tr_transport transport;
        code = cli_add_endpoint(m->network, "server", &transport);
        code = code ? code : match_start_server(m, desc, transport);
    }
    code = code ? code : seat_machines(m, desc);
    return code ? code : match_record(m);
}
