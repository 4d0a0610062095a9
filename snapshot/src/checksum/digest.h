/* A digest is one type's checksum with the hash of each block of rows behind it, so that only stale blocks are
 * hashed again. The formula is part of the file format, and is written out in docs/determinism.md. */
#ifndef TR_DIGEST_H
#define TR_DIGEST_H

#include "block_hash.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/tracker.h"

typedef struct tr_column_digest {
    TR_LIST(uint64_t) terms; /* one per block */
    uint64_t sum;
} tr_column_digest;

typedef struct tr_digest {
    tr_column_digest values, records;
    uint32_t count; /* rows */
    uint64_t checksum;
} tr_digest;

typedef struct tr_digests {
    tr_extension extension;
    tr_tracker tracker; /* of the rows whose hashes are stale */
    TR_LIST(tr_digest) types;
    uint64_t sum; /* of their checksums */
    TR_LIST(uint8_t) past_values;
    TR_LIST(const tr_record *) images; /* by row; all NULL between uses */
    TR_LIST(uint8_t) packed;
} tr_digests;

/* A world's digests, made on first use. NULL, with the error set, if memory runs out. */
tr_digests *tr_digests_of(tr_world *world);
/* Brings one type's digest to its state at `tick`. The open deltas must be published. False if memory runs out. */
bool tr_digest_update(tr_digests *digests, tr_world *world, uint32_t type, tr_tick tick);
/* From the sum of the types' checksums. */
uint64_t tr_world_checksum_of(uint32_t location, uint64_t sum);

/* A type's rows outside a world, as a snapshot has them. */
typedef struct tr_packed_rows {
    uint32_t type, count;
    bool foreign;
    const tr_layout *layout;
    const tr_record *records;
    const uint8_t *values;
} tr_packed_rows;

/* The checksum that a world would give that type. */
uint64_t tr_packed_rows_checksum(const tr_packed_rows *table);

#endif
