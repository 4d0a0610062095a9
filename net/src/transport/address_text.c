#include "address_text.h"

#include <stdio.h>
#include <string.h>

static bool is_loopback(const char *address) {
    const bool numeric = address[strspn(address, "0123456789.")] == ':';
    return (numeric && strncmp(address, "127.", 4) == 0) || strncmp(address, "[::1]:", 6) == 0 ||
           strncmp(address, "localhost:", 10) == 0;
}

void tr_address_localize(char address[TR_MAX_ADDRESS + 1], const char *sender, const char *own) {
    const char *colon = strrchr(sender, ':');
    if (!colon || !is_loopback(address) || is_loopback(sender)) {
        return;
    }
    const int host_size = (int)(colon - sender) + 1;
    const bool same_machine = strncmp(sender, own, (size_t)host_size) == 0;
    char changed[TR_MAX_ADDRESS + 1];
    if (!same_machine && (size_t)snprintf(changed, sizeof changed, "%.*s%s", host_size, sender,
                                          strrchr(address, ':') + 1) < sizeof changed) {
        memcpy(address, changed, strlen(changed) + 1);
    }
}
