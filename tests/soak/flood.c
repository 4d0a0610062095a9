/* A machine that floods sends each unreliable packet many times. */
#include "soak.h"

enum { COPIES = 48 };

static tr_status forward_connect(void *user, const char *address, tr_connection *connection) {
    const tr_transport *inner = &((const soak_machine *)user)->transport;
    return inner->connect(inner->user, address, connection);
}

static void forward_disconnect(void *user, tr_connection connection) {
    const tr_transport *inner = &((const soak_machine *)user)->transport;
    inner->disconnect(inner->user, connection);
}

static bool forward_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    const tr_transport *inner = &((const soak_machine *)user)->transport;
    return inner->poll(inner->user, now_ns, event);
}

static tr_status forward_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    const tr_transport *inner = &((const soak_machine *)user)->transport;
    return inner->send_reliable(inner->user, connection, data, size);
}

static void forward_flush(void *user) {
    const tr_transport *inner = &((const soak_machine *)user)->transport;
    if (inner->flush) {
        inner->flush(inner->user);
    }
}

static tr_status send_copies(void *user, tr_connection connection, const void *data, size_t size) {
    const soak_machine *m = user;
    for (uint32_t i = 1; m->packet_flood_until_us > m->match->now_us && i < COPIES; i++) {
        (void)m->transport.send_unreliable(m->transport.user, connection, data, size);
    }
    return m->transport.send_unreliable(m->transport.user, connection, data, size);
}

tr_transport soak_flooding_transport(soak_machine *m, tr_transport inner) {
    m->transport = inner;
    return (tr_transport){forward_connect,       forward_disconnect, forward_poll, forward_reliable, send_copies, m,
                          .flush = forward_flush};
}
