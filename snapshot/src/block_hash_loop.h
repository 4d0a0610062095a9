/* The body of both block hashers. */
#ifndef TR_BLOCK_HASH_LOOP_H
#define TR_BLOCK_HASH_LOOP_H

#include "block_hash.h"
#include "sim/src/hash.h"

static inline void tr_block_hash_loop(const uint8_t *bytes, size_t size, const uint32_t *blocks, uint32_t count,
                                      uint64_t *hashes) {
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = XXH3_64bits(bytes + blocks[i] * size, size);
    }
}

#endif
