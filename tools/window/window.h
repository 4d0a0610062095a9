/* The window, and the loop that gives a screen its events and frames. */
#ifndef WINDOW_H
#define WINDOW_H

#include "canvas.h"
#include "common/cli.h"

/* What the window shows: a match, or a replay. */
typedef struct screen {
    void (*handle)(void *self, const SDL_Event *event);
    cli_exit (*update)(void *self, uint64_t now_ns);
    void (*draw)(void *self, canvas *c);
    void *self;
} screen;

typedef struct window {
    SDL_Window *handle;
    canvas canvas;
    bool closed; /* by the user */
} window;

/* Creates the window, which stays hidden until window_run. Close it even if this fails. */
cli_exit window_open(window *w, const char *game_name);
void window_close(window *w);

/* Passes the waiting events to the screen, and updates it. */
cli_exit window_update(window *w, const screen *s, uint64_t now_ns);
void window_draw(window *w, const screen *s);
/* Updates and draws in real time, until the window is closed or the process is told to stop. */
cli_exit window_run(window *w, const screen *s);

#endif
