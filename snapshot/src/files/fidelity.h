/* Judging whether a world has reproduced one tick of a recording, although the game may have been patched since.
 *
 * A recorded checksum covers the field tables of that time, and the rank of the system that attached each child. If
 * the checksums differ, the state is put back into the recorded form and hashed again. Where that cannot be done, only
 * the keyframes can be compared. */
#ifndef TR_FIDELITY_H
#define TR_FIDELITY_H

#include "migration.h"

#include <treering/diff.h>

typedef enum tr_checksum_meaning {
    TR_MISMATCH_IS_DIVERGENCE,
    TR_MISMATCH_IS_SUSPECT, /* it is a divergence, unless the next keyframe shows that bookkeeping explains it */
    TR_MISMATCH_IS_EXPECTED
} tr_checksum_meaning;

typedef struct tr_comparer {
    tr_migration *migration;
    tr_checksum_meaning meaning;
    bool same_form;                /* the recorded form of a state is the state itself */
    TR_LIST(uint16_t) ranks;       /* for each of the game's systems: its rank in the recording */
    tr_typeset started_only_later; /* types whose Start system the recording lacks */
} tr_comparer;

/* False if memory runs out. Release it either way. */
bool tr_comparer_init(tr_comparer *comparer, tr_migration *migration);
void tr_comparer_release(tr_comparer *comparer);

/* Sets `*matches` if the present of the migration's world, in the recorded form, has that checksum. `base` is the tick
 * of the keyframe that the world was loaded from, whose nodes have the recorded ranks already. A failure sets the
 * world's error. */
tr_status tr_matches_as_recorded(const tr_comparer *comparer, tr_tick base, uint64_t checksum, bool *matches);

/* Zeroes what the recording cannot vouch for: added types and fields, and bookkeeping such as system ranks.
 */
void tr_keep_recorded_values(const tr_migration *migration, tr_snapshot *state);
/* Whether a difference is only in sibling or row order. tr_diff reports those only if nothing else differs. */
bool tr_is_order_difference(const tr_difference *difference);

#endif
