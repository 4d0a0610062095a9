/* The soak's game. Its state says which machine held each seat from when to when, and mixes in all that the machine
 * gave. So a few lines of arithmetic can check a whole match, without the engine. */
#ifndef SOAK_GAME_H
#define SOAK_GAME_H

#include <treering/treering.h>

enum { SOAK_TICK_RATE = 30 };

/* One machine's time in a seat. They are children of the scene, oldest first. */
typedef struct Tenure {
    uint64_t joined, left; /* the ticks of the join and of the leave, which is 0 while the seat is held */
    uint64_t mix;          /* of its inputs and commands, in order */
    uint16_t seat;
    uint8_t machine; /* whose input came last; 0 until there is one */
} Tenure;

/* What a machine gives to one seat and tick. */
typedef struct soak_turn {
    struct SoakInput {
        uint8_t machine, amount;
    } input;
    uint32_t tip; /* the payload of a TIP command, or 0 for none */
} soak_turn;

static const tr_type TENURE = {1}, TIP = {2};

extern const tr_game soak_game;

soak_turn soak_turn_of(uint8_t machine, tr_seat seat, tr_tick tick);
/* Returns the mix of a tenure in which the machine gave every tick from `first` to `last`. */
uint64_t soak_expected_mix(uint8_t machine, tr_seat seat, tr_tick first, tr_tick last);
/* Returns the tenure after `*node`, which starts as null, or NULL at the end. */
const Tenure *soak_next_tenure(tr_world *world, tr_id *node);

#endif
