/* Word-sized helpers that give the same result on every target. */
#ifndef TR_BITS_H
#define TR_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TR_GOLDEN UINT64_C(0x9E3779B97F4A7C15)

/* SplitMix64's finalizer: a bijection in which every input bit affects every output bit. */
static inline uint64_t tr_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94D049BB133111EB);
    return x ^ (x >> 31);
}

/* Adds the bits in pairs, then in fours, then in bytes. */
static inline uint32_t tr_bit_count_portable(uint64_t word) {
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
    return (uint32_t)(word * UINT64_C(0x0101010101010101) >> 56);
}

static inline uint32_t tr_lowest_bit_portable(uint64_t word) {
    return tr_bit_count_portable(~word & (word - 1));
}

static inline uint32_t tr_bit_length_portable(uint64_t word) {
    for (uint32_t shift = 1; shift < 64; shift *= 2) {
        word |= word >> shift;
    }
    return tr_bit_count_portable(word);
}

#ifdef __GNUC__
static inline uint32_t tr_bit_count(uint64_t word) {
    return (uint32_t)__builtin_popcountll(word);
}

/* The word must not be zero. */
static inline uint32_t tr_lowest_bit(uint64_t word) {
    return (uint32_t)__builtin_ctzll(word);
}

static inline uint32_t tr_bit_length(uint64_t word) {
    return word ? 64 - (uint32_t)__builtin_clzll(word) : 0;
}
#else
#define tr_bit_count tr_bit_count_portable
#define tr_lowest_bit tr_lowest_bit_portable
#define tr_bit_length tr_bit_length_portable
#endif

static inline bool tr_host_is_little_endian(void) {
    const uint16_t one = 1;
    uint8_t first;
    memcpy(&first, &one, 1);
    return first == 1;
}

/* Stores the low `size` bytes, little-endian, and returns the end. */
static inline uint8_t *tr_store_le(uint8_t *to, uint64_t value, uint32_t size) {
    if (tr_host_is_little_endian()) {
        memcpy(to, &value, size);
        return to + size;
    }
    for (uint32_t i = 0; i < size; i++) {
        to[i] = (uint8_t)(value >> (8 * i));
    }
    return to + size;
}

static inline uint64_t tr_load_le(const uint8_t *from, uint32_t size) {
    uint64_t value = 0;
    if (size == 8 && tr_host_is_little_endian()) {
        memcpy(&value, from, 8);
        return value;
    }
    for (uint32_t i = 0; i < size; i++) {
        value |= (uint64_t)from[i] << (8 * i);
    }
    return value;
}

/* memcpy, without the call for the small sizes that most values have. */
static inline void tr_copy(uint8_t *to, const uint8_t *from, uint32_t size) {
    if (size - 16 <= 16) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size - 8 < 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size - 32 <= 32) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else if (size > 0) {
        memcpy(to, from, size);
    }
}

#endif
