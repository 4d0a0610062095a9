/* What the network and the rollbacks are doing. */
#ifndef OVERLAY_H
#define OVERLAY_H

#include "match.h"

enum { OVERLAY_SAMPLES = 164, OVERLAY_TYPES = 24 };

/* An indicator that lights up when its type is rewound. */
typedef struct type_lamp {
    tr_type type;
    uint64_t rewinds;
    uint64_t lit_ns; /* 0 for never */
} type_lamp;

typedef struct overlay {
    /* Ring buffers of the highest values in each twentieth of a second. */
    float round_trip_ms[OVERLAY_SAMPLES], depth[OVERLAY_SAMPLES];
    uint64_t newest;
    tr_match_stats stats;
    tr_link_stats link;
    type_lamp lamps[OVERLAY_TYPES];
    size_t lamp_count;
    uint64_t effects[TR_CANCELLED + 1]; /* reports so far, by state */
    uint64_t now_ns;                    /* of the latest sample */
} overlay;

/* Starts to follow a world's types and effects. The overlay must not move while that world is presented. */
cli_exit overlay_open(overlay *o, tr_world *world);
void overlay_sample(overlay *o, const cli_player *player, uint64_t now_ns);
void overlay_draw(canvas *c, const overlay *o, const match *m, SDL_FPoint pointer);
SDL_FRect overlay_lamp_box(size_t index);

#endif
