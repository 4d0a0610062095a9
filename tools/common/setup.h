/* A new match's seed, and the setup that the game makes from it. */
#ifndef SETUP_H
#define SETUP_H

#include "cli.h"

/* Draws a seed that players cannot know in advance. */
cli_exit cli_draw_seed(uint64_t *seed);
/* Prints the seed, as the option that repeats it. */
void cli_announce_seed(uint64_t seed);
/* Makes a setup, which the caller frees. Prints the reason if it returns NULL. */
void *cli_make_setup(const tr_game *game, uint64_t seed, size_t *size);

#endif
