/* Built with -mavx2, so nothing else may live here: an older processor dies on any of it. */
#include "block_hash_loop.h"

void tr_block_hash_avx2(const uint8_t *bytes, size_t size, const uint32_t *blocks, uint32_t count, uint64_t *hashes) {
    tr_block_hash_loop(bytes, size, blocks, count, hashes);
}
