/* The crowd in the window. */
#ifndef CROWD_FRONTEND_H
#define CROWD_FRONTEND_H

#include "reruns.h"
#include "window/frontend.h"
#include "window/held_keys.h"

/* The whole square is drawn at the left of the field, and the surroundings of one player at its right. */
static const SDL_FRect CROWD_MAP = {16, 16, 616, 616}, CROWD_CLOSE_UP = {644, 16, 252, 252};

static const SDL_Color CROWD_WALL_COLOR = {150, 140, 128, 255};

typedef struct crowd_frontend {
    frontend frontend;
    tr_world *world;
    tr_game walled_game; /* zero on the open map */
    reruns reruns;
    held_keys keys;
} crowd_frontend;

/* Sets up the state, which must not move afterwards, and returns what the window takes. */
const frontend *crowd_frontend_init(crowd_frontend *crowd);
/* Switches to the map with walls, before the window is opened. */
void crowd_frontend_use_walls(crowd_frontend *crowd);
void crowd_frontend_free(crowd_frontend *crowd);

/* crowd_drawing.c. These take a crowd_frontend. */
void crowd_draw_field(void *self, canvas *c, const frame_info *frame);
void crowd_draw_hud(void *self, canvas *c, const frame_info *frame);

#endif
