/* A transport carries a match's messages. Anything with connections and both kinds of delivery fits. */
#ifndef TREERING_TRANSPORT_H
#define TREERING_TRANSPORT_H

#include <treering/error.h>
#include <treering/limits.h>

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
    tr_seat identity; /* with TR_TRANSPORT_CONNECTED: the seat that the other side has proved to be, or 0 */
    uint64_t reserved[3];
} tr_transport_event;

/* None of these may block. Messages keep their boundaries, and may be sent once TR_TRANSPORT_CONNECTED has come.
 * A transport under the secure layer must carry TR_MAX_OVERHEAD bytes more than the sizes below. */
typedef struct tr_transport {
    tr_status (*connect)(void *user, const char *address, tr_connection *connection);
    /* Reliable messages already sent should still arrive. No further event names the connection. */
    void (*disconnect)(void *user, tr_connection connection);
    /* False when nothing is waiting. `now_ns` is the time that the caller was given. */
    bool (*poll)(void *user, uint64_t now_ns, tr_transport_event *event);
    /* At most TR_MAX_RELIABLE bytes. Arrives once, whole and in order. TR_ERR_LIMIT means that about TR_MAX_BACKLOG
     * bytes are unacknowledged: nothing was sent, and the caller tries again later. */
    tr_status (*send_reliable)(void *user, tr_connection connection, const void *data, size_t size);
    /* At most TR_MAX_PACKET bytes. May be lost, repeated, reordered or damaged. */
    tr_status (*send_unreliable)(void *user, tr_connection connection, const void *data, size_t size);
    void *user;
    /* Optional. Sends what is queued. A match calls it at the end of each update. */
    void (*flush)(void *user);
    /* Optional. Writes the address at which others can connect to the far end, with a NUL. False if it is unknown,
     * or does not fit in `size` bytes; TR_MAX_ADDRESS + 1 is always enough. */
    bool (*address)(void *user, tr_connection connection, char *text, size_t size);
    uint64_t reserved[6];
} tr_transport;

TR_END_C
#endif
