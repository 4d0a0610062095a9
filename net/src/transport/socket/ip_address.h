/* IP addresses as a tr_address: 16 bytes of IPv6, in which IPv4 is mapped, then the port and the IPv6 scope. */
#ifndef TR_IP_ADDRESS_H
#define TR_IP_ADDRESS_H

#include "system.h"

#include <treering/datagrams.h>
#include <treering/limits.h>

tr_address tr_ip_from_v4(const struct in_addr *ip);
tr_address tr_ip_from_v6(const struct in6_addr *ip, uint32_t scope);
tr_address tr_ip_from_system(const struct sockaddr *address);
/* Converts for a socket of this family, and returns the size. An AF_INET socket takes only IPv4. */
socklen_t tr_ip_to_system(const tr_address *address, int family, tr_socket_address *converted);

uint16_t tr_ip_port(const tr_address *address);
void tr_ip_set_port(tr_address *address, uint16_t port);
bool tr_ip_is_v4(const tr_address *address);
/* Returns whether it is 0.0.0.0 or ::. */
bool tr_ip_is_wildcard(const tr_address *address);
bool tr_ip_is_one_machine(const tr_address *address);

/* Splits "HOST:PORT" or "[IPV6]:PORT". */
tr_status tr_ip_split(const char *text, char host[TR_MAX_ADDRESS + 1], uint16_t *port, tr_error *error);
/* Reads a numeric address without a port. Returns false for anything else, and never asks a name server. */
bool tr_ip_parse(const char *host, tr_address *address);
/* Writes what tr_ip_split takes. Returns false if it does not fit. */
bool tr_ip_format(const tr_address *address, char *text, size_t size);

#endif
