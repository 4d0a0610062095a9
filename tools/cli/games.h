/* Loading the game of --game. Each function prints the reason if it returns NULL. */
#ifndef GAMES_H
#define GAMES_H

#include "common/cli.h"

/* Loads a game's library, and gives it the argument, which may be NULL. A NULL path means the bundled game. */
const tr_game *cli_load_game(const char *path, const char *argument);
/* Loads the same game at other addresses, from a temporary copy of its library. */
const tr_game *cli_load_game_again(const char *path, const char *argument);

#endif
