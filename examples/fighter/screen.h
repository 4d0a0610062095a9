/* The presentation, as lines of text on standard output. Nothing here can change the fight. */
#ifndef SCREEN_H
#define SCREEN_H

#include "fighter.h"

typedef struct Screen {
    tr_type sprite, voice; /* local types */
    uint64_t now_ns;
    char caption[256]; /* what has been heard in this frame */
} Screen;

/* The screen must not move. If either call fails, the world has the error. */
bool screen_open(Screen *screen, tr_world *world);
/* Call once a frame. It prints the stage in each frame that has something to hear. */
bool screen_show(Screen *screen, tr_world *world, uint64_t now_ns);

#endif
