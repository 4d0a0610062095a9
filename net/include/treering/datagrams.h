/* The interface beneath tr_udp's connections. Fill it in to run them over something other than the built-in socket,
 * such as ICE or a simulated link, and give it as tr_udp_desc.datagrams. */
#ifndef TREERING_DATAGRAMS_H
#define TREERING_DATAGRAMS_H

#include <treering/error.h>

TR_BEGIN_C

enum { TR_MAX_DATAGRAM = 1232 /* bytes in a datagram: what a path of 1,280 bytes carries over IPv6 and UDP */ };

/* An address, in any form that the source of datagrams chooses. Addresses are compared as bytes, so unused bytes must
 * be zero. */
typedef struct tr_address {
    uint8_t bytes[24];
} tr_address;

/* The two ends of a datagram's way. */
typedef struct tr_route {
    tr_address remote;
    tr_address local; /* which of this machine's addresses; zero for any, and on a source that has only one */
} tr_route;

/* A source of datagrams, as a table of functions. Datagrams may be lost, repeated, reordered, damaged or forged. No
 * function but `wait` may block. */
typedef struct tr_datagrams {
    /* Finds the address that `text` names. Returns TR_ERR_BUSY if that takes time, and is then called again at each
     * poll, for up to 30 seconds. Any other failure ends the call, and must fill in `error`. `attempt` counts the
     * unanswered tries from 0, so that a name with several addresses can give up to four of them in turn. */
    tr_status (*resolve)(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error);
    /* Sends a datagram of at most TR_MAX_DATAGRAM bytes. Returns false if it could not, which counts as a loss. */
    bool (*send)(void *user, const tr_route *route, const void *data, size_t size);
    /* Stores the next datagram in `data`, which has room for TR_MAX_DATAGRAM bytes, or returns false if none is
     * waiting. A larger one is given a size of 0. It is called at least once in every loop of polls, with their
     * time. `route` starts as zero. */
    bool (*receive)(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size);
    /* Optional. Writes an address as text that `resolve` takes on other machines, with a NUL. Returns false if there
     * is none, or if it does not fit in `size` bytes. */
    bool (*format)(void *user, const tr_address *address, char *text, size_t size);
    /* Optional. Sleeps. Only tr_udp_destroy calls it, to wait for acknowledgements; without it, that does not wait. */
    void (*wait)(void *user, uint32_t milliseconds);
    void *user; /* passed to every function */
    uint64_t reserved[6];
} tr_datagrams;

TR_END_C
#endif
