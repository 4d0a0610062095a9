/* A UDP socket as a source of datagrams. */
#ifndef TR_SOCKET_H
#define TR_SOCKET_H

#include <treering/datagrams.h>

typedef struct tr_socket tr_socket;

/* Opens a socket, and fills in its table. Returns NULL on failure. */
tr_socket *tr_socket_open(const tr_allocator *allocator, const char *bind_to, uint16_t port, tr_datagrams *datagrams,
                          tr_error *error);
/* `self` may be NULL. */
void tr_socket_close(tr_socket *self);
uint16_t tr_socket_port(const tr_socket *self);

#endif
