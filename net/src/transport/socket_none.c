/* For a build without sockets. */
#include "socket.h"

#include "sim/src/base/error.h"

tr_socket *tr_socket_open(const tr_allocator *allocator, const char *bind_to, uint16_t port, tr_datagrams *datagrams,
                          tr_error *error) {
    (void)allocator, (void)bind_to, (void)port, (void)datagrams;
    tr_error_set(error, TR_ERR_FORMAT, "this build has no sockets: it was made with TREERING_UDP off");
    return NULL;
}

void tr_socket_close(tr_socket *self) {
    (void)self;
}

uint16_t tr_socket_port(const tr_socket *self) {
    (void)self;
    return 0;
}
