/* Creating and updating a server, with its errors printed. */
#ifndef SERVER_H
#define SERVER_H

#include "cli.h"

cli_exit server_start(const tr_server_desc *desc, tr_server **server);
cli_exit server_update(tr_server *server, uint64_t now_ns);

#endif
