/* A window on SDL's dummy driver, with scripted keys and clicks, and its pixels. */
#ifndef TEST_WINDOW_H
#define TEST_WINDOW_H

#include "window/theme.h"
#include "window/window.h"

/* Use these as a suite's .init and .fini. They include live_set_up and live_tear_down. */
void test_window_set_up(void);
void test_window_tear_down(void);

/* Shows this screen from now on. Each frame takes a sixtieth of a second on the test's own clock. */
void test_window_show(screen shown);
void run_frames(int count);
/* Runs one frame on the real clock. */
cli_exit run_real_frame(void);
bool test_window_closed(void);

void hold_key(SDL_Scancode key, bool down);
void tap_key(SDL_Scancode key, SDL_Keymod modifiers);
void point_at(SDL_FPoint at);
void hold_button(SDL_FPoint at, Uint8 button, bool down);
void click_at(SDL_FPoint at);
void turn_wheel(int notches);

SDL_FPoint middle_of(SDL_FRect box);
SDL_FRect box_around(SDL_FPoint at, float radius);
void draw_frame(void);
/* Counts the pixels in the box that are close to that colour, in the frame that was drawn last. */
int count_pixels(SDL_FRect box, SDL_Color color);

#endif
