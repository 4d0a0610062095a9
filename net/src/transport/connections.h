/* A table of per-connection records, found by connection number. Each record begins with its tr_connection, and keeps
 * its address for life. */
#ifndef TR_CONNECTIONS_H
#define TR_CONNECTIONS_H

#include "sim/src/base/memory.h"

#include <treering/transport.h>

/* Pointers to the records, sorted by connection number. */
typedef TR_LIST(void *) tr_connections;

/* Returns the connection's record, or NULL. */
void *tr_connections_find(const tr_connections *connections, tr_connection connection);
/* Adds a record of `size` bytes, which is zero apart from its connection. Returns NULL if memory runs out. */
void *tr_connections_add(tr_connections *connections, const tr_allocator *allocator, tr_connection connection,
                         size_t size);
/* Removes and frees a record. Earlier records keep their indexes, so a loop that removes must count down. */
void tr_connections_remove(tr_connections *connections, const tr_allocator *allocator, void *record);

#endif
