/* A transport on UDP, over IPv4 and IPv6, which is encrypted unless you opt out. Addresses are "HOST:PORT" or
 * "[IPV6]:PORT". A host name is looked up in the background. All time comes from `poll`.
 *
 * In a build with TREERING_UDP off, tr_udp_create gives TR_ERR_FORMAT unless it is given `datagrams`. */
#ifndef TREERING_UDP_H
#define TREERING_UDP_H

#include <treering/datagrams.h>
#include <treering/secure.h>

TR_BEGIN_C

/* A UDP socket and its connections. */
typedef struct tr_udp tr_udp;

/* Describes a UDP socket and its encryption. */
typedef struct tr_udp_desc {
    const char *bind;         /* numeric; default "127.0.0.1"; "0.0.0.0" or "::" lets others in, by IPv4 and IPv6 */
    uint16_t port;            /* default any free one */
    uint32_t max_connections; /* default 64, at most 2,048; only authenticated connections count */
    const tr_key *key;        /* `key`, `identity` and `per_seat` are as in tr_secure_desc */
    tr_seat identity;
    bool per_seat;
    bool unencrypted; /* must be set if, and only if, there is no key */
    tr_allocator allocator;
    union {
        /* Runs the connections over these datagrams, and opens no socket. The table is copied, and its `user` must
         * outlive the transport. */
        const tr_datagrams *datagrams;
        uint64_t datagrams_room; /* so that the struct has one size on every target */
    };
    uint64_t reserved[7];
} tr_udp_desc;

/* Counts a socket's traffic since its creation. Bytes are whole UDP payloads, so each datagram takes 28 more bytes of
 * UDP and IP headers on the wire, or 48 with IPv6. */
typedef struct tr_udp_stats {
    uint64_t bytes_sent, bytes_received;
    uint64_t datagrams_sent, datagrams_received;
    uint64_t calls_of_other_versions; /* datagrams that tried to connect with another version of the protocol */
    uint64_t reserved[7];
} tr_udp_stats;

/* Opens a UDP socket that can both make and accept connections. Returns NULL on failure. */
TR_API tr_udp *tr_udp_create(const tr_udp_desc *desc, tr_error *error);

/* Disconnects, and closes the socket. If reliable messages are unacknowledged, it first waits for up to a quarter of a
 * second. No other call blocks. `udp` may be NULL. */
TR_API void tr_udp_destroy(tr_udp *udp);

/* Returns why the latest call failed, or why an outgoing connection did. */
TR_API const tr_error *tr_udp_error(const tr_udp *udp);

/* Returns the socket's transport, for a peer, client or server. Messages leave at the next flush or poll. A connection
 * ends after about 10 seconds without an answer. */
TR_API tr_transport tr_udp_transport(tr_udp *udp);

/* Returns the port that the socket is bound to, which is useful when `port` was 0. With `datagrams` it is 0. */
TR_API uint16_t tr_udp_port(const tr_udp *udp);

/* Returns the socket's traffic so far. */
TR_API tr_udp_stats tr_udp_get_stats(const tr_udp *udp);

TR_END_C
#endif
