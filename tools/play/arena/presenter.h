/* What the picture remembers that the simulation does not: local nodes, kept by listeners. */
#ifndef PRESENTER_H
#define PRESENTER_H

#include "projection.h"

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

typedef struct presenter {
    tr_world *world;
    tr_type sprite, flash;
    bool predicts;   /* otherwise every effect is certain at once */
    uint64_t now_ns; /* of the latest frame */
    bool jumped;     /* the latest frame did not follow from the one before, as after a seek */
    score scores[TR_MAX_SEATS + 1];
    uint64_t corrections; /* jumps that were blended away */
    tr_error error;       /* the first that a listener met */
} presenter;

/* Registers the local types and the listeners. The presenter must not move while the world is presented. */
cli_exit presenter_open(presenter *s, tr_world *world, bool predicts);
/* Presents one frame. The time may go backwards, as a replay's does. */
cli_exit presenter_update(presenter *s, uint64_t now_ns);

/* Negative for a time that is still to come. */
float presenter_seconds_since(const presenter *s, uint64_t then_ns);
/* Where a player or bullet is drawn. False if it has no position. */
bool presenter_locate(const presenter *s, tr_id node, SDL_FPoint *at);
/* Where it was in the last tick that is known for sure. False if it was nowhere, or is mirrored. */
bool presenter_locate_confirmed(const presenter *s, tr_id node, SDL_FPoint *at);
tr_id presenter_player(const presenter *s, tr_seat seat);

#endif
