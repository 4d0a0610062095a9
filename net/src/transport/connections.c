#include "connections.h"

#include <string.h>

static uint64_t number_of(const void *record) {
    return ((const tr_connection *)record)->number;
}

/* Returns the index at which the connection is, or would be inserted. */
static uint32_t place_of(const tr_connections *connections, uint64_t number) {
    uint32_t low = 0;
    for (uint32_t high = connections->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (number_of(connections->items[middle]) < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void *tr_connections_find(const tr_connections *connections, tr_connection connection) {
    const uint32_t at = place_of(connections, connection.number);
    return at < connections->count && number_of(connections->items[at]) == connection.number ? connections->items[at]
                                                                                             : NULL;
}

void *tr_connections_add(tr_connections *connections, const tr_allocator *allocator, tr_connection connection,
                         size_t size) {
    tr_connection *record =
        TR_RESERVE(allocator, *connections, connections->count + 1) ? tr_alloc_zero(allocator, 1, size) : NULL;
    if (record) {
        const uint32_t at = place_of(connections, connection.number);
        memmove(connections->items + at + 1, connections->items + at,
                (connections->count++ - at) * sizeof *connections->items);
        *record = connection;
        connections->items[at] = record;
    }
    return record;
}

void tr_connections_remove(tr_connections *connections, const tr_allocator *allocator, void *record) {
    const uint32_t at = place_of(connections, number_of(record));
    memmove(connections->items + at, connections->items + at + 1,
            (--connections->count - at) * sizeof *connections->items);
    tr_free(allocator, record);
}
