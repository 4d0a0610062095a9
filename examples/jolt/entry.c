/* Makes the game a library for `treering --game`. */
#include "crates.h"

const tr_game *tr_game_entry(void) {
    return &crates_game;
}
