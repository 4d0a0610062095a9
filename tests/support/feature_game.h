/* A small shooting game that uses every category of type, for peers or a server. It copes with any call that fails, its
 * state stays bounded however long it is played, and it needs no test framework. */
#ifndef FEATURE_GAME_H
#define FEATURE_GAME_H

#include <treering/treering.h>

enum { FEATURE_GAME_SEATS = 3 };

/* Counts what each seat has done. The only Ledger is a child of the scene. */
typedef struct Ledger {
    uint64_t joined[FEATURE_GAME_SEATS + 1],
        left[FEATURE_GAME_SEATS + 1];      /* the latest tick in which the seat joined, and left */
    uint32_t bets[FEATURE_GAME_SEATS + 1]; /* commands handled */
    uint64_t bet_ticks;                    /* the ticks of those commands, added up */
} Ledger;

static const tr_type LEDGER = {1}, SHOOTER = {2}, WALLET = {3}, DART = {4}, DUCK = {5}, PLUME = {6}, BANNER = {7},
                     FLIGHT = {8}, QUACK = {9}, BET = {10}, POP = {11}, PAST_DUCK = {12};

extern const tr_game feature_game;

typedef struct FeatureGameInput {
    int8_t move;
    bool fire;
} FeatureGameInput;

/* Fills in a seat's input for a tick, whatever the state. Returns true if the seat also sends a BET, which has no
 * payload. */
bool feature_game_turn(tr_seat seat, tr_tick tick, FeatureGameInput *input);
const Ledger *feature_game_ledger(tr_world *world);

#endif
