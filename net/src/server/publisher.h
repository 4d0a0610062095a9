/* Sending each client its states, at the state rate. */
#ifndef TR_SERVER_PUBLISHER_H
#define TR_SERVER_PUBLISHER_H

#include "net/src/session/clients.h"
#include "replicator.h"

#include <treering/server.h>

typedef struct tr_publisher {
    tr_clients *clients;
    tr_view_fn *pick;
    void *context;
    uint32_t state_rate;
    uint32_t state_budget; /* bytes */
    uint64_t periods;      /* how many ticks have been due, before the start and after the end too */
    tr_outbox effects;     /* that some client has yet to take */
    tr_view view;
} tr_publisher;

/* The replicator of a client that has a seat. */
tr_replicator *tr_replicator_of(tr_caller *caller);

void tr_publisher_init(tr_publisher *publisher, tr_clients *clients, const tr_server_desc *desc);
void tr_publisher_release(tr_publisher *publisher, const tr_allocator *allocator);
/* Sends the states that have become due in so many tick periods. A failure is in the session's error. */
tr_status tr_publisher_update(tr_publisher *publisher, uint32_t periods);

#endif
