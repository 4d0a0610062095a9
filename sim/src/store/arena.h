/* An arena holds every node of one type.
 *
 * The state is a table of packed rows: a value and a record each. Everything else is an index that can be
 * rebuilt from the records, apart from the sibling rings. No arena holds anything that changes when another
 * type's nodes do, which is what lets one type go back in time while another stays.
 *
 * Rows move when others are removed, so nodes refer to each other by *slot*, which a node keeps for life. A new
 * node takes the lowest free slot. That depends only on which slots are alive, so a re-run hands out the same
 * slots again, and the links of a type that was not rewound still point at the right parents. */
#ifndef TR_ARENA_H
#define TR_ARENA_H

#include "link.h"
#include "sim/src/base/index.h"
#include "sim/src/base/map.h"
#include "sim/src/schema/id.h"
#include "sim/src/schema/type.h"

enum {
    TR_IS_COMPONENT = 1,
    TR_WAS_MOVED = 2,    /* or is of a kind that never counts as just created */
    TR_AWAITS_START = 4, /* waits for its Start */
    TR_STATE_FLAGS = TR_IS_COMPONENT | TR_WAS_MOVED | TR_AWAITS_START, /* the others never reach a checksum */
    TR_IS_IMPLIED = 8, /* found through its parent, whose id its own derives from, and not in the id index */
    TR_IS_DISPOSING = 16,
    TR_DESTROY_RAN = 32,
    TR_IS_DISPOSED = 64,     /* out of the tree; the row goes at the next compaction */
    TR_IS_LEAF_ONLY = 128,   /* nothing can hang on it */
    TR_IS_UNSIMULATED = 256, /* creating or disposing of it must not affect the simulation */
    TR_IS_PARKED = 512,
    TR_IS_EXTERNAL = 1024 /* its state comes from outside, so systems leave it alone */
};

typedef struct tr_meta {
    uint32_t slot, parent_slot;
    tr_seat owner;
    uint16_t flags;
} tr_meta;

/* What a child has and a component lacks. Siblings are ordered by (tick, rank, ordinal): when the child was
 * attached, by which system, and when within that system's run. None of it depends on another system. */
typedef struct tr_place {
    uint64_t key;
    tr_tick tick;
    uint32_t rank, ordinal;
} tr_place;

/* All of one row but its value. */
typedef struct tr_record {
    tr_id id, parent;
    tr_place place;
    tr_meta meta;
    uint32_t row;
} tr_record;

/* The memory that users hold pointers into. Growing leaves the existing values in the older block until the next
 * compaction, so those pointers stay valid. */
typedef struct tr_block {
    struct tr_block *older;
    tr_values values; /* apart from the block, so that a whole buffer can change places with a delta's */
    tr_id *parents;
    uint32_t capacity;
    tr_id ids[]; /* and then the parents */
} tr_block;

/* The top bits of the hash choose among this many id indexes, so that the rest fits in a tag. */
enum { TR_ID_INDEXES = 1 << (TR_HASH_BITS - TR_TAG_BITS) };

/* The rows that have changed since one tracker's reader last cleared these; see tracker.h. Both sets are without
 * memory while that tracker does not follow the arena. */
typedef struct tr_changed_rows {
    tr_bitset values, records;
} tr_changed_rows;

enum { TR_MAX_TRACKERS = 3 };

bool tr_changed_rows_resize(tr_changed_rows *rows, const tr_allocator *allocator, uint32_t capacity);
void tr_changed_rows_release(tr_changed_rows *rows, const tr_allocator *allocator);

typedef struct tr_spare_deltas {
    struct tr_delta *first;
    uint32_t count;
} tr_spare_deltas;

