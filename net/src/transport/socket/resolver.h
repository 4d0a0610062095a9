/* Looks up host names without blocking. The system's lookup blocks and cannot be cancelled, so each runs on a thread of
 * its own, which is never waited for while it blocks. */
#ifndef TR_RESOLVER_H
#define TR_RESOLVER_H

#include "ip_address.h"

enum { TR_MAX_LOOKUPS = 16 };

typedef struct tr_resolver {
    int family; /* of the addresses that are wanted, or AF_UNSPEC */
    struct tr_resolver_entry {
        struct tr_lookup *lookup; /* NULL if the entry is free */
        bool taken;               /* the result was first given at `taken_ns` */
        uint64_t taken_ns;
    } entries[TR_MAX_LOOKUPS];
} tr_resolver;

/* Gives one of the name's addresses, without a port, or TR_ERR_BUSY while the lookup runs. */
tr_status tr_resolver_find(tr_resolver *resolver, const char *name, uint32_t attempt, uint64_t now_ns,
                           tr_address *address, tr_error *error);
/* Returns at once. A lookup that still runs frees itself. */
void tr_resolver_release(tr_resolver *resolver);

#endif
