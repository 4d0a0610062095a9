/* The screen on which a match is played. */
#ifndef GAME_H
#define GAME_H

#include "overlay.h"
#include "window.h"

enum { GAME_NOTICES = 4 };

typedef struct notice {
    tr_match_event event;
    uint64_t heard_ns;
} notice;

typedef struct game {
    match match;
    stage stage;
    overlay overlay;
    bool shows_overlay;
    bool conditions_changed;
    bool started, dismissed;
    notice notices[GAME_NOTICES]; /* the newest first */
} game;

/* Close it even if this fails. */
cli_exit game_open(game *g, match_open_fn *open, const match_options *options);
cli_exit game_close(game *g);
screen game_screen(game *g);

#endif
