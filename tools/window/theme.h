/* The colours, and where things are in the window. */
#ifndef THEME_H
#define THEME_H

#include "canvas.h"
#include "common/cli.h"

enum { WINDOW_WIDTH = 1280, WINDOW_HEIGHT = 720 };

static const SDL_FRect FIELD = {16, 16, 880, 616}, STRIP = {16, 644, 880, 60}, PANEL = {912, 16, 352, 688};
/* The bounds of the panel's contents. */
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

/* For animations. Negative if `to_ns` is the earlier. */
static inline float seconds_between(uint64_t from_ns, uint64_t to_ns) {
    return (float)(int64_t)(to_ns - from_ns) / CLI_SECOND_NS;
}

static inline void draw_card(canvas *c, SDL_FRect box) {
    canvas_box(c, box, CARD);
    canvas_frame(c, box, 1, EDGE);
}

#endif
