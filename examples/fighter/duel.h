/* Two bots in a predicted match, each on its own peer, over the in-memory network. */
#ifndef DUEL_H
#define DUEL_H

#include "fighter.h"

enum { FRAME_NS = 1000000000 / 60 };

typedef struct Duel {
    uint64_t seed;
    tr_network *network;
    tr_peer *peers[SEATS];
    tr_error error; /* why a call gave false */
} Duel;

/* The duel must not move. Close it even if this fails. */
bool duel_open(Duel *duel, uint64_t seed, uint64_t ticks, tr_conditions conditions);
/* Plays one frame. A desync or a lost peer is a failure. */
bool duel_advance(Duel *duel);
bool duel_finished(const Duel *duel);
void duel_close(Duel *duel);

#endif
