/* A small game, with a choice of bugs for the determinism check to find. Each first shows in the field `luck` of
 * PLANTED_PATH, in the system "suspect", at PLANTED_TICK. That is late enough for every run to be under way. */
#ifndef PLANTED_H
#define PLANTED_H

#include <treering/treering.h>

enum { PLANTED_TICK = 70 };
#define PLANTED_PATH "/Unit[1002].Stats"

/* NULL if there is no bug of that name. */
const tr_game *planted_game(const char *name);

#endif
