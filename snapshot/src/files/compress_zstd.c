#include "compress.h"

#include "sim/src/base/bits.h"

/* For the contexts that take an allocator. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

_Static_assert(ZSTD_VERSION_NUMBER >= 10400, "ZSTD_findFrameCompressedSize needs zstd 1.4.0");

enum { LEVEL = 3 };

/* zstd may change those contexts' signatures in any release, so they are safe only in the one that we compiled
 * against. A shared library that has been replaced since then has to use malloc. */
static bool takes_allocator(void) {
    return ZSTD_versionNumber() == ZSTD_VERSION_NUMBER;
}

static void *allocate(void *allocator, size_t size) {
    return tr_alloc(allocator, 1, size);
}

static void release(void *allocator, void *block) {
    tr_free(allocator, block);
}

tr_status tr_compress(const tr_allocator *allocator, uint8_t *to, size_t capacity, const uint8_t *from, size_t size,
                      size_t *stored) {
    tr_allocator own = *allocator;
    ZSTD_CCtx *context =
        takes_allocator() ? ZSTD_createCCtx_advanced((ZSTD_customMem){allocate, release, &own}) : ZSTD_createCCtx();
    if (!context) {
        return TR_ERR_NO_MEMORY;
    }
    const size_t result = ZSTD_compressCCtx(context, to, capacity, from, size, LEVEL);
    ZSTD_freeCCtx(context);
    *stored = ZSTD_isError(result) ? 0 : result;
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? TR_ERR_NO_MEMORY : TR_OK;
}

tr_status tr_decompress(const tr_allocator *allocator, uint8_t *to, size_t size, const uint8_t *from, size_t stored) {
    /* The library may know older formats too, whose decoders use malloc. */
    if (stored < 4 || tr_load_le(from, 4) != ZSTD_MAGICNUMBER || ZSTD_findFrameCompressedSize(from, stored) != stored) {
        return TR_ERR_DAMAGED;
    }
    tr_allocator own = *allocator;
    ZSTD_DCtx *context =
        takes_allocator() ? ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, release, &own}) : ZSTD_createDCtx();
    if (!context) {
        return TR_ERR_NO_MEMORY;
    }
    /* NOLINTNEXTLINE(readability-suspicious-call-argument): `size` is the capacity, and `stored` the source's size */
    const size_t result = ZSTD_decompressDCtx(context, to, size, from, stored);
    ZSTD_freeDCtx(context);
    return result == size ? TR_OK : TR_ERR_DAMAGED;
}
