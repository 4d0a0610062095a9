/* What a game gives the window: its controls and its drawing. The window supplies the loop, the options, the matches,
 * the network overlay and the replay viewer. */
#ifndef FRONTEND_H
#define FRONTEND_H

#include "canvas.h"
#include "common/player.h"

/* What the window knows of the frame that is drawn. */
typedef struct frame_info {
    tr_seat seat; /* the person's; 0 in a replay, and until the person is seated */
    bool served;  /* the world is a client's */
    bool against_bots;
    bool shows_overlay;
    bool shows_banner; /* the window has put a message across the field */
    SDL_FPoint pointer;
} frame_info;

typedef struct key_help {
    const char *keys, *action;
} key_help;

typedef struct frontend {
    const tr_game *game;    /* it needs a bot */
    const char *command;    /* for --help and messages, such as "play" */
    const char *title;      /* of the panel */
    const char *hint;       /* at the foot of the panel */
    const key_help *keys;   /* ends at an entry that is zero */
    tr_type explained_type; /* the overlay says why this type was rewound, unless the pointer is on another */
    void *self;             /* the first argument of each function */

    /* Starts to show a world, in place of any earlier one. `predicts` is false for a replay. */
    cli_exit (*attach)(void *self, tr_world *world, bool predicts);
    /* Calls tr_present, once a frame. In a replay the time may go backwards. */
    cli_exit (*present)(void *self, uint64_t now_ns);
    /* Takes an event of a match that the window has no use for. */
    void (*handle)(void *self, const SDL_Event *event);
    /* Fills in the person's input for one tick. It may call player_submit. */
    void (*fill_input)(void *self, cli_player *player, tr_world *world, void *input);
    /* Draws the world into FIELD. */
    void (*draw_field)(void *self, canvas *c, const frame_info *frame);

    /* The rest are optional. */
    /* Is given to the person's world. Calling tr_set_profiler instead would put an end to --trace. */
    tr_profiler profiler;
    /* Draws on top of a match: over FIELD, into STRIP, and into the PANEL above the overlay. */
    void (*draw_hud)(void *self, canvas *c, const frame_info *frame);
    /* Changes an input that the game's bot has made. */
    void (*adjust_bot)(void *self, void *input);
    /* For replays, both or neither: finds the node that is drawn at a point, and highlights a node, which may be null.
     */
    tr_id (*pick)(void *self, SDL_FPoint at);
    void (*mark)(void *self, canvas *c, tr_id node, SDL_Color color);
} frontend;

#endif
