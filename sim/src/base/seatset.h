/* A set of seats. */
#ifndef TR_SEATSET_H
#define TR_SEATSET_H

#include <treering/limits.h>
#include <treering/world.h>

/* Seat s is bit (s - 1) % 8 of byte (s - 1) / 8, in memory as in files. */
typedef struct tr_seatset {
    uint8_t bytes[TR_MAX_SEATS / 8];
} tr_seatset;

static inline bool tr_seatset_has(const tr_seatset *set, uint32_t seat) {
    return set->bytes[(seat - 1) / 8] >> (seat - 1) % 8 & 1;
}

static inline void tr_seatset_put(tr_seatset *set, uint32_t seat, bool member) {
    const uint32_t bit = 1U << (seat - 1) % 8;
    set->bytes[(seat - 1) / 8] =
        (uint8_t)(member ? set->bytes[(seat - 1) / 8] | bit : set->bytes[(seat - 1) / 8] & ~bit);
}

#endif
