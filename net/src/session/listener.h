/* What a server does with each packet, and where it sends the game's messages. */
#ifndef TR_LISTENER_H
#define TR_LISTENER_H

#include "clients.h"

/* `user` is the tr_clients. */
tr_event_handler tr_listener_handle;
/* Sends a message of the server's own. A failure is in the session's error. */
tr_status tr_listener_send(tr_clients *clients, tr_seat to, const void *data, size_t size);

#endif
