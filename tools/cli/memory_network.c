#include "cli.h"

cli_exit cli_add_endpoint(tr_network *network, const char *address, tr_transport *transport) {
    return tr_network_add(network, address, transport)
               ? cli_complain(CLI_CHECK_FAILED, "%s", tr_network_error(network)->message)
               : CLI_OK;
}
