/* A transport on UDP over IPv4, secure unless told otherwise. Addresses are "HOST:PORT". Looking up a HOST that is a
 * name can block, so give numbers in play.
 *
 * It runs on ENet, which brings its own clock and allocator. In a build without ENet, tr_udp_create gives
 * TR_ERR_FORMAT. */
#ifndef TREERING_UDP_H
#define TREERING_UDP_H

#include <treering/secure.h>

TR_BEGIN_C

typedef struct tr_udp tr_udp;

typedef struct tr_udp_desc {
    const char *bind;         /* default "127.0.0.1"; "0.0.0.0" lets other machines in */
    uint16_t port;            /* default any free one */
    uint32_t max_connections; /* default 64, at most 2,048; callers who have yet to authenticate do not count */
    const tr_key *key;        /* this and the next two are as in tr_secure_desc */
    tr_seat identity;
    bool per_seat;
    bool unencrypted; /* must be set if, and only if, there is no key */
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_udp_desc;

/* Totals since creation. Bytes are whole UDP payloads: each datagram has 28 more of UDP and IP headers. */
typedef struct tr_udp_stats {
    uint64_t bytes_sent, bytes_received;
    uint64_t datagrams_sent, datagrams_received;
    uint64_t reserved[8];
} tr_udp_stats;

TR_API tr_udp *tr_udp_create(const tr_udp_desc *desc, tr_error *error);
/* Disconnects, and waits up to a quarter of a second for reliable messages to be acknowledged. NULL is harmless. */
TR_API void tr_udp_destroy(tr_udp *udp);
/* Why the latest call failed, or why a connection that this side made did. */
TR_API const tr_error *tr_udp_error(const tr_udp *udp);

/* Messages leave at the next flush or poll. A connection ends after about 10 seconds without an answer. */
TR_API tr_transport tr_udp_transport(tr_udp *udp);
TR_API uint16_t tr_udp_port(const tr_udp *udp);
TR_API tr_udp_stats tr_udp_get_stats(const tr_udp *udp);

TR_END_C
#endif
