/* From the arena's units to the window's pixels. */
#ifndef PROJECTION_H
#define PROJECTION_H

#include "arena.h"
#include "window/theme.h"

enum { PIXELS_PER_UNIT = 22 };

static inline float to_pixels(tr_fix length) {
    return (float)tr_fix_to_double(length) * PIXELS_PER_UNIT;
}

static inline SDL_FPoint to_window(tr_vec2 at) {
    return (SDL_FPoint){FIELD.x + FIELD.w / 2 + to_pixels(at.x), FIELD.y + FIELD.h / 2 + to_pixels(at.y)};
}

static inline float angle_of(tr_vec2 direction) {
    return angle_between((SDL_FPoint){0}, (SDL_FPoint){to_pixels(direction.x), to_pixels(direction.y)});
}

#endif
