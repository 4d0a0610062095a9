/* Creates and destroys a tr_udp: connections, over a socket or over the user's datagrams. */
#include "connection/state.h"
#include "contract.h"
#include "socket.h"

enum {
    DEFAULT_CONNECTIONS = 64,
    MAX_CONNECTIONS = 2048,
    LINGER_MS = 250,
    LINGER_STEP_MS = 15, /* about the shortest sleep on Windows */
    LAST_CLOSES = 3      /* copies of the close that nobody will be there to repeat */
};

static tr_status check_datagrams(const tr_udp_desc *desc, tr_error *error) {
    const tr_datagrams *datagrams = desc->datagrams;
    if (!datagrams->resolve || !datagrams->send || !datagrams->receive) {
        return tr_error_set(error, TR_ERR_INVALID, "`datagrams` needs resolve, send and receive");
    }
    if (desc->bind || desc->port) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "`datagrams` replaces the socket, so it cannot go with bind or port");
    }
    return TR_REQUIRE_RESERVED(datagrams, error);
}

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
    const bool refused =
        tr_identity_check(desc->identity, desc->per_seat, error) || (desc->datagrams && check_datagrams(desc, error));
    return refused ? TR_ERR_INVALID : TR_REQUIRE_RESERVED(desc, error);
}

tr_udp *tr_udp_create(const tr_udp_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error) ||
        tr_crypto_start(desc->key != NULL, error)) {
        return NULL;
    }
    const uint32_t most = desc->max_connections ? desc->max_connections : DEFAULT_CONNECTIONS;
    tr_udp *udp = tr_alloc_zero(&allocator, 1, sizeof *udp);
    tr_link **slots = udp ? tr_alloc_zero(&allocator, most + TR_SPARE_SLOTS, sizeof *slots) : NULL;
    if (!slots) {
        tr_free(&allocator, udp);
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a UDP transport");
        return NULL;
    }
    udp->allocator = allocator;
    udp->slots = slots;
    udp->max_connections = most;
    udp->identity = desc->identity;
    udp->per_seat = desc->per_seat;
    tr_crypto_random(&udp->cookie_key, sizeof udp->cookie_key);
    if (desc->key) {
        udp->key = *desc->key;
        udp->encryption = tr_crypto_encryption();
    }
    if (desc->datagrams) {
        udp->datagrams = *desc->datagrams;
        return udp;
    }
    udp->socket = tr_socket_open(&allocator, desc->bind ? desc->bind : "127.0.0.1", desc->port, &udp->datagrams, error);
    if (!udp->socket) {
        tr_udp_destroy(udp);
        return NULL;
    }
    return udp;
}

/* Closes every connection, also one that has just come in. Returns whether any has messages to deliver. */
static bool close_all(tr_udp *udp) {
    bool unacknowledged = false;
    for (uint32_t i = 0; i < udp->slot_end; i++) {
        tr_link *link = udp->slots[i];
        if (link) {
            tr_link_close(udp, link);
            unacknowledged |= link->state == TR_LINK_CLOSING && tr_stream_backlog(&link->sender) > 0;
        }
    }
    return unacknowledged;
}

/* There is no caller to give the time here, so it advances by the sleeps. */
static void linger(tr_udp *udp) {
    const tr_transport transport = tr_udp_transport(udp);
    for (uint32_t waited = LINGER_STEP_MS; close_all(udp) && udp->datagrams.wait && waited <= LINGER_MS;
         waited += LINGER_STEP_MS) {
        transport.flush(udp);
        udp->datagrams.wait(udp->datagrams.user, LINGER_STEP_MS);
        const uint64_t now_ns = udp->caller_ns + LINGER_STEP_MS * UINT64_C(1000000);
        for (tr_transport_event ignored; transport.poll(udp, now_ns, &ignored);) {
        }
    }
}

void tr_udp_destroy(tr_udp *udp) {
    if (!udp) {
        return;
    }
    linger(udp);
    for (uint32_t i = udp->slot_end; i-- > 0;) {
        tr_link *link = udp->slots[i];
        for (uint32_t copy = 0; link && link->state == TR_LINK_CLOSING && copy < LAST_CLOSES; copy++) {
            link->close_retry_ms = 0;
            /* On a long path the wait is over before a loss is noticed, so the last messages go with each copy. */
            tr_stream_change_path(&link->sender, udp->now_ms);
            tr_link_transmit(udp, link);
            tr_link_transmit_stream(udp, link);
        }
        if (link) {
            tr_link_destroy(udp, link);
        }
    }
    const tr_allocator allocator = udp->allocator;
    tr_socket_close(udp->socket);
    tr_free(&allocator, udp->slots);
    tr_crypto_wipe(udp, sizeof *udp);
    tr_free(&allocator, udp);
}

const tr_error *tr_udp_error(const tr_udp *udp) {
    return &udp->error;
}

uint16_t tr_udp_port(const tr_udp *udp) {
    return udp->socket ? tr_socket_port(udp->socket) : 0;
}

tr_udp_stats tr_udp_get_stats(const tr_udp *udp) {
    return udp->stats;
}
