/* The patched game as a library. PATCHES in the environment chooses its version. */
#include "support/patched.h"

#include <stdlib.h>

const tr_game *tr_game_entry(void) {
    static uint32_t patches;
    static tr_game game;
    const char *chosen = getenv("PATCHES");
    patches = chosen ? (uint32_t)strtoul(chosen, NULL, 10) : 0;
    game = patched_game(&patches);
    return &game;
}