typedef struct tr_arena {
    uint8_t *values;
    uint32_t size;          /* of a value */
    uint32_t split;         /* values below this row are in older blocks */
    uint32_t count;         /* rows, dead ones too */
    uint32_t unsaved;       /* values from this row on need no saving before a write */
    tr_bitset saved_values; /* rows that the open delta has an image of */
    struct tr_delta *open;
    uint32_t removing; /* rows being disposed, for whose removal the open delta keeps room */
    uint32_t capacity;
    TR_LIST(tr_link *) links; /* this type's own, at parent type * 2 + role */
    tr_index by_id[TR_ID_INDEXES];

    tr_id *ids, *parents;
    TR_LIST(tr_meta) metas;
    TR_LIST(tr_place) places;      /* only once the type has served as a child */
    TR_LIST(uint32_t) slot_rows;   /* `count` is one past the highest slot used */
    TR_LIST(tr_siblings) siblings; /* by slot; only with `places` */
    tr_bitset free_slots;
    uint32_t free_from; /* no slot below this is free */
    tr_index by_key;
    tr_map taken_runs; /* for a hash that has clashed: how many consecutive ids from it on are known to be taken */
    TR_LIST(tr_link *) component_links; /* those of `links` in which this type is the component */
    TR_LIST(tr_link *) child_links;     /* every link whose parent is this type, by type and role */
    TR_LIST(uint32_t) dead;             /* rows, in the order they died */
    uint64_t rewrites;                  /* rises whenever all values may have changed, or any have been undone */
    uint64_t shape;                     /* rises whenever rows come, go or change parent */
    tr_bitset saved_records;
    tr_changed_rows changed[TR_MAX_TRACKERS];
    /* Rows that the type's own handler must look at, because they are new or changed. Only if `info->tracks_pending`.
     */
    tr_bitset pending;
    TR_LIST(tr_tick) earliest_due; /* for each 64 rows: no schedule is due earlier, unless its row is in `pending` */
    TR_LIST(tr_tick) earliest_due_in_region; /* the same for each 4,096 */

    struct tr_delta *newest;         /* the chain of this type's deltas */
    tr_spare_deltas spares[2];       /* by `swapped`, so that only those deltas keep a buffer for all rows */
    struct tr_run_diff *diff;        /* or NULL; see run_diff.h */
    struct tr_selection *selections; /* of the queries that start with this type */
    struct tr_arena *next_uncompacted;
    bool uncompacted;
    bool has_children;
    uint16_t type;
    tr_block *block;
    const tr_type_info *info;
    const tr_allocator *allocator;
} tr_arena;

tr_arena *tr_arena_create(const tr_allocator *allocator, const tr_type_info *info, uint16_t type);
/* Its deltas and selections must be gone already. */
void tr_arena_destroy(tr_arena *arena);

/* Sets the room for rows. Call tr_arena_merge before the values are used as one array again. */
bool tr_arena_resize(tr_arena *arena, uint32_t capacity);
void tr_arena_merge(tr_arena *arena);
/* Exchanges a merged arena's values for a buffer with room for its capacity. */
void tr_arena_swap_values(tr_arena *arena, tr_values *other);
/* Cuts the slot tables down to the slots below `end`. */
void tr_arena_trim_slots(tr_arena *arena, uint32_t end);

/* The link from this type to `parent`, made if need be. NULL if memory runs out. */
tr_link *tr_arena_add_link(tr_arena *arena, tr_arena *parent, tr_role role);

/* How many values from `row` on lie in one array. */
uint32_t tr_arena_contiguous(const tr_arena *arena, uint32_t row);
uint8_t *tr_arena_older_value(const tr_arena *arena, uint32_t row);

static inline uint8_t *tr_arena_value(const tr_arena *arena, uint32_t row) {
    return TR_LIKELY(row >= arena->split) ? arena->values + (size_t)row * arena->size
                                          : tr_arena_older_value(arena, row);
}

static inline tr_link *tr_arena_link(const tr_arena *arena, uint32_t parent_type, tr_role role) {
    const uint32_t at = parent_type * 2 + (uint32_t)role;
    return TR_LIKELY(at < arena->links.capacity) ? arena->links.items[at] : NULL;
}

/* The link between an attached node and its parent, which always exists. */
static inline tr_link *tr_arena_link_of(const tr_arena *arena, tr_id parent, const tr_meta *meta) {
    return arena->links.items[tr_id_type(parent) * 2 + (meta->flags & TR_IS_COMPONENT)];
}

static inline tr_index *tr_arena_id_index(tr_arena *arena, tr_id id) {
    return &arena->by_id[id.bits >> TR_TAG_BITS & (TR_ID_INDEXES - 1)];
}

static inline void tr_arena_prefetch_id(tr_arena *arena, tr_id id) {
    tr_index_prefetch(tr_arena_id_index(arena, id), id.bits);
}

static inline uint64_t tr_key_tag(tr_id parent, uint64_t key) {
    return tr_mix(parent.bits + tr_mix(key)) & TR_TAG_MASK;
}

static inline uint64_t tr_arena_key(const tr_arena *arena, uint32_t row) {
    return arena->metas.items[row].flags & TR_IS_COMPONENT ? 0 : arena->places.items[row].key;
}

static inline void tr_arena_prefetch_record(const tr_arena *arena, uint32_t row) {
    TR_PREFETCH(&arena->metas.items[row]);
    TR_PREFETCH(&arena->ids[row]);
    TR_PREFETCH(&arena->parents[row]);
    if (arena->has_children) {
        TR_PREFETCH(&arena->places.items[row]);
        TR_PREFETCH(&arena->places.items[row].ordinal); /* a place can cross a cache line */
    }
}

static inline void tr_arena_prefetch_value(const tr_arena *arena, uint32_t row) {
    const uint8_t *value = arena->values + (size_t)row * arena->size;
    TR_PREFETCH(value);
    TR_PREFETCH(value + TR_MIN(arena->size, 64) - 1);
}

