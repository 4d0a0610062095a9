#include "block_hash_loop.h"

void tr_block_hash_portable(const uint8_t *bytes, size_t size, const uint32_t *blocks, uint32_t count,
                            uint64_t *hashes) {
    tr_block_hash_loop(bytes, size, blocks, count, hashes);
}

tr_block_hash_fn *tr_block_hash_fastest(void) {
#ifdef TR_HAVE_AVX2
    if (__builtin_cpu_supports("avx2")) {
        return tr_block_hash_avx2;
    }
#endif
    return tr_block_hash_portable;
}
