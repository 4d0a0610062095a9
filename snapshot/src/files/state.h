/* The private state of a tr_snapshot. It holds values in packed form and its own field tables, so it needs no world. */
#ifndef TR_STATE_H
#define TR_STATE_H

#include "sim/src/logic/schedule.h"

#include <treering/snapshot.h>

typedef struct tr_table {
    char name[TR_MAX_NAME + 1];
    tr_category category;
    tr_layout layout;
    tr_past_desc past; /* `of`, `on` and `ticks`, which give its rows their meaning */
    uint32_t count;
    tr_record *records; /* without slots, and with only TR_STATE_FLAGS */
    uint8_t *values;
} tr_table;

/* See transit.h. */
typedef struct tr_transit {
    tr_tick tick;
    tr_id to;
    uint16_t type;
    tr_seat seat;
    bool submitted;                  /* to this scene; otherwise it waits for this scene's router */
    uint8_t payload[TR_MAX_PAYLOAD]; /* packed */
} tr_transit;

struct tr_snapshot {
    tr_allocator allocator;
    tr_origin origin;
    tr_tick tick;
    uint64_t checksum;
    uint32_t location;
    bool whole;
    uint32_t seats;
    tr_layout input;
    uint8_t *inputs; /* packed: every seat's for the tick before, then for the tick */
    tr_seatset present;
    tr_sequence edits;
    TR_LIST(tr_transit) transit;
    /* Only in a replay's schema: the hashes of its systems' names, in running order. */
    bool lists_systems;
    TR_LIST(uint64_t) systems;
    tr_typeset types;
    tr_table *tables[TR_TYPE_END];
};

static inline const uint8_t *tr_table_value(const tr_table *table, uint32_t row) {
    return table->values + (size_t)row * table->layout.packed_size;
}

/* The packed size of a command's or message's payload. It is huge if the table is too small for a message. */
static inline uint32_t tr_payload_size(const tr_table *table) {
    return table->layout.packed_size - (tr_is_scheduled(table->category) ? (uint32_t)sizeof(tr_schedule) : 0);
}

/* Gives a table zeroed rows. False if memory runs out. */
bool tr_table_allocate(tr_table *table, const tr_allocator *allocator, uint32_t count);

/* What a table and a registered type must share. */
typedef struct tr_table_shape {
    const char *name;
    tr_category category;
    const tr_layout *layout;
    tr_past_desc past;
} tr_table_shape;

static inline tr_table_shape tr_shape_of_table(const tr_table *table) {
    return (tr_table_shape){table->name, table->category, &table->layout, table->past};
}

static inline tr_table_shape tr_shape_of_type(const tr_type_info *info) {
    return (tr_table_shape){info->name, info->category, &info->layout, info->past};
}

/* The checksum that a world would have in that state. */
uint64_t tr_snapshot_hash(const tr_snapshot *snapshot);

/* The seats that own a node. A file says who is present only where that is another set. */
tr_seatset tr_snapshot_owners(const tr_snapshot *snapshot);

/* Creates an empty snapshot. NULL if memory runs out. */
tr_snapshot *tr_snapshot_create(const tr_allocator *allocator);
/* A snapshot with a world's description and these types' tables, but no state yet. NULL if memory runs out. */
tr_snapshot *tr_snapshot_schema(const tr_world *world, const tr_typeset *types);
/* Adds a table without rows. NULL if memory runs out. */
tr_table *tr_snapshot_add_table(tr_snapshot *snapshot, uint32_t type, tr_table_shape shape);

/* TR_ERR_MISMATCH unless the world is of the same game and location, with the same tables for these types. */
tr_status tr_snapshot_require_fit(const tr_snapshot *snapshot, const tr_world *world, const tr_typeset *types,
                                  tr_error *error);

/* TR_ERR_MISMATCH unless the two are of the same game and location, with the same tables for these types. */
tr_status tr_snapshots_require_fit(const tr_snapshot *a, const tr_snapshot *b, const tr_typeset *types,
                                   tr_error *error);
/* TR_ERR_MISMATCH unless the world has as many seats. */
tr_status tr_require_seats(const tr_snapshot *snapshot, const tr_world *world, tr_error *error);
/* TR_ERR_MISMATCH unless they have the same input and seats. */
tr_status tr_inputs_require_fit(const tr_snapshot *a, const tr_layout *input, uint32_t seats, tr_error *error);

#endif
