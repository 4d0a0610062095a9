/* A network of datagrams on virtual time, with a slow link and its queue in front of each host. The tests of the
 * connection layer use it too. Hosts are named "0", "1" and so on. */
#ifndef BENCH_DATAGRAM_NETWORK_H
#define BENCH_DATAGRAM_NETWORK_H

#include <treering/datagrams.h>
#include <treering/random.h>

enum { DATAGRAM_HOSTS = 3, DATAGRAMS_IN_FLIGHT = 2048 };

typedef struct datagram {
    uint64_t arrival_ns;
    tr_address from, to;
    size_t size;
    uint8_t bytes[TR_MAX_DATAGRAM];
} datagram;

typedef struct datagram_host {
    struct datagram_network *network;
    tr_address address;    /* the second byte stands for the port; a datagram to an earlier one is lost */
    bool unreachable;      /* sending to it fails */
    uint64_t link_free_ns; /* when its link has passed on all that is queued */
    uint64_t bytes_to;     /* sent to its present address */
    datagram latest;       /* that it sent */
    datagram *inbox;       /* a ring, in order of arrival */
    uint32_t first, count;
} datagram_host;

typedef struct datagram_network {
    uint64_t now_ns;
    uint64_t latency_ns, jitter_ns;     /* each delay is the latency and up to the jitter more */
    uint64_t bits_per_second, queue_ns; /* with the headers of UDP and IPv6; 0 for no limit */
    uint32_t loss, duplication, damage; /* in percent */
    tr_rng rng;
    datagram_host hosts[DATAGRAM_HOSTS];
} datagram_network;

/* Prepares a network whose conditions are filled in. */
void datagram_network_open(datagram_network *network, uint64_t seed);
void datagram_network_close(datagram_network *network);
tr_datagrams datagram_network_host(datagram_network *network, uint32_t host);
/* Puts a datagram in its receiver's inbox, to arrive at its `arrival_ns`. */
void datagram_network_inject(datagram_network *network, const datagram *sent);

#endif
