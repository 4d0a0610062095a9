/* Remembers which packet numbers have arrived, so that each packet is accepted at most once. */
#ifndef TR_REPLAY_WINDOW_H
#define TR_REPLAY_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

enum { TR_REPLAY_WINDOW = 1024 };

typedef struct tr_replay_window {
    uint64_t next;                        /* one past the highest number that has arrived */
    uint64_t seen[TR_REPLAY_WINDOW / 64]; /* a ring of bits, for the numbers just before `next` */
} tr_replay_window;

/* Returns the number nearest to `expected` whose lowest `bits` bits are `low`. */
static inline uint64_t tr_widen_number(uint64_t low, uint32_t bits, uint64_t expected) {
    const uint64_t range = UINT64_C(1) << bits;
    const uint64_t least = expected < range / 2 ? 0 : expected - range / 2;
    return least + (low - least) % range;
}

/* Returns whether the number has not arrived before, and is not too old to tell. */
static inline bool tr_replay_window_is_fresh(const tr_replay_window *window, uint64_t number) {
    return number >= window->next || (window->next - number <= TR_REPLAY_WINDOW &&
                                      !(window->seen[number % TR_REPLAY_WINDOW / 64] >> number % 64 & 1));
}

static inline void tr_replay_window_mark(tr_replay_window *window, uint64_t number) {
    if (number >= window->next + TR_REPLAY_WINDOW) {
        window->next = number + 1 - TR_REPLAY_WINDOW;
    }
    for (; window->next <= number; window->next++) {
        window->seen[window->next % TR_REPLAY_WINDOW / 64] &= ~(UINT64_C(1) << window->next % 64);
    }
    window->seen[number % TR_REPLAY_WINDOW / 64] |= UINT64_C(1) << number % 64;
}

#endif
