/* A transport's records of its connections, found by number. Each begins with its tr_connection, and never moves. */
#ifndef TR_CONNECTIONS_H
#define TR_CONNECTIONS_H

#include "sim/src/base/memory.h"

#include <treering/transport.h>

/* In the order of their numbers. */
typedef TR_LIST(void *) tr_connections;

void *tr_connections_find(const tr_connections *connections, tr_connection connection);
/* A record of `size` bytes, zero but for its connection. NULL if memory runs out. */
void *tr_connections_add(tr_connections *connections, const tr_allocator *allocator, tr_connection connection,
                         size_t size);
/* Frees the record. Those before it keep their places, so a loop that removes counts down. */
void tr_connections_remove(tr_connections *connections, const tr_allocator *allocator, void *record);

#endif
