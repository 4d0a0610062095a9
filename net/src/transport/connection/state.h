/* The inside of tr_udp: its connections, over any source of datagrams. Nothing in this folder makes a system call for
 * I/O or reads a clock. docs/connections.md gives the bytes. */
#ifndef TR_CONNECTION_STATE_H
#define TR_CONNECTION_STATE_H

#include "stream.h"

#include "net/src/transport/crypto.h"
#include "net/src/transport/replay_window.h"
#include "sim/src/base/error.h"

#include <treering/udp.h>

enum {
    TR_PACKET_HEADER = 7,  /* the receiver's connection id, and the low bits of the packet's number */
    TR_IS_PACKET = 0x80,   /* set in the first byte of every connection id, and clear in a handshake's */
    TR_SPARE_SLOTS = 256,  /* for connections that are closing, or half open */
    TR_LOOP_BUDGET = 4096, /* datagrams in one loop of polls */
    TR_SILENCE_MS = 10000,
    TR_COOKIE_SIZE = 4 + TR_MAC_SIZE,
    TR_NONCE_SIZE = 8,
    TR_MAX_TRIED = 4
};

typedef enum tr_link_state {
    TR_LINK_CALLING,  /* this side waits to be accepted */
    TR_LINK_ACCEPTED, /* half open: this side waits for the first packet, which a replayed call never has */
    TR_LINK_OPEN,
    TR_LINK_CLOSING, /* the user has disconnected, and the stream is still being delivered */
    TR_LINK_ENDED    /* the next poll frees it */
} tr_link_state;

/* What a connection keeps of its handshake. */
typedef struct tr_link_handshake {
    uint8_t nonce[TR_NONCE_SIZE]; /* the caller's, which every answer repeats */
    tr_key_pair own;              /* the secret half is wiped once it has been used */
    uint8_t callers_key[TR_PUBLIC_KEY_SIZE];
    uint8_t cookie[TR_COOKIE_SIZE];
    bool has_cookie;
    bool started; /* a poll has given the time, so `started_ms` is set */
    uint32_t attempts;
    uint64_t started_ms, retry_ms;
    tr_address tried[TR_MAX_TRIED];
    char text[TR_MAX_ADDRESS + 1]; /* the address as it was dialled */
} tr_link_handshake;

/* An address from which genuine packets have come, but which has not shown yet that it receives. */
typedef struct tr_path_probe {
    bool active;
    tr_route route;
    uint64_t token, retry_ms;
    uint64_t first_number; /* of the packet that began the probe */
    uint64_t credit;       /* bytes received from there, less those sent there */
} tr_path_probe;

/* One connection. */
typedef struct tr_link {
    tr_connection connection;
    tr_link_state state;
    bool outgoing;
    bool known;         /* the user knows of it, and must be told when it ends */
    bool announce;      /* the connected event is due */
    bool has_news;      /* the user has sent something, or disconnected, since the last transmission */
    bool packet_due;    /* a packet must leave, even an empty one */
    bool response_due;  /* for `challenge` */
    bool remote_closed; /* the other side's stream ends at `remote_end` */
    tr_seat identity;
    uint32_t id, remote_id;
    uint64_t heard_ms, sent_ms, close_retry_ms;
    uint64_t since_ms; /* when it was created, or when it began to close */
    uint32_t closes_sent;
    uint64_t next_number, challenge, remote_end;
    tr_route route;
    tr_session_keys keys; /* if unencrypted, the first 8 bytes of each seed the checksum */
    tr_replay_window received;
    uint32_t filled; /* bytes of frames in `packet`, after the header */
    uint8_t packet[TR_MAX_DATAGRAM];
    tr_stream_sender sender;
    tr_stream_receiver receiver;
    uint64_t tail_number; /* the packet that continues `head`, or 0 */
    uint8_t head[TR_MAX_OVERHEAD];
    tr_path_probe probe;
    tr_link_handshake handshake;
} tr_link;

