/* Gallery: a small game with something of every kind, for either mode. It copes with any call that fails, its size is
 * bounded however long it is played, and it needs no test framework. */
#ifndef GALLERY_H
#define GALLERY_H

#include <treering/treering.h>

enum { GALLERY_SEATS = 3 };

/* The only one is a child of the scene. By seat. */
typedef struct Ledger {
    uint64_t joined[GALLERY_SEATS + 1], left[GALLERY_SEATS + 1]; /* the latest tick in which it did */
    uint32_t bets[GALLERY_SEATS + 1];                            /* commands handled */
    uint64_t bet_ticks;                                          /* those in which they were, added up */
} Ledger;

static const tr_type LEDGER = {1}, SHOOTER = {2}, WALLET = {3}, DART = {4}, DUCK = {5}, PLUME = {6}, BANNER = {7},
                     FLIGHT = {8}, QUACK = {9}, BET = {10}, POP = {11}, PAST_DUCK = {12};

extern const tr_game gallery_game;

typedef struct GalleryInput {
    int8_t move;
    bool fire;
} GalleryInput;

/* What a seat does in a tick, whatever the state. True if it also sends a BET, which has no payload. */
bool gallery_turn(tr_seat seat, tr_tick tick, GalleryInput *input);
const Ledger *gallery_ledger(tr_world *world);

#endif
