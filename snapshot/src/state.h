/* The inside of a snapshot. It holds values in packed form and its own field tables, so it needs no world. */
#ifndef TR_STATE_H
#define TR_STATE_H

#include "sim/src/world.h"

#include <treering/snapshot.h>

typedef struct tr_table {
    char name[TR_MAX_NAME + 1];
    tr_category category;
    tr_layout layout;
    uint32_t count;
    tr_record *records; /* without slots, and with only TR_STATE_FLAGS */
    uint8_t *values;
} tr_table;

struct tr_snapshot {
    tr_allocator allocator;
    tr_tick tick;
    uint32_t location;
    bool whole;
    uint32_t seats;
    tr_layout input;
    uint8_t *inputs; /* packed: every seat's for the tick before, then for the tick */
    tr_sequence edits;
    tr_typeset types;
    tr_table *tables[TR_TYPE_END];
};

static inline const uint8_t *tr_table_value(const tr_table *table, uint32_t row) {
    return table->values + (size_t)row * table->layout.packed_size;
}

/* TR_ERR_MISMATCH unless the table is of a type with that name, category and fields. Either side may be NULL. */
tr_status tr_table_require_same(const tr_table *table, const char *name, tr_category category, const tr_layout *layout,
                                tr_error *error);

#endif
