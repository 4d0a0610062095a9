#include "memory_network.h"
#include "output.h"
#include "server.h"

#define SERVER_ADDRESS "server"
enum { ADDRESS_SIZE = 16 };

static cli_exit add_endpoint(tr_network *network, const char *address, tr_transport *transport) {
    return tr_network_add(network, address, transport)
               ? cli_complain(CLI_CHECK_FAILED, "%s", tr_network_error(network)->message)
               : CLI_OK;
}

static cli_exit add_seat(tr_network *network, tr_seat seat, char address[ADDRESS_SIZE], tr_transport *transport) {
    (void)snprintf(address, ADDRESS_SIZE, "seat %d", seat);
    return add_endpoint(network, address, transport);
}

cli_exit memory_network_open(uint64_t seed, const conditions_options *conditions, tr_network **network) {
    tr_error error;
    *network = tr_network_create(&(tr_network_desc){.seed = seed, .conditions = conditions_of(conditions)}, &error);
    return *network ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

cli_exit memory_network_start_server(tr_network *network, tr_server_desc desc, tr_server **server) {
    const cli_exit code = add_endpoint(network, SERVER_ADDRESS, &desc.transport);
    return code ? code : server_start(&desc, server);
}

cli_exit memory_network_start_peers(tr_network *network, cli_mode mode, tr_peer_desc desc, cli_player *players) {
    char addresses[TR_MAX_RELAY_SEATS][ADDRESS_SIZE];
    cli_exit code = CLI_OK;
    desc.relay = mode == CLI_RELAY ? SERVER_ADDRESS : NULL;
    for (uint32_t i = 0; i < desc.match.seats && !code; i++) {
        desc.seat = (tr_seat)(i + 1);
        if (!desc.relay) {
            desc.addresses[i] = addresses[i];
        }
        code = add_seat(network, desc.seat, addresses[i], &desc.transport);
        code = code ? code : player_start_peer(&players[i], desc);
    }
    return code;
}

cli_exit memory_network_start_clients(tr_network *network, tr_client_desc desc, cli_player *players) {
    cli_exit code = CLI_OK;
    desc.address = SERVER_ADDRESS;
    for (uint32_t i = 0; i < desc.match.seats && !code; i++) {
        char address[ADDRESS_SIZE];
        desc.seat = (tr_seat)(i + 1);
        code = add_seat(network, desc.seat, address, &desc.transport);
        code = code ? code : player_start_client(&players[i], desc);
    }
    return code;
}
