/* Skipping the saves of foreign state that a rollback would throw away unused.
 *
 * A tick that skips its save marks the type's delta, and leaves the rows as they were last saved. The type then has no
 * save until a later delta without the mark. Only the driver of a match turns skipping on, and it keeps three rules:
 * a tick has a save before it becomes final, a rollback starts from a tick that has one, and once a failed step has set
 * `skipping.lost`, the world is rewound to such a tick. */
#ifndef TR_FOREIGN_SKIP_H
#define TR_FOREIGN_SKIP_H

#include "foreign.h"

tr_status tr_foreign_save_or_skip(tr_world *world);

/* Call when the systems of a tick have run. */
static inline tr_status tr_foreign_end_tick(tr_world *world) {
    const tr_foreign_skipping *skipping = &world->store.skipping;
    return skipping->enabled || skipping->used ? tr_foreign_save_or_skip(world) : tr_foreign_flush(world);
}

/* Brings the rows up to date with every state, even if the present tick has skipped its save. */
tr_status tr_foreign_save_present(tr_world *world);

/* The latest tick up to `tick` for which every type has a save. */
tr_tick tr_foreign_last_saved(const tr_world *world, tr_tick tick);
/* Adds the types that lack a save for some tick from the final one up to `tick`. Returns whether there are any. */
bool tr_foreign_find_skipped(const tr_world *world, tr_tick tick, tr_typeset *types);

/* A world whose rows can be read as of `tick`. That is `world` itself if the tick has a save, and otherwise a new one,
 * for the caller to destroy. NULL, with the error set, on failure. */
tr_world *tr_foreign_source(tr_world *world, tr_tick tick);

#endif
