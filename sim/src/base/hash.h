/* XXH3, compiled into each unit that uses it, so that short inputs are hashed inline. */
#ifndef TR_HASH_H
#define TR_HASH_H

#include "bits.h"

#define XXH_INLINE_ALL
/* With gcc on ARM, xxHash 0.8.1 otherwise loads through a packed union, which breaks the aliasing rules. */
#define XXH_FORCE_MEMORY_ACCESS 0
#include <xxhash.h>

_Static_assert(XXH_VERSION_NUMBER >= 800, "before xxHash 0.8.0, XXH3 gave other results");

static inline uint64_t tr_hash_text(const char *text) {
    return XXH3_64bits(text, strlen(text));
}

/* Hashes the words as little-endian bytes, and leaves them in that form. */
static inline uint64_t tr_hash_words(uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tr_store_le((uint8_t *)&words[i], words[i], 8);
    }
    return XXH3_64bits(words, count * 8);
}

#endif
