/* The public calls: opening and closing the socket. */
#include "state.h"

#include "net/src/transport/secure/embed.h"
#include "sim/src/base/bits.h"

#include <errno.h>
#include <stdatomic.h>

enum {
    DEFAULT_CONNECTIONS = 64,
    MAX_CONNECTIONS = 2048,
    SPARE_SLOTS = 256, /* for callers that are not admitted yet, and for connections that are closing */
    SOCKET_BUFFER = 1 << 21,
    LINGER_MS = 250
};

static tr_status check_desc(const tr_udp_desc *desc, tr_error *error) {
    if (!desc->key && !desc->unencrypted) {
        return tr_error_set(error, TR_ERR_INVALID, "UDP needs a key, unless `unencrypted` is set");
    }
    if (desc->unencrypted && (desc->key || desc->identity || desc->per_seat)) {
        return tr_error_set(error, TR_ERR_INVALID, "`unencrypted` cannot go with a key, identity or per_seat");
    }
    if (desc->max_connections > MAX_CONNECTIONS) {
        return tr_error_set(error, TR_ERR_LIMIT, "max_connections is limited to %d", MAX_CONNECTIONS);
    }
    return TR_REQUIRE_RESERVED(desc, error);
}

static tr_status open_host(tr_udp *udp, const tr_udp_desc *desc, tr_error *error) {
    const char *name = desc->bind ? desc->bind : "127.0.0.1";
    const uint32_t count = udp->max_connections + SPARE_SLOTS;
    ENetAddress address = {.port = desc->port};
    udp->slots = tr_alloc_zero(&udp->allocator, count, sizeof *udp->slots);
    udp->ended = tr_alloc(&udp->allocator, count, sizeof *udp->ended);
    if (!udp->slots || !udp->ended) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
    }
    if (tr_udp_resolve(name, &address, error)) {
        return TR_ERR_TRANSPORT;
    }
    errno = 0;
    ENetHost *host = udp->host = enet_host_create(&address, count, 1, 0, 0);
    if (!host && errno == ENOMEM) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
    }
    if (!host) {
        return tr_error_set(error, TR_ERR_TRANSPORT,
                            "cannot bind to %.64s:%d: the port is taken or reserved, or the address is not local", name,
                            desc->port);
    }
    host->maximumPacketSize = TR_MAX_RELIABLE + TR_MAX_OVERHEAD;
    host->maximumWaitingData = (size_t)2 * TR_MAX_BACKLOG;
    host->intercept = tr_udp_filter;
    host->checksum = tr_udp_tag;
    /* ENet seeds its connection ids from the host's address and the time in seconds, so a host that is reopened at once
     * would repeat them. */
    static atomic_uint hosts;
    host->randomSeed += (uint32_t)tr_mix(atomic_fetch_add(&hosts, 1) + UINT64_C(1));
    host->peers[0].data = udp;
    (void)enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER);
    (void)enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, SOCKET_BUFFER);
    return TR_OK;
}

static bool admit(void *user, tr_connection connection) {
    const ENetPeer *peer = tr_udp_peer_of(user, connection);
    return peer && tr_udp_admit_slot(user, tr_udp_slot_of(user, peer));
}

static bool add_secure_layer(tr_udp *udp, const tr_udp_desc *desc, tr_error *error) {
    udp->secure = tr_secure_create(&(tr_secure_desc){.transport = tr_udp_plain_transport(udp),
                                                     .key = desc->key,
                                                     .identity = desc->identity,
                                                     .per_seat = desc->per_seat,
                                                     .allocator = udp->allocator},
                                   error);
    if (udp->secure) {
        tr_secure_embed(udp->secure, admit, &udp->error);
    }
    return udp->secure;
}

static void ENET_CALLBACK ignore_no_memory(void) {
}

/* By default ENet aborts when malloc fails. Its callbacks belong to the process, so they are written only once. */
static bool start_enet(void) {
    static atomic_flag installed = ATOMIC_FLAG_INIT;
    const ENetCallbacks callbacks = {.no_memory = atomic_flag_test_and_set(&installed) ? NULL : ignore_no_memory};
    return enet_initialize_with_callbacks(ENET_VERSION, &callbacks) == 0;
}

tr_udp *tr_udp_create(const tr_udp_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_udp *udp = tr_alloc(&allocator, 1, sizeof *udp);
    if (!udp) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
        return NULL;
    }
    if (!start_enet()) {
        tr_free(&allocator, udp);
        tr_error_set(error, TR_ERR_TRANSPORT, "ENet could not start");
        return NULL;
    }
    *udp = (tr_udp){.allocator = allocator,
                    .max_connections = desc->max_connections ? desc->max_connections : DEFAULT_CONNECTIONS};
    if (open_host(udp, desc, error) || (desc->key && !add_secure_layer(udp, desc, error))) {
        tr_udp_destroy(udp);
        return NULL;
    }
    return udp;
}

static bool has_unacknowledged(const tr_udp *udp) {
    for (size_t i = 0; i < udp->host->peerCount; i++) {
        tr_udp_release_acknowledged(&udp->slots[i]);
        if (udp->slots[i].trusted &&
            (udp->slots[i].oldest || udp->host->peers[i].state == ENET_PEER_STATE_DISCONNECTING)) {
            return true;
        }
    }
    return false;
}

static void close_host(tr_udp *udp) {
    ENetHost *host = udp->host;
    for (size_t i = 0; i < host->peerCount; i++) {
        tr_udp_close_peer(udp, &host->peers[i]);
    }
    udp->ended_count = 0;
    tr_udp_release_delivered(udp);
    for (const uint32_t start = enet_time_get(); has_unacknowledged(udp) && enet_time_get() - start < LINGER_MS;) {
        ENetEvent ignored;
        if (enet_host_service(host, &ignored, 1) > 0 && ignored.packet) {
            enet_packet_destroy(ignored.packet);
        }
    }
    enet_host_flush(host);
    for (size_t i = 0; i < host->peerCount; i++) {
        enet_peer_disconnect_now(&host->peers[i], 0);
        tr_udp_release_acknowledged(&udp->slots[i]);
    }
    enet_host_destroy(host);
}

void tr_udp_destroy(tr_udp *udp) {
    if (!udp) {
        return;
    }
    tr_secure_destroy(udp->secure);
    if (udp->host) {
        close_host(udp);
    }
    enet_deinitialize();
    const tr_allocator allocator = udp->allocator;
    tr_free(&allocator, udp->slots);
    tr_free(&allocator, udp->ended);
    tr_free(&allocator, udp);
}

const tr_error *tr_udp_error(const tr_udp *udp) {
    return &udp->error;
}

tr_transport tr_udp_transport(tr_udp *udp) {
    return udp->secure ? tr_secure_transport(udp->secure) : tr_udp_plain_transport(udp);
}

uint16_t tr_udp_port(const tr_udp *udp) {
    return udp->host->address.port;
}
