/* For a build without zstd. */
#include "compress.h"

/* NOLINTBEGIN(readability-non-const-parameter): the signatures are those of the real thing */
tr_status tr_compress(const tr_allocator *allocator, uint8_t *to, size_t capacity, const uint8_t *from, size_t size,
                      size_t *stored) {
    (void)allocator, (void)to, (void)capacity, (void)from, (void)size;
    *stored = 0;
    return TR_OK;
}

tr_status tr_decompress(const tr_allocator *allocator, uint8_t *to, size_t size, const uint8_t *from, size_t stored) {
    (void)allocator, (void)to, (void)size, (void)from, (void)stored;
    return TR_ERR_FORMAT;
}
/* NOLINTEND(readability-non-const-parameter) */
