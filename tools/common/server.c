#include "server.h"
#include "output.h"

cli_exit server_start(const tr_server_desc *desc, tr_server **server) {
    tr_error error;
    *server = tr_server_create(desc, &error);
    return *server ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

cli_exit server_update(tr_server *server, uint64_t now_ns) {
    return tr_server_update(server, now_ns)
               ? cli_complain(CLI_CHECK_FAILED, "the server: %s", tr_server_error(server)->message)
               : CLI_OK;
}
