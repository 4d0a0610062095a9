#include "packet_tap.h"

#include "expect.h"
#include "net/src/session/channel.h"
#include "sim/src/base/hash.h"

static void capture(const packet_tap *w, memfile *t, const void *bytes, size_t size) {
    const uint16_t kept = (uint16_t)(size - TR_SEAL_SIZE);
    if (w->keeps) {
        memfile_append(t, &kept, sizeof kept);
        memfile_append(t, bytes, kept);
    }
}

const uint8_t *packet_tap_next(const memfile *t, size_t *at, size_t *size) {
    uint16_t kept;
    if (*at == t->size) {
        return NULL;
    }
    memcpy(&kept, t->bytes + *at, sizeof kept);
    *size = kept;
    *at += sizeof kept + kept;
    return t->bytes + *at - kept;
}

static tr_status tap_connect(void *user, const char *address, tr_connection *connection) {
    const packet_tap *w = user;
    return w->below.connect(w->below.user, address, connection);
}

static void tap_disconnect(void *user, tr_connection connection) {
    const packet_tap *w = user;
    w->below.disconnect(w->below.user, connection);
}

static bool tap_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    packet_tap *w = user;
    if (w->planted) {
        *event = (tr_transport_event){TR_TRANSPORT_RECEIVED, w->connection, w->message, .size = w->planted};
        w->planted = 0;
        return true;
    }
    const bool taken = w->below.poll(w->below.user, now_ns, event);
    if (taken && event->kind == TR_TRANSPORT_CONNECTED) {
        w->connection = event->connection;
    } else if (taken && event->kind == TR_TRANSPORT_RECEIVED) {
        capture(w, &w->heard, event->data, event->size);
    }
    return taken;
}

static tr_status send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    packet_tap *w = user;
    capture(w, &w->said, data, size);
    return w->below.send_reliable(w->below.user, connection, data, size);
}

static tr_status send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    packet_tap *w = user;
    capture(w, &w->said, data, size);
    return w->mute ? TR_OK : w->below.send_unreliable(w->below.user, connection, data, size);
}

static void flush(void *user) {
    const packet_tap *w = user;
    if (w->below.flush) {
        w->below.flush(w->below.user);
    }
}

tr_transport packet_tap_transport(packet_tap *w) {
    return (tr_transport){tap_connect, tap_disconnect, tap_poll, send_reliable, send_unreliable, w, .flush = flush};
}

void packet_tap_free(packet_tap *w) {
    memfile_free(&w->heard);
    memfile_free(&w->said);
}

static uint32_t seal(packet_tap *w, const void *bytes, size_t size) {
    require(size + TR_SEAL_SIZE <= sizeof w->message, "the message is too large");
    memcpy(w->message, bytes, size);
    tr_store_le(w->message + size, XXH3_64bits(bytes, size), TR_SEAL_SIZE);
    return (uint32_t)size + TR_SEAL_SIZE;
}

void packet_tap_plant(packet_tap *w, const void *bytes, size_t size) {
    w->planted = seal(w, bytes, size);
}

void packet_tap_send(packet_tap *w, const void *bytes, size_t size) {
    const uint32_t sealed = seal(w, bytes, size);
    w->below.send_unreliable(w->below.user, w->connection, w->message, sealed);
}