struct tr_udp {
    tr_allocator allocator;
    tr_datagrams datagrams;
    struct tr_socket *socket;        /* NULL if the user supplies the datagrams */
    const tr_encryption *encryption; /* NULL if unencrypted */
    tr_key key, cookie_key;
    tr_seat identity;
    bool per_seat;

    tr_link **slots;                 /* max_connections + TR_SPARE_SLOTS, NULL where free */
    uint32_t slot_end;               /* no slot from here on is in use */
    uint32_t count, max_connections; /* both count only those that are calling or open */
    uint64_t serial;

    bool has_time;
    uint64_t caller_ns, now_ns, now_ms; /* `now` starts at 0, and stands still if the caller's time goes back */

    uint32_t read_count, swept; /* datagrams and slots, in this loop of polls */
    bool flushed;               /* since the last loop of polls ended */
    tr_link *current;           /* the connection whose packet is being read */
    uint64_t current_number;
    tr_reader frames; /* the rest of that packet */
    uint8_t datagram[TR_MAX_DATAGRAM], joined[TR_MAX_PACKET + TR_MAX_OVERHEAD];

    tr_udp_stats stats;
    tr_error error;
};

/* Returns how many bytes a message may have beyond the limits. They are for a secure layer on top. */
static inline size_t tr_udp_extra_size(const tr_udp *udp) {
    return udp->encryption ? 0 : TR_MAX_OVERHEAD;
}

static inline bool tr_same_address(const tr_address *a, const tr_address *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static inline void tr_udp_send_datagram(tr_udp *udp, const tr_route *route, const uint8_t *bytes, size_t size) {
    if (udp->datagrams.send(udp->datagrams.user, route, bytes, size)) {
        udp->stats.datagrams_sent++;
        udp->stats.bytes_sent += size;
    }
}

/* links.c */
/* Adds a connection, for which max_connections must have room. Returns NULL if memory runs out. */
tr_link *tr_link_create(tr_udp *udp, tr_link_state state, tr_seat identity);
void tr_link_destroy(tr_udp *udp, tr_link *link);
/* Each returns NULL if there is no such connection. */
tr_link *tr_link_of_connection(const tr_udp *udp, tr_connection connection);
tr_link *tr_link_of_id(const tr_udp *udp, uint32_t id);
void tr_link_set_state(tr_udp *udp, tr_link *link, tr_link_state state);
/* Ends a connection. If this side made it, the error becomes "the connection to ADDRESS " and `how`. */
void tr_link_end(tr_udp *udp, tr_link *link, tr_status status, const char *how);

/* handshake.c */
/* Starts the call of a new connection. After a failure, the connection must be destroyed. */
tr_status tr_call_begin(tr_udp *udp, tr_link *link, const char *address);
/* Repeats a call if that is due, or gives it up. */
void tr_call_update(tr_udp *udp, tr_link *link);
/* Handles udp->datagram. Returns a connection that now has an event to report, or NULL. */
tr_link *tr_handshake_receive(tr_udp *udp, const tr_route *from, size_t size);

/* packet_out.c */
/* Adds an unreliable message to the packet that is being filled. */
void tr_link_queue_message(tr_udp *udp, tr_link *link, const uint8_t *data, size_t size);
/* These two send all that is due on a connection that is open or closing. The first leaves a long stream to the second,
 * so that every connection's inputs can go ahead of it. */
void tr_link_transmit(tr_udp *udp, tr_link *link);
void tr_link_transmit_stream(tr_udp *udp, tr_link *link);
/* Tells the other side that this side has forgotten the connection. */
void tr_link_send_closed(tr_udp *udp, tr_link *link);

/* packet_in.c */
/* Authenticates udp->datagram, and points udp->frames at its contents. Returns its connection, or NULL. */
tr_link *tr_packet_open(tr_udp *udp, const tr_route *from, size_t size);
/* Reads udp->frames up to the next message, and returns false if there is none. */
bool tr_link_next_message(tr_udp *udp, tr_link *link, tr_reader *message);

/* transport.c */
/* Disconnects, and goes on delivering what was sent. */
void tr_link_close(tr_udp *udp, tr_link *link);

#endif
