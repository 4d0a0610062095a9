/* Makes the game a library for `treering --game`. */
#include "platformer.h"

const tr_game *tr_game_entry(void) {
    return &platformer_game;
}
