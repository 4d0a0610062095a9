#include "planted.h"

const tr_game *tr_game_entry(void) {
    return planted_game(PLANTED_BUG);
}
