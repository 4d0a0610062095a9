/* The viewer's web server. It listens on loopback only, and answers only those who know its token. */
#ifndef VIEW_HTTP_H
#define VIEW_HTTP_H

#include "frame.h"

enum { VIEW_TOKEN_LENGTH = 32, VIEW_ADDRESS_SIZE = 64 };

/* Starts as zero, and must not move. */
typedef struct view_server {
    struct MHD_Daemon *daemon;
    viewer *viewer;
    view_frame frame;
    uint16_t port;
    char token[VIEW_TOKEN_LENGTH + 1];
    /* Leads to the page once. A browser is started with this, since anyone can read a program's arguments. */
    char ticket[VIEW_TOKEN_LENGTH + 1];
    bool ticket_used;
} view_server;

/* Starts serving on a thread of its own. Port 0 is any free one. */
cli_exit view_server_start(view_server *server, viewer *v, uint16_t port);
/* Writes the address that has the token or the ticket. */
const char *view_server_address(const view_server *server, const char *secret, char address[VIEW_ADDRESS_SIZE]);
void view_server_stop(view_server *server);

#endif
