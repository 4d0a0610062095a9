/* The keys that a person holds, as one set for each tick at any frame rate. */
#ifndef HELD_KEYS_H
#define HELD_KEYS_H

#include <SDL.h>

/* A key's bit is its index in the list that held_keys_handle is given. */
typedef struct held_keys {
    uint32_t held, tapped;
} held_keys;

/* Notes an event that presses or releases one of these keys. They go by their place on the keyboard. */
static inline void held_keys_handle(held_keys *keys, const SDL_Event *event, const SDL_Scancode *list, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (event->type == SDL_KEYDOWN && event->key.keysym.scancode == list[i]) {
            keys->held |= 1U << i;
            keys->tapped |= 1U << i;
        } else if (event->type == SDL_KEYUP && event->key.keysym.scancode == list[i]) {
            keys->held &= ~(1U << i);
        }
    }
}

/* Returns the keys of one tick. A key that went down and up since the last tick still counts for this one. */
static inline uint32_t held_keys_take(held_keys *keys) {
    const uint32_t bits = keys->held | keys->tapped;
    keys->tapped = 0;
    return bits;
}

#endif
