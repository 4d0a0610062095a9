/* What the network and the rollbacks are doing. */
#ifndef OVERLAY_H
#define OVERLAY_H

#include "match.h"
#include "stage.h"

enum { OVERLAY_SAMPLES = 164, OVERLAY_TYPES = 24 };

typedef struct type_lamp {
    tr_type type;
    uint64_t rewinds;
    uint64_t lit_ns; /* 0 for never */
} type_lamp;

typedef struct overlay {
    /* Rings of the highest values in each twentieth of a second. */
    float round_trip_ms[OVERLAY_SAMPLES], depth[OVERLAY_SAMPLES];
    uint64_t newest;
    tr_match_stats stats;
    tr_link_stats link;
    type_lamp lamps[OVERLAY_TYPES];
    size_t lamp_count;
} overlay;

void overlay_open(overlay *o, const tr_world *world);
void overlay_sample(overlay *o, const machine *m, uint64_t now_ns);
void overlay_draw(canvas *c, const overlay *o, const match *m, const stage *s);
SDL_FRect overlay_lamp_box(size_t index);

#endif
