/* The rules of transport.h, enforced in the same way by every bundled transport. */
#ifndef TR_TRANSPORT_CONTRACT_H
#define TR_TRANSPORT_CONTRACT_H

#include <treering/transport.h>

/* Checks that a transport has the five functions that are not optional. */
tr_status tr_transport_check(const tr_transport *transport, tr_error *error);

/* Checks that the connection is open and the message is not too large. `overhead` is how many bytes this transport
 * carries beyond the limits. */
tr_status tr_transport_check_send(bool open, bool reliable, size_t size, size_t overhead, tr_error *error);

/* Checks the `identity` and `per_seat` of a descriptor. */
tr_status tr_identity_check(tr_seat identity, bool per_seat, tr_error *error);

/* Returns what a message adds to a backlog. The constant is there because empty messages take memory too. */
static inline uint32_t tr_backlog_cost(size_t size) {
    return (uint32_t)size + 64;
}

/* Checks that a backlog has room for another message. */
tr_status tr_backlog_check(uint32_t backlog, tr_error *error);

#endif
