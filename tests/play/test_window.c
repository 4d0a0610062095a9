#include "test_window.h"
#include "common/real_time.h"
#include "window/theme.h"

#include "support/expect.h"
#include "support/live.h"

#include <stdlib.h>

static window opened;
static screen showing;
static uint64_t now_ns = CLI_SECOND_NS;
static SDL_Color pixels[WINDOW_HEIGHT][WINDOW_WIDTH];

void test_window_set_up(void) {
    live_set_up();
    require(setenv("SDL_VIDEODRIVER", "dummy", 1) == 0 && setenv("SDL_RENDER_DRIVER", "software", 1) == 0 &&
                window_open(&opened, "test") == CLI_OK,
            "cannot open a window");
}

void test_window_tear_down(void) {
    window_close(&opened);
    live_tear_down();
}

void test_window_show(screen shown) {
    showing = shown;
}

void run_frames(int count) {
    for (int i = 0; i < count; i++) {
        now_ns += CLI_SECOND_NS / 60 + 1;
        require(window_update(&opened, &showing, now_ns) == CLI_OK, "a frame failed");
    }
}

cli_exit run_real_frame(void) {
    cli_next_frame();
    return window_update(&opened, &showing, cli_now());
}

bool test_window_closed(void) {
    return opened.closed;
}

static void push(SDL_Event event) {
    require(SDL_PushEvent(&event) == 1, "%s", SDL_GetError());
}

void hold_key(SDL_Scancode key, bool down) {
    push((SDL_Event){.key = {down ? SDL_KEYDOWN : SDL_KEYUP, .keysym.scancode = key}});
}

void tap_key(SDL_Scancode key, SDL_Keymod modifiers) {
    push((SDL_Event){.key = {SDL_KEYDOWN, .keysym = {key, .mod = (Uint16)modifiers}}});
    hold_key(key, false);
}

void point_at(SDL_FPoint at) {
    push((SDL_Event){.motion = {SDL_MOUSEMOTION, .x = (Sint32)at.x, .y = (Sint32)at.y}});
}

void hold_button(SDL_FPoint at, Uint8 button, bool down) {
    point_at(at);
    push((SDL_Event){.button = {down ? SDL_MOUSEBUTTONDOWN : SDL_MOUSEBUTTONUP, .button = button, .x = (Sint32)at.x,
                                .y = (Sint32)at.y}});
}

void click_at(SDL_FPoint at) {
    hold_button(at, SDL_BUTTON_LEFT, true);
    hold_button(at, SDL_BUTTON_LEFT, false);
}

void turn_wheel(int notches) {
    push((SDL_Event){.wheel = {SDL_MOUSEWHEEL, .y = notches}});
}

SDL_FPoint middle_of(SDL_FRect box) {
    return (SDL_FPoint){box.x + box.w / 2, box.y + box.h / 2};
}

SDL_FRect box_around(SDL_FPoint at, float radius) {
    return (SDL_FRect){at.x - radius, at.y - radius, 2 * radius, 2 * radius};
}

void draw_frame(void) {
    window_draw(&opened, &showing);
    require(SDL_RenderReadPixels(opened.canvas.renderer, NULL, SDL_PIXELFORMAT_RGBA32, pixels, sizeof *pixels) == 0,
            "%s", SDL_GetError());
}

int count_pixels(SDL_FRect box, SDL_Color color) {
    int count = 0;
    for (int y = SDL_max((int)box.y, 0); y < SDL_min((int)(box.y + box.h), WINDOW_HEIGHT); y++) {
        for (int x = SDL_max((int)box.x, 0); x < SDL_min((int)(box.x + box.w), WINDOW_WIDTH); x++) {
            const SDL_Color p = pixels[y][x];
            count += abs(p.r - color.r) + abs(p.g - color.g) + abs(p.b - color.b) < 24;
        }
    }
    return count;
}
