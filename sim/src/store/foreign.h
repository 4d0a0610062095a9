/* Foreign state is copied into the rows of an ordinary arena, so the history and snapshots need no other mechanism
 * for it. Row 0 holds its size and its hash, little-endian, and the saved bytes follow from row 1. */
#ifndef TR_FOREIGN_H
#define TR_FOREIGN_H

#include "world.h"

enum { TR_FOREIGN_ROW = 256 };

static inline void tr_foreign_mark_unsaved(tr_world *world, tr_type type) {
    tr_typeset_add(&world->store.unsaved_foreign, type.number);
    world->store.any_unsaved_foreign = true;
}

/* Brings the rows up to date with the state. After a failure they may hold a part of each. */
tr_status tr_foreign_save(tr_world *world, tr_arena *arena);
tr_status tr_foreign_save_all(tr_world *world);

/* Brings the rows up to date with every state that has been written, except where a tick has skipped its save. */
static inline tr_status tr_foreign_flush(tr_world *world) {
    return world->store.any_unsaved_foreign ? tr_foreign_save_all(world) : TR_OK;
}

/* After a flush: whether the state has another hash than its rows, which means that a write bypassed tr_foreign_write.
 */
tr_status tr_foreign_was_bypassed(tr_world *world, const tr_arena *arena, bool *bypassed);

/* Brings the state up to date with the rows. False if it refuses them. Never allocates. */
bool tr_foreign_load(tr_world *world, const tr_arena *arena);
/* The same from rows that the caller is about to put in the arena. */
bool tr_foreign_load_rows(const tr_foreign_desc *foreign, const uint8_t *rows, uint32_t count);

/* The same for those among the types that are foreign. Returns the first that refuses, or NULL. */
const tr_type_info *tr_foreign_load_all(tr_world *world, const tr_typeset *types);

/* Adds zero rows up to `count`. False if memory runs out. */
bool tr_foreign_extend(tr_world *world, tr_arena *arena, uint32_t count);

/* The record of one row of foreign state. The rows are children of the scene only because every row needs a record. */
static inline tr_record tr_foreign_record(uint32_t location, uint32_t type, uint32_t row) {
    return (tr_record){.id = tr_id_make(location, type, row * TR_GOLDEN),
                       .parent = tr_id_make(location, TR_SCENE_TYPE, TR_SCENE_HASH),
                       .place.ordinal = row,
                       .meta.flags = TR_WAS_MOVED,
                       .row = row};
}

static inline uint64_t tr_foreign_size(const uint8_t *first_row) {
    return tr_load_le(first_row, 8);
}

static inline uint64_t tr_foreign_hash(const uint8_t *first_row) {
    return tr_load_le(first_row + 8, 8);
}

#endif
