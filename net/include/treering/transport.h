/* The interface through which a match sends and receives messages. Any network library fits that has connections, and
 * both reliable and unreliable delivery. udp.h and network.h provide ready-made transports. */
#ifndef TREERING_TRANSPORT_H
#define TREERING_TRANSPORT_H

#include <treering/error.h>
#include <treering/limits.h>

TR_BEGIN_C

/* Identifies a connection. The transport chooses the number, and once it has reported TR_TRANSPORT_CONNECTED, does not
 * reuse the number until that connection has ended. Zero is null. */
typedef struct tr_connection {
    uint64_t number;
} tr_connection;

/* What a poll reports about a connection. */
typedef enum tr_transport_event_kind {
    TR_TRANSPORT_CONNECTED = 1,   /* the first event on both sides, whichever side connected */
    TR_TRANSPORT_RECEIVED = 2,    /* a message has arrived */
    TR_TRANSPORT_DISCONNECTED = 3 /* the other side left, or the attempt failed */
} tr_transport_event_kind;

/* One event from a transport's `poll`. */
typedef struct tr_transport_event {
    tr_transport_event_kind kind;
    tr_connection connection;
    const void *data; /* with TR_TRANSPORT_RECEIVED: the message, valid until the next poll */
    size_t size;
    tr_seat identity; /* with TR_TRANSPORT_CONNECTED: the seat that the other side has proved to be, or 0 */
    uint64_t reserved[3];
} tr_transport_event;

/* A transport, as a table of functions. No function may block. Messages keep their boundaries, and may be sent once the
 * connection has reported TR_TRANSPORT_CONNECTED. A transport under the secure layer must carry messages that are
 * TR_MAX_OVERHEAD bytes larger than the sizes below. */
typedef struct tr_transport {
    /* Starts connecting to an address, and stores the new connection's number at once. A later poll reports the
     * result. */
    tr_status (*connect)(void *user, const char *address, tr_connection *connection);
    /* Closes a connection. Reliable messages that were already sent should still arrive. No further event may name the
     * connection. */
    void (*disconnect)(void *user, tr_connection connection);
    /* Stores the next event and returns true, or returns false if none is waiting. `now_ns` is the time that was given
     * to the match's update. */
    bool (*poll)(void *user, uint64_t now_ns, tr_transport_event *event);
    /* Sends a message of at most TR_MAX_RELIABLE bytes, which arrives once, whole and in order. Returns TR_ERR_LIMIT if
     * about TR_MAX_BACKLOG bytes are unacknowledged: nothing is sent then, and the caller tries again later. */
    tr_status (*send_reliable)(void *user, tr_connection connection, const void *data, size_t size);
    /* Sends a message of at most TR_MAX_PACKET bytes, which may be lost, repeated, reordered or damaged. */
    tr_status (*send_unreliable)(void *user, tr_connection connection, const void *data, size_t size);
    void *user; /* passed to every function */
    /* Optional. Sends the messages that are queued. A match calls this at the end of each update. */
    void (*flush)(void *user);
    /* Optional. Writes the address at which other machines can connect to the far end, with a NUL. Returns false if the
     * address is unknown or does not fit in `size` bytes; TR_MAX_ADDRESS + 1 is always enough. */
    bool (*address)(void *user, tr_connection connection, char *text, size_t size);
    uint64_t reserved[6];
} tr_transport;

TR_END_C
#endif
