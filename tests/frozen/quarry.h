/* What other tests look at in the frozen game of collision; see quarry.c. */
#ifndef QUARRY_H
#define QUARRY_H

#include <treering/treering.h>

/* It takes the input of frozen.h. */
extern const tr_game quarry_game;

typedef struct Worker {
    tr_rng rng;
    int8_t heading;
    uint16_t gems;
} Worker;

typedef struct Sight {
    uint64_t memory;
} Sight;

typedef struct Gate {
    uint32_t entered, left;
    uint64_t memory;
} Gate;

static const tr_type COLLIDER = {1}, MOVER = {2}, WORKER = {3}, GATE = {5}, SIGHT = {7}, TOUCH = {8};

#endif
