/* A transport carries a match's messages. Anything with connections and both kinds of delivery fits. */
#ifndef TREERING_TRANSPORT_H
#define TREERING_TRANSPORT_H

#include <treering/error.h>

TR_BEGIN_C

/* Chosen by the transport, and not reused after its TR_TRANSPORT_CONNECTED until it has ended. Zero is null. */
typedef struct tr_connection {
    uint64_t number;
} tr_connection;

typedef enum tr_transport_event_kind {
    TR_TRANSPORT_CONNECTED = 1, /* comes first on both sides, whoever connected */
    TR_TRANSPORT_RECEIVED = 2,
    TR_TRANSPORT_DISCONNECTED = 3 /* the other side left, or the attempt failed */
} tr_transport_event_kind;

typedef struct tr_transport_event {
    tr_transport_event_kind kind;
    tr_connection connection;
    const void *data; /* valid until the next poll */
    size_t size;
    uint64_t reserved[4];
} tr_transport_event;

/* None of these may block. Messages keep their boundaries. */
typedef struct tr_transport {
    tr_status (*connect)(void *user, const char *address, tr_connection *connection);
    /* Reliable messages already sent should still arrive. No further event names the connection. */
    void (*disconnect)(void *user, tr_connection connection);
    /* False when nothing is waiting. `now_ns` is the time that the caller was given. */
    bool (*poll)(void *user, uint64_t now_ns, tr_transport_event *event);
    /* Arrives once, whole and in order. */
    tr_status (*send_reliable)(void *user, tr_connection connection, const void *data, size_t size);
    /* At most TR_MAX_PACKET bytes. May be lost, repeated, reordered or damaged. */
    tr_status (*send_unreliable)(void *user, tr_connection connection, const void *data, size_t size);
    void *user;
    uint64_t reserved[8];
} tr_transport;

TR_END_C
#endif
