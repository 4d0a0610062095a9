/* A field map turns one type's packed values from a file's field table into the game's, and back. */
#ifndef TR_FIELD_MAP_H
#define TR_FIELD_MAP_H

#include "migration_report.h"
#include "migration_rules.h"

/* The same field on both sides. The offsets are into the packed values. */
typedef struct tr_field_pair {
    tr_leaf stored, current;
    bool sign_unknown; /* a small enum grows, and the game has not said whether its top bit is a sign */
} tr_field_pair;

typedef struct tr_field_map {
    TR_LIST(tr_field_pair) pairs;
    uint32_t stored_size, current_size;
    uint8_t *defaults; /* a whole current value */
    uint8_t *matched;  /* for each of its bytes: 0xFF if a stored field gives it, else 0. NULL for a past. */
    bool unchanged;    /* the two packed forms are the same bytes */
    bool lossy;        /* a stored field is dropped or narrowed */
    bool sign_unknown; /* in any pair */
} tr_field_map;

/* The migrations that concern one stored type, in order. */
typedef struct tr_rule_list {
    const tr_migration_rule **items;
    uint32_t count, capacity;
} tr_rule_list;

typedef struct tr_field_map_desc {
    const char *type; /* its name in the game */
    const tr_layout *stored, *current;
    const tr_rule_list *rules;
    const tr_migration_rules *all_rules; /* the game's, for their defaults */
    uint32_t version;                    /* the file's */
    bool older;                          /* that is below the game's */
} tr_field_map_desc;

/* Refusals and failures go to the report. Release the map either way. */
void tr_field_map_build(tr_field_map *map, const tr_field_map_desc *desc, tr_migration_report *report);
/* Makes the map for a past's rows from that of the type which the past keeps. False if memory runs out. */
bool tr_field_map_for_past(tr_field_map *map, const tr_field_map *kept, const tr_allocator *allocator);
void tr_field_map_release(tr_field_map *map, const tr_allocator *allocator);

/* A copy of the stored table, with its fields named as they are after the first `count` rules. Release it even if
 * memory runs out, which gives false. */
bool tr_rename_fields(tr_layout *renamed, const tr_field_map_desc *desc, uint32_t count, const tr_allocator *allocator);

/* Ids are copied as they are. */
void tr_field_map_forward(const tr_field_map *map, uint8_t *current, const uint8_t *stored);
/* For a map that is not lossy. False if a stored field cannot hold its current value exactly. */
bool tr_field_map_backward(const tr_field_map *map, uint8_t *stored, const uint8_t *current);

static inline uint32_t tr_shared_elements(const tr_field_pair *pair) {
    return TR_MIN(TR_MAX(pair->stored.count, 1), TR_MAX(pair->current.count, 1));
}

#endif
