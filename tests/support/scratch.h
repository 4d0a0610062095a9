/* A folder of a test's own to work in, and the games that it can load. */
#ifndef SCRATCH_H
#define SCRATCH_H

#include <treering/game.h>

/* As a suite's .init and .fini. Each test is a process, so each has its own working folder. */
void scratch_enter(void);
void scratch_leave(void);

bool file_exists(const char *path);

/* Makes the game with that planted bug available in the working folder, as BUG.so. */
void link_planted(const char *bug);
const tr_game *load_planted(const char *bug);

#endif
