/* The system's socket headers, which each file here includes before anything else. */
#ifndef TR_SOCKET_SYSTEM_H
#define TR_SOCKET_SYSTEM_H

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <winsock2.h>

#include <mswsock.h>
#include <ws2tcpip.h>

typedef SOCKET tr_socket_handle;
#define TR_NO_SOCKET INVALID_SOCKET
#else
/* POSIX has no way to ask which address a datagram was sent to. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#define __APPLE_USE_RFC_3542
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

typedef int tr_socket_handle;
#define TR_NO_SOCKET (-1)
#endif

typedef union tr_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} tr_socket_address;

#endif
