#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tr_status tr_udp_resolve(const char *name, ENetAddress *address, tr_error *error) {
    if (enet_address_set_host_ip(address, name) < 0 && enet_address_set_host(address, name) < 0) {
        return tr_error_set(error, TR_ERR_TRANSPORT, "'%.64s' has no IPv4 address", name);
    }
    return TR_OK;
}

tr_status tr_udp_parse_address(const char *text, ENetAddress *address, tr_error *error) {
    const size_t length = strcspn(text, ":");
    const char *digits = text + length + (text[length] == ':');
    const size_t count = strspn(digits, "0123456789");
    const uint32_t port = count <= 5 && digits[count] == '\0' ? (uint32_t)strtoul(digits, NULL, 10) : 0;
    if (length == 0 || strlen(text) > TR_MAX_ADDRESS || port == 0 || port > UINT16_MAX) {
        return tr_error_set(error, TR_ERR_INVALID, "'%.64s' is not HOST:PORT, with a port from 1 to 65535", text);
    }
    char name[TR_MAX_ADDRESS + 1] = {0};
    memcpy(name, text, length);
    address->port = (uint16_t)port;
    const tr_status status = tr_udp_resolve(name, address, error);
    if (!status && (address->host == ENET_HOST_ANY || address->host == ENET_HOST_BROADCAST)) {
        return tr_error_set(error, TR_ERR_INVALID, "'%.64s' is not the address of one machine", text);
    }
    return status;
}

bool tr_udp_format_address(const ENetAddress *address, char *text, size_t size) {
    uint8_t ip[4];
    memcpy(ip, &address->host, sizeof ip);
    return (size_t)snprintf(text, size, "%d.%d.%d.%d:%d", ip[0], ip[1], ip[2], ip[3], address->port) < size;
}
