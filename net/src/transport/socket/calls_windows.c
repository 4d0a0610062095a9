#include "calls.h"

#include <string.h>

#ifndef SIO_UDP_CONNRESET
#define SIO_UDP_CONNRESET _WSAIOW(IOC_VENDOR, 12)
#endif

/* A control message that holds a local address, in either form. */
typedef struct control_message {
    WSACMSGHDR header;
    union {
        IN_PKTINFO v4;
        IN6_PKTINFO v6;
    } info;
} control_message;

bool tr_system_start(void) {
    WSADATA data;
    return WSAStartup(MAKEWORD(2, 2), &data) == 0;
}

void tr_system_stop(void) {
    WSACleanup();
}

/* Winsock gives its extensions only at run time. `function` is the address of a pointer to one. */
static bool find_function(SOCKET handle, GUID name, void *function) {
    DWORD size = 0;
    return WSAIoctl(handle, SIO_GET_EXTENSION_FUNCTION_POINTER, &name, sizeof name, function, sizeof(FARPROC), &size,
                    NULL, NULL) == 0;
}

bool tr_system_open(tr_system_socket *opened, int family) {
    const SOCKET handle =
        WSASocketW(family, SOCK_DGRAM, IPPROTO_UDP, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    u_long on = 1;
    BOOL off = FALSE;
    DWORD size = 0;
    *opened = (tr_system_socket){.handle = handle, .family = family};
    if (handle == INVALID_SOCKET) {
        return false;
    }
    if (ioctlsocket(handle, (long)FIONBIO, &on) != 0 ||
        !find_function(handle, (GUID)WSAID_WSARECVMSG, &opened->receive_message) ||
        !find_function(handle, (GUID)WSAID_WSASENDMSG, &opened->send_message)) {
        closesocket(handle);
        opened->handle = INVALID_SOCKET;
        return false;
    }
    /* Otherwise a datagram to a closed port makes a later receive fail. */
    (void)WSAIoctl(handle, SIO_UDP_CONNRESET, &off, sizeof off, NULL, 0, &size, NULL, NULL);
    (void)tr_system_set_option(opened, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
    return true;
}

void tr_system_close(const tr_system_socket *self) {
    closesocket(self->handle);
}

/* On a socket of both families, Windows tells an IPv4 address only in the IPv4 form. */
void tr_system_want_local_addresses(const tr_system_socket *self) {
    (void)tr_system_set_option(self, IPPROTO_IP, IP_PKTINFO, 1);
    if (self->family == AF_INET6) {
        (void)tr_system_set_option(self, IPPROTO_IPV6, IPV6_PKTINFO, 1);
    }
}

bool tr_system_send(const tr_system_socket *self, const tr_address *to, const tr_address *from, const void *data,
                    size_t size) {
    tr_socket_address target;
    const socklen_t length = tr_ip_to_system(to, self->family, &target);
    if (!from) {
        return sendto(self->handle, data, (int)size, 0, &target.any, length) >= 0;
    }
    const bool v4 = tr_ip_is_v4(from);
    const size_t info_size = v4 ? sizeof(IN_PKTINFO) : sizeof(IN6_PKTINFO);
    tr_socket_address source;
    /* NOLINTBEGIN(bugprone-branch-clone): the two types have one number */
    control_message control = {.header = {.cmsg_len = offsetof(control_message, info) + info_size,
                                          .cmsg_level = v4 ? IPPROTO_IP : IPPROTO_IPV6,
                                          .cmsg_type = v4 ? IP_PKTINFO : IPV6_PKTINFO}};
    /* NOLINTEND(bugprone-branch-clone) */
    tr_ip_to_system(from, v4 ? AF_INET : AF_INET6, &source);
    if (v4) {
        control.info.v4 = (IN_PKTINFO){.ipi_addr = source.v4.sin_addr};
    } else {
        control.info.v6 = (IN6_PKTINFO){.ipi6_addr = source.v6.sin6_addr, .ipi6_ifindex = source.v6.sin6_scope_id};
    }
    WSABUF part = {(ULONG)size, (char *)data};
    const size_t control_size = (control.header.cmsg_len + sizeof(size_t) - 1) / sizeof(size_t) * sizeof(size_t);
    WSAMSG message = {&target.any, length, &part, 1, {(ULONG)control_size, (char *)&control}, 0};
    DWORD sent = 0;
    return self->send_message(self->handle, &message, 0, &sent, NULL, NULL) == 0;
}

bool tr_system_receive(const tr_system_socket *self, tr_route *route, void *data, size_t *size) {
    tr_socket_address sender;
    control_message control[2] = {0};
    WSABUF part = {TR_MAX_DATAGRAM, data};
    WSAMSG message = {&sender.any, sizeof sender, &part, 1, {sizeof control, (char *)control}, 0};
    DWORD received = 0;
    if (self->receive_message(self->handle, &message, &received, NULL, NULL) != 0) {
        /* These concern one datagram, and others may be waiting behind it. */
        const int reason = WSAGetLastError();
        *size = 0;
        return reason == WSAEMSGSIZE || reason == WSAECONNRESET || reason == WSAENETRESET;
    }
    *size = received;
    route->remote = tr_ip_from_system(&sender.any);
    const WSACMSGHDR *header = &control->header;
    if (header->cmsg_level == IPPROTO_IP && header->cmsg_type == IP_PKTINFO) {
        route->local = tr_ip_from_v4(&control->info.v4.ipi_addr);
    } else if (header->cmsg_level == IPPROTO_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
        route->local = tr_ip_from_v6(&control->info.v6.ipi6_addr, control->info.v6.ipi6_ifindex);
    }
    return true;
}

void tr_system_sleep(uint32_t milliseconds) {
    Sleep(milliseconds);
}
