/* The colours, and where things are in the window. */
#ifndef THEME_H
#define THEME_H

#include "arena.h"
#include "canvas.h"

enum { WINDOW_WIDTH = 1280, WINDOW_HEIGHT = 720, PIXELS_PER_UNIT = 22 };

static const SDL_FRect FIELD = {16, 16, 880, 616}, STRIP = {16, 644, 880, 60}, PANEL = {912, 16, 352, 688};
/* Of what is in the panel. */
enum { PANEL_LEFT = 924, PANEL_RIGHT = 1252, PANEL_LETTERS = (PANEL_RIGHT - PANEL_LEFT) / FONT_WIDTH };

static const SDL_Color NIGHT = {9, 12, 20, 255}, FLOOR = {15, 21, 35, 255}, CARD = {20, 27, 43, 255},
                       EDGE = {44, 57, 84, 255}, DIM = {132, 148, 178, 255}, BRIGHT = {232, 240, 252, 255},
                       CYAN = {64, 214, 255, 255}, AMBER = {255, 190, 70, 255}, GREEN = {98, 226, 140, 255},
                       RED = {255, 92, 112, 255}, VIOLET = {168, 120, 255, 255};

static inline SDL_Color seat_color(tr_seat seat) {
    static const SDL_Color colors[] = {{64, 214, 255, 255}, {255, 110, 150, 255}, {160, 230, 80, 255},
                                       {255, 160, 60, 255}, {190, 150, 255, 255}, {250, 230, 100, 255},
                                       {70, 230, 190, 255}, {120, 150, 255, 255}};
    return seat ? colors[(seat - 1U) % SDL_arraysize(colors)] : BRIGHT;
}

static inline float to_pixels(tr_fix length) {
    return (float)tr_fix_to_double(length) * PIXELS_PER_UNIT;
}

static inline SDL_FPoint to_window(tr_vec2 at) {
    return (SDL_FPoint){FIELD.x + FIELD.w / 2 + to_pixels(at.x), FIELD.y + FIELD.h / 2 + to_pixels(at.y)};
}

static inline float angle_of(tr_vec2 direction) {
    return angle_between((SDL_FPoint){0}, (SDL_FPoint){to_pixels(direction.x), to_pixels(direction.y)});
}

static inline void draw_card(canvas *c, SDL_FRect box) {
    canvas_box(c, box, CARD);
    canvas_frame(c, box, 1, EDGE);
}

#endif
