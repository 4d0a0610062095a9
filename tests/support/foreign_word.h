/* The `save` and `load` of foreign state that is one uint64_t. */
#ifndef FOREIGN_WORD_H
#define FOREIGN_WORD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline size_t save_word(const void *state, void *bytes, size_t capacity) {
    if (capacity >= sizeof(uint64_t)) {
        memcpy(bytes, state, sizeof(uint64_t));
    }
    return sizeof(uint64_t);
}

static inline bool load_word(void *state, const void *bytes, size_t size) {
    return size == sizeof(uint64_t) && memcpy(state, bytes, size);
}

#endif
