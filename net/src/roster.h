/* A transport's records of its connections, found by number. Each begins with its tr_connection, and never moves. */
#ifndef TR_ROSTER_H
#define TR_ROSTER_H

#include "sim/src/memory.h"

#include <treering/transport.h>

/* In the order of their numbers. */
typedef TR_LIST(void *) tr_roster;

void *tr_roster_find(const tr_roster *roster, tr_connection connection);
/* A record of `size` bytes, zero but for its connection. NULL if memory runs out. */
void *tr_roster_add(tr_roster *roster, const tr_allocator *allocator, tr_connection connection, size_t size);
/* Frees the record. Those before it keep their places, so a loop that removes counts down. */
void tr_roster_remove(tr_roster *roster, const tr_allocator *allocator, void *record);

#endif
