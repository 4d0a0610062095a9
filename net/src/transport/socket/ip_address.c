#include "ip_address.h"

#include "sim/src/base/bits.h"
#include "sim/src/base/error.h"

#include <stdio.h>
#include <stdlib.h>

enum { V4_AT = 12, PORT_AT = 16, SCOPE_AT = 18 };

static const tr_address v4_wildcard = {{[10] = 0xFF, [11] = 0xFF}};

tr_address tr_ip_from_v4(const struct in_addr *ip) {
    tr_address address = v4_wildcard;
    memcpy(address.bytes + V4_AT, ip, 4);
    return address;
}

/* Only a link-local address needs its scope. Keeping any other would make one address look like two. */
tr_address tr_ip_from_v6(const struct in6_addr *ip, uint32_t scope) {
    tr_address address = {{0}};
    memcpy(address.bytes, ip, PORT_AT);
    tr_store_le(address.bytes + SCOPE_AT, IN6_IS_ADDR_LINKLOCAL(ip) ? scope : 0, 4);
    return address;
}

tr_address tr_ip_from_system(const struct sockaddr *address) {
    const bool v4 = address->sa_family == AF_INET;
    tr_socket_address given;
    memcpy(&given, address, v4 ? sizeof given.v4 : sizeof given.v6);
    tr_address converted =
        v4 ? tr_ip_from_v4(&given.v4.sin_addr) : tr_ip_from_v6(&given.v6.sin6_addr, given.v6.sin6_scope_id);
    tr_ip_set_port(&converted, ntohs(v4 ? given.v4.sin_port : given.v6.sin6_port));
    return converted;
}

socklen_t tr_ip_to_system(const tr_address *address, int family, tr_socket_address *converted) {
    memset(converted, 0, sizeof *converted);
    if (family == AF_INET) {
        converted->v4.sin_family = AF_INET;
        converted->v4.sin_port = htons(tr_ip_port(address));
        memcpy(&converted->v4.sin_addr, address->bytes + V4_AT, 4);
        return sizeof converted->v4;
    }
    converted->v6.sin6_family = AF_INET6;
    converted->v6.sin6_port = htons(tr_ip_port(address));
    converted->v6.sin6_scope_id = (uint32_t)tr_load_le(address->bytes + SCOPE_AT, 4);
    memcpy(&converted->v6.sin6_addr, address->bytes, PORT_AT);
    return sizeof converted->v6;
}

uint16_t tr_ip_port(const tr_address *address) {
    return (uint16_t)tr_load_le(address->bytes + PORT_AT, 2);
}

void tr_ip_set_port(tr_address *address, uint16_t port) {
    tr_store_le(address->bytes + PORT_AT, port, 2);
}

bool tr_ip_is_v4(const tr_address *address) {
    return memcmp(address, &v4_wildcard, V4_AT) == 0;
}

bool tr_ip_is_wildcard(const tr_address *address) {
    return memcmp(address, &v4_wildcard, PORT_AT) == 0 || memcmp(address, &(tr_address){{0}}, PORT_AT) == 0;
}

bool tr_ip_is_one_machine(const tr_address *address) {
    const uint8_t *v4 = address->bytes + V4_AT;
    const bool group =
        tr_ip_is_v4(address) ? v4[0] >> 4 == 0xE || tr_load_le(v4, 4) == UINT32_MAX : address->bytes[0] == 0xFF;
    return !group && !tr_ip_is_wildcard(address);
}

tr_status tr_ip_split(const char *text, char host[TR_MAX_ADDRESS + 1], uint16_t *port, tr_error *error) {
    const bool bracketed = text[0] == '[';
    const char *begin = text + bracketed;
    const size_t length = strcspn(begin, bracketed ? "]" : ":");
    const char *colon = begin + length + (bracketed && begin[length] == ']');
    const char *digits = colon + (*colon == ':');
    const size_t count = strspn(digits, "0123456789");
    const unsigned long number = *colon == ':' && count <= 5 && digits[count] == '\0' ? strtoul(digits, NULL, 10) : 0;
    if (length == 0 || length > TR_MAX_ADDRESS || number == 0 || number > UINT16_MAX) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "'%.64s' is not HOST:PORT or [IPV6]:PORT, with a port from 1 to 65535", text);
    }
    memcpy(host, begin, length);
    host[length] = '\0';
    *port = (uint16_t)number;
    return TR_OK;
}

bool tr_ip_parse(const char *host, tr_address *address) {
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *found = NULL;
    if (!host[0] || getaddrinfo(host, NULL, &hints, &found) != 0) {
        return false;
    }
    *address = tr_ip_from_system(found->ai_addr);
    freeaddrinfo(found);
    return true;
}

bool tr_ip_format(const tr_address *address, char *text, size_t size) {
    const bool v4 = tr_ip_is_v4(address);
    tr_socket_address converted;
    char host[80];
    const socklen_t length = tr_ip_to_system(address, v4 ? AF_INET : AF_INET6, &converted);
    return getnameinfo(&converted.any, length, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0 &&
           (size_t)snprintf(text, size, v4 ? "%s:%d" : "[%s]:%d", host, tr_ip_port(address)) < size;
}
