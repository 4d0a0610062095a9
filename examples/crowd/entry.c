/* Makes the game a library for `treering --game`. `--game-arg N` sets the number of enemies.
 * The build sets CROWD_GAME to one of the two maps. */
#include "crowd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const tr_game *tr_game_entry_with(const char *argument, tr_error *error) {
    static uint32_t enemies;
    static tr_game game;
    game = CROWD_GAME;
    if (!argument) {
        return &game;
    }
    const uint64_t number = argument[strspn(argument, "0123456789")] ? 0 : strtoull(argument, NULL, 10);
    if (number < 1 || number > CROWD_MAX_ENEMIES) {
        (void)snprintf(error->message, sizeof error->message, "its argument is the number of enemies, from 1 to %d",
                       CROWD_MAX_ENEMIES);
        return NULL;
    }
    enemies = (uint32_t)number;
    game.context = &enemies;
    return &game;
}
