#include "calls.h"
#include "resolver.h"

#include "net/src/transport/socket.h"
#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

#include <string.h>

enum { SOCKET_BUFFER = 1 << 21 };

struct tr_socket {
    tr_allocator allocator;
    tr_system_socket system;
    uint16_t port;
    uint64_t now_ns;
    tr_resolver resolver; /* its family is the one that the socket reaches */
};

static tr_status socket_resolve(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error) {
    tr_socket *self = user;
    char host[TR_MAX_ADDRESS + 1];
    uint16_t port = 0;
    tr_status status = tr_ip_split(text, host, &port, error);
    if (status) {
        return status;
    }
    if (!tr_ip_parse(host, address)) {
        status = text[0] == '[' ? tr_error_set(error, TR_ERR_INVALID, "'%.64s' is not an IPv6 address", host)
                                : tr_resolver_find(&self->resolver, host, attempt, self->now_ns, address, error);
    } else if (!tr_ip_is_one_machine(address)) {
        status = tr_error_set(error, TR_ERR_INVALID, "'%.64s' is not the address of one machine", text);
    } else if (self->resolver.family == (tr_ip_is_v4(address) ? AF_INET6 : AF_INET)) {
        status = tr_error_set(error, TR_ERR_TRANSPORT,
                              "cannot reach %.64s from a socket that has only IPv%d: bind to 0.0.0.0 for both kinds",
                              text, tr_ip_is_v4(address) ? 6 : 4);
    }
    tr_ip_set_port(address, port);
    return status;
}

/* If this machine no longer has the local address, the datagram leaves from another. */
static bool socket_send(void *user, const tr_route *route, const void *data, size_t size) {
    const tr_socket *self = user;
    return (!tr_ip_is_wildcard(&route->local) &&
            tr_system_send(&self->system, &route->remote, &route->local, data, size)) ||
           tr_system_send(&self->system, &route->remote, NULL, data, size);
}

static bool socket_receive(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size) {
    tr_socket *self = user;
    self->now_ns = now_ns;
    return tr_system_receive(&self->system, route, data, size);
}

static bool socket_format(void *user, const tr_address *address, char *text, size_t size) {
    (void)user;
    return tr_ip_format(address, text, size);
}

static void socket_wait(void *user, uint32_t milliseconds) {
    (void)user;
    tr_system_sleep(milliseconds);
}

/* A wildcard gets one socket for both families, or for IPv4 alone on a system without IPv6. */
static bool open_for(tr_socket *self, tr_address *local) {
    const bool wildcard = tr_ip_is_wildcard(local);
    if (wildcard && tr_system_open(&self->system, AF_INET6)) {
        *local = (tr_address){{0}};
        self->resolver.family = AF_UNSPEC;
        return tr_system_set_option(&self->system, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    }
    self->resolver.family = wildcard || tr_ip_is_v4(local) ? AF_INET : AF_INET6;
    return tr_system_open(&self->system, self->resolver.family);
}

static tr_status bind_socket(tr_socket *self, const char *name, uint16_t port, tr_error *error) {
    tr_address local;
    if (!tr_ip_parse(strcmp(name, "localhost") == 0 ? "127.0.0.1" : name, &local)) {
        return tr_error_set(error, TR_ERR_TRANSPORT,
                            "cannot bind to '%.64s': give a numeric address, such as 0.0.0.0 or ::1, or localhost",
                            name);
    }
    if (!open_for(self, &local)) {
        return tr_error_set(error, TR_ERR_TRANSPORT, "the system gives no UDP socket for %.64s", name);
    }
    if (tr_ip_is_wildcard(&local)) {
        tr_system_want_local_addresses(&self->system);
    }
    (void)tr_system_set_option(&self->system, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER);
    (void)tr_system_set_option(&self->system, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER);
    tr_socket_address bound;
    tr_ip_set_port(&local, port);
    socklen_t size = tr_ip_to_system(&local, self->system.family, &bound);
    if (bind(self->system.handle, &bound.any, size) != 0 || getsockname(self->system.handle, &bound.any, &size) != 0) {
        return tr_error_set(error, TR_ERR_TRANSPORT,
                            strchr(name, ':') ? "cannot bind to [%.64s]:%d: %s" : "cannot bind to %.64s:%d: %s", name,
                            port, "the port is taken or reserved, or the address is not local");
    }
    local = tr_ip_from_system(&bound.any);
    self->port = tr_ip_port(&local);
    return TR_OK;
}

tr_socket *tr_socket_open(const tr_allocator *allocator, const char *bind_to, uint16_t port, tr_datagrams *datagrams,
                          tr_error *error) {
    tr_socket *self = tr_alloc(allocator, 1, sizeof *self);
    if (!self) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a socket");
        return NULL;
    }
    if (!tr_system_start()) {
        tr_free(allocator, self);
        tr_error_set(error, TR_ERR_TRANSPORT, "the system's sockets could not start");
        return NULL;
    }
    *self = (tr_socket){.allocator = *allocator, .system.handle = TR_NO_SOCKET};
    if (bind_socket(self, bind_to, port, error)) {
        tr_socket_close(self);
        return NULL;
    }
    *datagrams = (tr_datagrams){.resolve = socket_resolve,
                                .send = socket_send,
                                .receive = socket_receive,
                                .format = socket_format,
                                .wait = socket_wait,
                                .user = self};
    return self;
}

void tr_socket_close(tr_socket *self) {
    if (!self) {
        return;
    }
    const tr_allocator allocator = self->allocator;
    if (self->system.handle != TR_NO_SOCKET) {
        tr_system_close(&self->system);
    }
    tr_resolver_release(&self->resolver);
    tr_system_stop();
    tr_free(&allocator, self);
}

uint16_t tr_socket_port(const tr_socket *self) {
    return self->port;
}
