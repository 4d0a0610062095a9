/* What the picture remembers that the simulation does not: local nodes, kept by listeners. */
#ifndef STAGE_H
#define STAGE_H

#include "cli.h"
#include "theme.h"

/* A component of whatever has a Position. */
typedef struct Sprite {
    tr_blend blend;
    uint64_t hurt_ns; /* 0 for never */
} Sprite;

/* One effect. A child of the scene, with the effect's id as its key. */
typedef struct Flash {
    tr_type type;
    tr_effect_state state;
    tr_seat seat; /* of a beam's shooter, or a hit's victim */
    uint64_t born_ns, settled_ns;
    union {
        Hit hit;
        Beam beam;
    };
} Flash;

typedef struct score {
    tr_id node;
    Player player;
    bool seated, out_of_view;
} score;

typedef struct stage {
    tr_world *world;
    tr_type sprite, flash;
    bool predicts;   /* otherwise every effect is certain at once */
    uint64_t now_ns; /* of the latest frame */
    bool jumped;     /* it did not follow from the frame before, as after a seek */
    score scores[TR_MAX_SEATS + 1];
    uint64_t effects[TR_CANCELLED + 1]; /* reports so far, by state */
    uint64_t corrections;               /* jumps that were blended away */
    tr_error error;                     /* the first in a listener */
} stage;

/* The stage must stay where it is for as long as the world is presented. */
cli_exit stage_open(stage *s, tr_world *world, bool predicts);
/* Once a frame. The time may go backwards, as a replay's does. */
cli_exit stage_present(stage *s, uint64_t now_ns);

/* Negative for a time that is still to come. */
float stage_seconds_since(const stage *s, uint64_t then_ns);
/* Where a player or bullet is drawn. False if it has no position. */
bool stage_locate(const stage *s, tr_id node, SDL_FPoint *at);
/* Where it was in the last tick that is known for sure. False if it was nowhere. */
bool stage_locate_confirmed(const stage *s, tr_id node, SDL_FPoint *at);
tr_id stage_player(const stage *s, tr_seat seat);

#endif
