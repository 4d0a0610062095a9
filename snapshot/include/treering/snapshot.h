/* Snapshots: owned copies of one tick, which outlive the window and the world. Call these between steps. */
#ifndef TREERING_SNAPSHOT_H
#define TREERING_SNAPSHOT_H

#include <treering/world.h>

TR_BEGIN_C

typedef struct tr_snapshot tr_snapshot;

/* Copies the given types, or with `type_count` 0 the whole world, as of any tick in the window. The memory comes
 * from the world's allocator. */
TR_API tr_snapshot *tr_snapshot_take(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count);
/* NULL is harmless. */
TR_API void tr_snapshot_destroy(tr_snapshot *snapshot);
TR_API tr_tick tr_snapshot_tick(const tr_snapshot *snapshot);
/* The world's checksum at that tick. Zero for a snapshot of only some types. */
TR_API uint64_t tr_snapshot_checksum(const tr_snapshot *snapshot);

/* With a whole snapshot and `type_count` 0, the world becomes exactly the one that was copied: nodes, ids, order,
 * clock, latest inputs, and the messages that were in transit from or to other scenes. Its history starts afresh.
 *
 * Otherwise the given types, or all that the snapshot has, get their values back as by tr_restore.
 *
 * No hooks run. A snapshot with other types or fields is migrated (migrate.h). One of another game or location, or a
 * whole one with another number of seats, gives TR_ERR_MISMATCH. */
TR_API tr_status tr_snapshot_load(tr_world *world, const tr_snapshot *snapshot, const tr_type *types,
                                  size_t type_count);

TR_END_C
#endif
