/* The platformer in the window. */
#ifndef PLATFORMER_FRONTEND_H
#define PLATFORMER_FRONTEND_H

#include "window/frontend.h"
#include "window/held_keys.h"

typedef struct platformer_frontend {
    frontend frontend;
    tr_world *world;
    held_keys keys;
} platformer_frontend;

/* Sets up the state, which must not move afterwards, and returns what the window takes. */
const frontend *platformer_frontend_init(platformer_frontend *platformer);

/* Returns where a point of the level is in the window. */
SDL_FPoint platformer_project(tr_vec2 at);

/* platformer_drawing.c. These take a platformer_frontend. */
void platformer_draw_field(void *self, canvas *c, const frame_info *frame);
void platformer_draw_hud(void *self, canvas *c, const frame_info *frame);

#endif
