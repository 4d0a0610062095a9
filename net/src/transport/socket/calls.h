/* The system calls that differ between POSIX and Winsock. calls_posix.c and calls_windows.c implement them. */
#ifndef TR_SOCKET_CALLS_H
#define TR_SOCKET_CALLS_H

#include "ip_address.h"

typedef struct tr_system_socket {
    tr_socket_handle handle;
    int family;
#ifdef _WIN32
    LPFN_WSARECVMSG receive_message;
    LPFN_WSASENDMSG send_message;
#endif
} tr_system_socket;

/* Each successful start needs a stop. */
bool tr_system_start(void);
void tr_system_stop(void);

/* Opens a UDP socket that never blocks, and that no child process inherits. */
bool tr_system_open(tr_system_socket *opened, int family);
void tr_system_close(const tr_system_socket *self);
/* Has tr_system_receive tell which of this machine's addresses each datagram was sent to. */
void tr_system_want_local_addresses(const tr_system_socket *self);

/* `from` may be NULL, to let the system choose. */
bool tr_system_send(const tr_system_socket *self, const tr_address *to, const tr_address *from, const void *data,
                    size_t size);
/* As tr_datagrams.receive. */
bool tr_system_receive(const tr_system_socket *self, tr_route *route, void *data, size_t *size);
void tr_system_sleep(uint32_t milliseconds);

static inline bool tr_system_set_option(const tr_system_socket *self, int level, int name, int value) {
    return setsockopt(self->handle, level, name, (const char *)&value, sizeof value) == 0;
}

#endif
