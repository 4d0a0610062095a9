#include "calls.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Room for the local address in both of its forms. */
typedef struct control_buffer {
    _Alignas(
        struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(struct in_pktinfo)) + CMSG_SPACE(sizeof(struct in6_pktinfo))];
} control_buffer;

bool tr_system_start(void) {
    return true;
}

void tr_system_stop(void) {
}

bool tr_system_open(tr_system_socket *opened, int family) {
#ifdef SOCK_CLOEXEC
    *opened = (tr_system_socket){socket(family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), family};
#else
    *opened = (tr_system_socket){socket(family, SOCK_DGRAM, 0), family};
    (void)fcntl(opened->handle, F_SETFD, FD_CLOEXEC);
    (void)fcntl(opened->handle, F_SETFL, O_NONBLOCK);
#endif
    return opened->handle != TR_NO_SOCKET;
}

void tr_system_close(const tr_system_socket *self) {
    close(self->handle);
}

void tr_system_want_local_addresses(const tr_system_socket *self) {
    const bool v4 = self->family == AF_INET;
    (void)tr_system_set_option(self, v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_PKTINFO : IPV6_RECVPKTINFO, 1);
}

static void add_control(struct msghdr *message, control_buffer *buffer, int level, int type, const void *data,
                        size_t size) {
    *buffer = (control_buffer){{0}};
    message->msg_control = buffer;
    message->msg_controllen = (socklen_t)CMSG_SPACE(size);
    struct cmsghdr *header = (struct cmsghdr *)buffer;
    header->cmsg_level = level;
    header->cmsg_type = type;
    header->cmsg_len = (socklen_t)CMSG_LEN(size);
    memcpy(CMSG_DATA(header), data, size);
}

bool tr_system_send(const tr_system_socket *self, const tr_address *to, const tr_address *from, const void *data,
                    size_t size) {
    tr_socket_address target;
    tr_socket_address source;
    control_buffer control;
    struct iovec part = {(void *)data, size};
    struct msghdr message = {.msg_name = &target,
                             .msg_namelen = tr_ip_to_system(to, self->family, &target),
                             .msg_iov = &part,
                             .msg_iovlen = 1};
    if (from && self->family == AF_INET) {
        tr_ip_to_system(from, AF_INET, &source);
        const struct in_pktinfo info = {.ipi_spec_dst = source.v4.sin_addr};
        add_control(&message, &control, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    } else if (from) {
        tr_ip_to_system(from, AF_INET6, &source);
        const struct in6_pktinfo info = {.ipi6_addr = source.v6.sin6_addr, .ipi6_ifindex = source.v6.sin6_scope_id};
        add_control(&message, &control, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    }
    return sendmsg(self->handle, &message, 0) >= 0;
}

bool tr_system_receive(const tr_system_socket *self, tr_route *route, void *data, size_t *size) {
    tr_socket_address sender;
    control_buffer control;
    struct iovec part = {data, TR_MAX_DATAGRAM};
    struct msghdr message = {.msg_name = &sender,
                             .msg_namelen = sizeof sender,
                             .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t received = recvmsg(self->handle, &message, 0);
    if (received < 0) {
        return false;
    }
    *size = message.msg_flags & MSG_TRUNC ? 0 : (size_t)received;
    route->remote = tr_ip_from_system(&sender.any);
    for (struct cmsghdr *each = CMSG_FIRSTHDR(&message); each; each = CMSG_NXTHDR(&message, each)) {
        if (each->cmsg_level == IPPROTO_IP && each->cmsg_type == IP_PKTINFO) {
            struct in_pktinfo info;
            memcpy(&info, CMSG_DATA(each), sizeof info);
            route->local = tr_ip_from_v4(&info.ipi_addr);
        } else if (each->cmsg_level == IPPROTO_IPV6 && each->cmsg_type == IPV6_PKTINFO) {
            struct in6_pktinfo info;
            memcpy(&info, CMSG_DATA(each), sizeof info);
            route->local = tr_ip_from_v6(&info.ipi6_addr, info.ipi6_ifindex);
        }
    }
    return true;
}

void tr_system_sleep(uint32_t milliseconds) {
    (void)nanosleep(&(struct timespec){(time_t)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000}, NULL);
}
