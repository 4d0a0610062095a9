/* What a driver needs of a world beyond the public calls: one that steps it for a match. */
#ifndef TR_DRIVE_H
#define TR_DRIVE_H

#include "step.h"

/* From now on, each effect of these types is also added to `tap`, with the owner of its cause. A step that fails takes
 * its effects back out. */
static inline void tr_tap_effects(tr_world *world, tr_outbox *tap, const tr_typeset *types) {
    world->outboxes.tap = tap;
    world->outboxes.tapped_effects = *types;
}

#endif
