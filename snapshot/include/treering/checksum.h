/* Checksums of the simulated state, at any tick in the history window. They cover ids, the tree, keys, owners, order
 * and field values. They do not depend on padding, byte order, word size, capacity, or the rollbacks that led to the
 * state.
 *
 * Nothing is hashed until a checksum is asked for, and then only what has changed. Call these functions between
 * steps. */
#ifndef TREERING_CHECKSUM_H
#define TREERING_CHECKSUM_H

#include <treering/world.h>

TR_BEGIN_C

/* Computes the checksum of the whole world at `tick`. A tick outside the window gives TR_ERR_OUTSIDE_WINDOW. */
TR_API tr_status tr_checksum(tr_world *world, tr_tick tick, uint64_t *checksum);

/* Computes the checksum of one type at `tick`. A type without nodes gives 0. */
TR_API tr_status tr_type_checksum(tr_world *world, tr_type type, tr_tick tick, uint64_t *checksum);

TR_END_C
#endif
