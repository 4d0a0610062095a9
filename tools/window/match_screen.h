/* The screen on which a match is played. */
#ifndef MATCH_SCREEN_H
#define MATCH_SCREEN_H

#include "overlay.h"
#include "window.h"

enum { MATCH_SCREEN_NOTICES = 4 };

typedef struct notice {
    tr_match_event event;
    uint64_t posted_ns;
} notice;

typedef struct match_screen {
    match match;
    overlay overlay;
    SDL_FPoint pointer;
    bool shows_overlay;
    bool conditions_changed;
    bool started, disconnected;
    notice notices[MATCH_SCREEN_NOTICES]; /* the newest first */
} match_screen;

/* Opens the match with `open`. Close the screen even if this fails. */
cli_exit match_screen_open(match_screen *s, match_open_fn *open, const match_options *options);
cli_exit match_screen_close(match_screen *s);
screen match_screen_of(match_screen *s);

#endif
