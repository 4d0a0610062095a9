#include "block_hash_loop.h"

#if defined(TR_HAVE_AVX2) && defined(__GNUC__)
#define RUNS_AVX2() __builtin_cpu_supports("avx2")
#elif defined(TR_HAVE_AVX2) && defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#define RUNS_AVX2() IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)
#endif

void tr_block_hash_portable(const uint8_t *bytes, size_t size, const uint32_t *blocks, uint32_t count,
                            uint64_t *hashes) {
    tr_block_hash_loop(bytes, size, blocks, count, hashes);
}

tr_block_hash_fn *tr_block_hash_fastest(void) {
#ifdef RUNS_AVX2
    if (RUNS_AVX2()) {
        return tr_block_hash_avx2;
    }
#endif
    return tr_block_hash_portable;
}
