/* Snapshots: copies of a world's state at one tick, which outlive the history window and the world. Call these
 * functions between steps. To keep a snapshot in a file, see file.h. */
#ifndef TREERING_SNAPSHOT_H
#define TREERING_SNAPSHOT_H

#include <treering/world.h>

TR_BEGIN_C

/* A copy of the simulated state of one tick, whole or of some types. */
typedef struct tr_snapshot tr_snapshot;

/* Copies the state of any tick in the window: the listed types, or with `type_count` 0 the whole world. The memory
 * comes from the world's allocator. Returns NULL on failure. Free the result with tr_snapshot_destroy. */
TR_API tr_snapshot *tr_snapshot_take(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count);

/* Frees a snapshot. `snapshot` may be NULL. */
TR_API void tr_snapshot_destroy(tr_snapshot *snapshot);

/* Returns the tick that the snapshot was taken of. */
TR_API tr_tick tr_snapshot_tick(const tr_snapshot *snapshot);

/* Returns the world's checksum at the snapshot's tick, or 0 for a snapshot of only some types. */
TR_API uint64_t tr_snapshot_checksum(const tr_snapshot *snapshot);

/* Loads a snapshot into a world. No hooks run.
 *
 * With a whole snapshot and `type_count` 0, the world becomes exactly the one that was copied: its nodes, ids, order,
 * clock, latest inputs, and the messages in transit from or to other scenes. The world's history starts afresh.
 * Otherwise the listed types, or all the types in the snapshot, get their values back as with tr_restore.
 *
 * A snapshot with other types or fields is migrated (migrate.h). A snapshot of another game or location gives
 * TR_ERR_MISMATCH, and so does a whole snapshot with another number of seats. */
TR_API tr_status tr_snapshot_load(tr_world *world, const tr_snapshot *snapshot, const tr_type *types,
                                  size_t type_count);

TR_END_C
#endif
