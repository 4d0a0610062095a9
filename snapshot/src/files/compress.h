/* The one place that uses zstd. */
#ifndef TR_COMPRESS_H
#define TR_COMPRESS_H

#include "sim/src/base/memory.h"

/* The size of the compressed form. It is 0 if that needs more than `capacity`, or if this build has no zstd. */
tr_status tr_compress(const tr_allocator *allocator, uint8_t *to, size_t capacity, const uint8_t *from, size_t size,
                      size_t *stored);

/* TR_ERR_DAMAGED unless it comes to exactly `size` bytes, and TR_ERR_FORMAT if this build has no zstd. */
tr_status tr_decompress(const tr_allocator *allocator, uint8_t *to, size_t size, const uint8_t *from, size_t stored);

#endif
