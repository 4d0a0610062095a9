/* XXH3 over blocks of an array. The loop is compiled twice on x86, and the processor decides which runs. */
#ifndef TR_BLOCK_HASH_H
#define TR_BLOCK_HASH_H

#include <stddef.h>
#include <stdint.h>

/* hashes[i] becomes the hash of the `size` bytes at bytes + blocks[i] * size. */
typedef void tr_block_hash_fn(const uint8_t *bytes, size_t size, const uint32_t *blocks, uint32_t count,
                              uint64_t *hashes);

tr_block_hash_fn tr_block_hash_portable;
tr_block_hash_fn tr_block_hash_avx2; /* only where TR_HAVE_AVX2 is defined */

tr_block_hash_fn *tr_block_hash_fastest(void);

#endif
