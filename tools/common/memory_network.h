/* All the machines of a match in one process, on the in-memory network. The descriptors need no transport, address
 * or seat. */
#ifndef MEMORY_NETWORK_H
#define MEMORY_NETWORK_H

#include "conditions.h"
#include "player.h"

cli_exit memory_network_open(uint64_t seed, const conditions_options *conditions, tr_network **network);
cli_exit memory_network_start_server(tr_network *network, tr_server_desc desc, tr_server **server);
/* Each starts one of `players` for every seat of the match, in the order of the seats. */
cli_exit memory_network_start_peers(tr_network *network, cli_mode mode, tr_peer_desc desc, cli_player *players);
cli_exit memory_network_start_clients(tr_network *network, tr_client_desc desc, cli_player *players);

#endif
