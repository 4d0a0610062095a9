#include "signals.h"

#include <string.h>

enum { VERSION = 1, HEAD_SIZE = offsetof(tr_ice_signal, candidates), V4_AT = 12 };
_Static_assert((sizeof(tr_ice_signal) + 2) / 3 * 4 <= TR_MAX_SIGNAL, "the largest signal fits");

static const uint8_t v4_prefix[V4_AT] = {[10] = 0xFF, [11] = 0xFF};

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static void store(uint8_t bytes[4], uint32_t number) {
    memcpy(bytes, &(uint32_t){g_htonl(number)}, 4);
}

static uint32_t load(const uint8_t bytes[4]) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return g_ntohl(number);
}

tr_ice_signal tr_ice_signal_begin(uint32_t round, bool connected) {
    tr_ice_signal signal = {.version = VERSION, .connected = connected};
    store(signal.round, round);
    return signal;
}

uint32_t tr_ice_signal_round(const tr_ice_signal *signal) {
    return load(signal->round);
}

void tr_ice_signal_add(tr_ice_signal *signal, const NiceCandidate *candidate) {
    if (signal->count == TR_ICE_MAX_CANDIDATES) {
        return;
    }
    tr_ice_candidate *packed = &signal->candidates[signal->count++];
    socket_address address;
    nice_address_copy_to_sockaddr(&candidate->addr, &address.any);
    packed->type = (uint8_t)candidate->type;
    store(packed->priority, candidate->priority);
    if (address.any.sa_family == AF_INET) {
        memcpy(packed->ip, v4_prefix, V4_AT);
        memcpy(packed->ip + V4_AT, &address.v4.sin_addr, 4);
        memcpy(packed->port, &address.v4.sin_port, sizeof packed->port);
    } else {
        memcpy(packed->ip, &address.v6.sin6_addr, sizeof packed->ip);
        memcpy(packed->port, &address.v6.sin6_port, sizeof packed->port);
    }
}

NiceAddress tr_ice_candidate_address(const tr_ice_candidate *candidate) {
    NiceAddress address;
    nice_address_init(&address);
    if (memcmp(candidate->ip, v4_prefix, V4_AT) == 0) {
        nice_address_set_ipv4(&address, load(candidate->ip + V4_AT));
    } else {
        nice_address_set_ipv6(&address, candidate->ip);
    }
    nice_address_set_port(&address, (guint)candidate->port[0] << 8 | candidate->port[1]);
    return address;
}

NiceCandidate *tr_ice_candidate_unpack(const tr_ice_candidate *candidate) {
    NiceCandidate *unpacked = nice_candidate_new((NiceCandidateType)candidate->type);
    unpacked->transport = NICE_CANDIDATE_TRANSPORT_UDP;
    unpacked->priority = load(candidate->priority);
    unpacked->addr = tr_ice_candidate_address(candidate);
    return unpacked;
}

static size_t size_of(const tr_ice_signal *signal) {
    return HEAD_SIZE + signal->count * sizeof(tr_ice_candidate);
}

char *tr_ice_signal_format(const tr_ice_signal *signal) {
    return g_base64_encode((const guchar *)signal, size_of(signal));
}

static bool is_text(const char *text, size_t room) {
    return text[0] && !text[room - 1];
}

static bool is_sound(const tr_ice_signal *signal) {
    const tr_ice_credentials *credentials = &signal->credentials;
    bool sound = signal->connected <= 1 && is_text(credentials->ufrag, sizeof credentials->ufrag) &&
                 is_text(credentials->password, sizeof credentials->password);
    for (uint32_t i = 0; i < signal->count; i++) {
        const tr_ice_candidate *candidate = &signal->candidates[i];
        sound &= candidate->type <= NICE_CANDIDATE_TYPE_RELAYED && load(candidate->priority) > 0 &&
                 (candidate->port[0] || candidate->port[1]);
    }
    return sound;
}

tr_status tr_ice_signal_parse(const char *text, tr_ice_signal *signal) {
    if (strnlen(text, TR_MAX_SIGNAL + 1) > TR_MAX_SIGNAL) {
        return TR_ERR_INVALID;
    }
    gsize size = 0;
    guchar *bytes = g_base64_decode(text, &size);
    *signal = (tr_ice_signal){0};
    memcpy(signal, bytes, MIN(size, sizeof *signal));
    g_free(bytes);
    if (size >= HEAD_SIZE && signal->version != VERSION) {
        return TR_ERR_MISMATCH;
    }
    return signal->count <= TR_ICE_MAX_CANDIDATES && size == size_of(signal) && is_sound(signal) ? TR_OK
                                                                                                 : TR_ERR_INVALID;
}
