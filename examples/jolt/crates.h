/* Crates: players throw balls at stacks of crates on a small floor. A ball scores and bursts when it hits a crate, and
 * a crate that falls off is replaced. The bodies live in Jolt, as foreign state, and the rest lives in nodes. */
#ifndef CRATES_H
#define CRATES_H

#include "physics.h"

#include <treering/game.h>

enum { CRATES_SEATS = 4 };

static const tr_type PHYSICS = {1}, TALLY = {2}, PLAYER = {3}, BALL = {4};

typedef struct CratesInput {
    int8_t aim; /* from left to right */
    bool throws;
} CratesInput;

/* A component of the scene. */
typedef struct Tally {
    tr_rng rng;
    uint32_t thrown, fallen;
} Tally;

/* A child of the scene, whose key is its seat. */
typedef struct Player {
    uint32_t hits, ticks_to_throw;
} Player;

/* A child of the scene, whose key is its body's slot, and whose owner threw it. */
typedef struct Ball {
    uint32_t ticks_left;
} Ball;

extern const tr_game crates_game;

#endif
