/* The body of both block hashers. */
#ifndef TR_BLOCK_HASH_LOOP_H
#define TR_BLOCK_HASH_LOOP_H

#include "block_hash.h"
#include "sim/src/base/hash.h"
#include "sim/src/base/memory.h"

static inline void tr_block_hash_loop(const uint8_t *bytes, size_t size, const uint32_t *blocks, uint32_t count,
                                      uint64_t *hashes) {
    enum { AHEAD = 4, CACHE_LINE = 64 };
    for (uint32_t i = 0; i < count; i++) {
        /* The processor finds a run of neighbouring blocks by itself. */
        if (i + AHEAD < count && blocks[i + AHEAD] != blocks[i] + AHEAD) {
            for (size_t at = 0; at < size; at += CACHE_LINE) {
                TR_PREFETCH(bytes + blocks[i + AHEAD] * size + at);
            }
        }
        hashes[i] = XXH3_64bits(bytes + blocks[i] * size, size);
    }
}

#endif
