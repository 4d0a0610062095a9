/* The rules of transport.h, enforced in the same way by every bundled transport. */
#ifndef TR_TRANSPORT_CONTRACT_H
#define TR_TRANSPORT_CONTRACT_H

#include <treering/transport.h>

/* That a table has the five functions that are not optional. */
tr_status tr_transport_check(const tr_transport *transport, tr_error *error);

/* That a message may be sent. `overhead` is how far past the limits this transport goes. */
tr_status tr_transport_check_send(bool open, bool reliable, size_t size, size_t overhead, tr_error *error);

/* What a message adds to a backlog. Empty messages take memory too. */
static inline uint32_t tr_backlog_cost(size_t size) {
    return (uint32_t)size + 64;
}

/* That a backlog has room for another message. */
tr_status tr_backlog_check(uint32_t backlog, tr_error *error);

#endif
