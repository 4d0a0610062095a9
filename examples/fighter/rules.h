/* What the game's own files share. */
#ifndef RULES_H
#define RULES_H

#include "fighter.h"

void add_combat_systems(tr_world *world);
void add_round_systems(tr_world *world);

/* Completes the first state. The first round begins in the first step. */
void open_ring(tr_world *world);
/* Whether the round is on, and no hit-stop holds it. Reads BOUT and HIT_STOP. */
bool time_runs(tr_world *world);

void play_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context);

#endif
