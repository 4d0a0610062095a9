#include "setup.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

cli_exit cli_draw_seed(uint64_t *seed) {
    tr_key random;
    tr_error error;
    if (tr_key_generate(&random, &error)) {
        return cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    memcpy(seed, &random, sizeof *seed);
    /* 53 bits, so that it is a number in JSON. */
    *seed >>= 11;
    return CLI_OK;
}

void cli_announce_seed(uint64_t seed) {
    cli_complain(CLI_OK, "the match has --seed %" PRIu64, seed);
}

void *cli_make_setup(const tr_game *game, uint64_t seed, size_t *size) {
    void *setup = malloc(TR_MAX_SETUP_SIZE);
    if (!setup) {
        cli_complain(CLI_CHECK_FAILED, "out of memory");
        return NULL;
    }
    /* A size past the limit is refused when the game starts. */
    *size = tr_game_make_setup(game, seed, setup, TR_MAX_SETUP_SIZE);
    return setup;
}
