/* From keys and the mouse to one input per tick. */
#ifndef CONTROLS_H
#define CONTROLS_H

#include "projection.h"

typedef struct controls {
    uint32_t held;   /* one bit per binding */
    uint32_t tapped; /* since the last input, so that a press between two ticks is not lost */
    uint32_t orders[PERK_COUNT];
    SDL_FPoint pointer;
    bool used; /* a binding has been pressed */
} controls;

void controls_handle(controls *k, const SDL_Event *event);
/* Makes the next input, for a player who stands at that point of the window. */
ArenaInput controls_take_input(controls *k, SDL_FPoint at);
/* Takes the next perk that a key has ordered. False if there is none. */
bool controls_take_order(controls *k, Buy *order);

#endif
