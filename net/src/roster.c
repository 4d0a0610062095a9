#include "roster.h"

#include <string.h>

static uint64_t number_of(const void *record) {
    return ((const tr_connection *)record)->number;
}

/* Where the number is, or belongs. */
static uint32_t place_of(const tr_roster *roster, uint64_t number) {
    uint32_t low = 0;
    for (uint32_t high = roster->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (number_of(roster->items[middle]) < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void *tr_roster_find(const tr_roster *roster, tr_connection connection) {
    const uint32_t at = place_of(roster, connection.number);
    return at < roster->count && number_of(roster->items[at]) == connection.number ? roster->items[at] : NULL;
}

void *tr_roster_add(tr_roster *roster, const tr_allocator *allocator, tr_connection connection, size_t size) {
    tr_connection *record =
        TR_RESERVE(allocator, *roster, roster->count + 1) ? tr_alloc_zero(allocator, 1, size) : NULL;
    if (record) {
        const uint32_t at = place_of(roster, connection.number);
        memmove(roster->items + at + 1, roster->items + at, (roster->count++ - at) * sizeof *roster->items);
        *record = connection;
        roster->items[at] = record;
    }
    return record;
}

void tr_roster_remove(tr_roster *roster, const tr_allocator *allocator, void *record) {
    const uint32_t at = place_of(roster, number_of(record));
    memmove(roster->items + at, roster->items + at + 1, (--roster->count - at) * sizeof *roster->items);
    tr_free(allocator, record);
}