/* For work that goes through the rows in order. */
static TR_INLINE void tr_arena_prefetch_onward(const tr_arena *arena, uint32_t row) {
    tr_prefetch_onward(arena->values + (size_t)row * arena->size);
    if (row % 4 == 0) {
        const tr_meta *meta = &arena->metas.items[row];
        tr_prefetch_onward(meta);
        tr_prefetch_onward(&arena->ids[row]);
        tr_prefetch_onward(&arena->parents[row]);
        if (arena->has_children) {
            tr_prefetch_onward(&arena->places.items[row]);
        } else {
            tr_link_prefetch(tr_arena_link_of(arena, arena->parents[row], meta), meta->parent_slot + 32);
        }
    }
}

static inline void tr_arena_load(const tr_arena *arena, uint32_t row, tr_record *record) {
    record->id = arena->ids[row];
    record->parent = arena->parents[row];
    record->meta = arena->metas.items[row];
    record->place = record->meta.flags & TR_IS_COMPONENT ? (tr_place){0} : arena->places.items[row];
    record->row = row;
}

static inline void tr_arena_mark_pending(tr_arena *arena, uint32_t row) {
    if (arena->pending.words) {
        tr_bitset_add(&arena->pending, row);
    }
}

static TR_INLINE void tr_arena_store(tr_arena *arena, const tr_record *record) {
    const uint32_t row = record->row;
    arena->ids[row] = record->id;
    arena->parents[row] = record->parent;
    arena->metas.items[row] = record->meta;
    arena->slot_rows.items[record->meta.slot] = row;
    tr_arena_mark_pending(arena, row);
    if (record->meta.flags & TR_IS_COMPONENT) {
        tr_link_set(tr_arena_link_of(arena, record->parent, &record->meta), record->meta.parent_slot, row);
    } else {
        arena->places.items[row] = record->place;
    }
}

/* Makes room in the indexes for tr_arena_put. */
static TR_INLINE bool tr_arena_reserve_indexes(tr_arena *arena, tr_link *link, const tr_record *record) {
    return tr_link_reserve(link, arena->allocator, record->meta.parent_slot) &&
           (record->meta.flags & TR_IS_IMPLIED ||
            tr_index_reserve_one(tr_arena_id_index(arena, record->id), arena->allocator)) &&
           (record->place.key == 0 || tr_index_reserve_one(&arena->by_key, arena->allocator));
}

/* Stores a record and enters it in every index. Its place among its siblings is a separate matter. */
static TR_INLINE void tr_arena_put(tr_arena *arena, const tr_record *record) {
    tr_arena_store(arena, record);
    tr_bitset_remove(&arena->free_slots, record->meta.slot);
    if (!(record->meta.flags & TR_IS_IMPLIED)) {
        tr_index_add(tr_arena_id_index(arena, record->id), record->id.bits & TR_TAG_MASK, record->meta.slot);
    }
    if (record->place.key != 0) {
        tr_index_add(&arena->by_key, tr_key_tag(record->parent, record->place.key), record->meta.slot);
    }
}

/* Takes a row out of the indexes. Its slot stays taken. */
static inline void tr_arena_unindex(tr_arena *arena, uint32_t row) {
    const tr_meta *meta = &arena->metas.items[row];
    if (!TR_LIKELY(arena->taken_runs.count == 0)) {
        tr_map_clear(&arena->taken_runs);
    }
    if (!(meta->flags & TR_IS_IMPLIED)) {
        tr_index_remove(tr_arena_id_index(arena, arena->ids[row]), arena->ids[row].bits & TR_TAG_MASK, meta->slot);
    }
    if (meta->flags & TR_IS_COMPONENT) {
        tr_link_set(tr_arena_link_of(arena, arena->parents[row], meta), meta->parent_slot, TR_NONE);
    } else if (arena->places.items[row].key != 0) {
        tr_index_remove(&arena->by_key, tr_key_tag(arena->parents[row], arena->places.items[row].key), meta->slot);
    }
}

/* The lowest free slot, for a record that is about to be put. */
static inline uint32_t tr_arena_take_slot(tr_arena *arena) {
    if (arena->count == arena->slot_rows.count) {
        return arena->slot_rows.count++;
    }
    arena->free_from = tr_bitset_next(&arena->free_slots, arena->free_from);
    return arena->free_from;
}

static inline void tr_arena_free_slot(tr_arena *arena, uint32_t row) {
    const uint32_t slot = arena->metas.items[row].slot;
    tr_bitset_add(&arena->free_slots, slot);
    arena->free_from = TR_MIN(arena->free_from, slot);
}

static inline int tr_place_compare(const tr_place *a, const tr_place *b) {
    if (a->tick != b->tick) {
        return a->tick < b->tick ? -1 : 1;
    }
    const uint64_t x = (uint64_t)a->rank << 32 | a->ordinal;
    const uint64_t y = (uint64_t)b->rank << 32 | b->ordinal;
    return (x > y) - (x < y);
}

#endif
