/* The screen on which a replay is watched. */
#ifndef VIEWER_H
#define VIEWER_H

#include "frontend.h"
#include "inspector.h"
#include "timeline.h"
#include "window.h"

typedef struct viewer {
    const char *path;
    tr_replay *replay;
    const frontend *frontend;
    timeline timeline;
    inspector inspector;
    SDL_FPoint pointer;
} viewer;

/* Opens a replay of the frontend's game. Close the viewer even if this fails. */
cli_exit viewer_open(viewer *v, const frontend *f, const char *path);
void viewer_close(viewer *v);
cli_exit viewer_pause_at(viewer *v, tr_tick tick);
screen viewer_screen(viewer *v);

#endif
