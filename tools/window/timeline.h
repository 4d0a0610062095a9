/* Which tick of a replay is wanted: playing, stepping and dragging. */
#ifndef TIMELINE_H
#define TIMELINE_H

#include "theme.h"

static const SDL_FRect TIMELINE_TRACK = {164, 648, 716, 28};

typedef struct timeline {
    tr_replay_info info;
    uint64_t at, length; /* in ticks from the first */
    double fraction;     /* of the way to the next */
    uint32_t tick_rate;
    int speed; /* as a power of two */
    bool paused, dragging;
    uint64_t advanced_ns;
} timeline;

timeline timeline_of(tr_replay_info info, const tr_game *game);
void timeline_handle(timeline *t, const SDL_Event *event);
void timeline_advance(timeline *t, uint64_t now_ns);
void timeline_draw(canvas *c, const timeline *t, SDL_FPoint pointer);

#endif
