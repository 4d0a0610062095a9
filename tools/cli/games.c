/* Finding the game, and having it make a setup. */
#include "arena.h"
#include "cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef const tr_game *entry_fn(void);

static entry_fn *entry_of(void *library) {
    entry_fn *entry = NULL;
    void *symbol = library ? dlsym(library, "tr_game_entry") : NULL;
    memcpy(&entry, &symbol, sizeof symbol);
    return entry;
}

const tr_game *cli_load_game(const char *path) {
    if (!path) {
        return &arena_game;
    }
    /* dlopen would look for a bare name among the system's libraries, and not here. */
    char *absolute = realpath(path, NULL);
    void *library = absolute ? dlopen(absolute, RTLD_NOW) : NULL;
    if (!library) {
        cli_complain(CLI_BAD_USAGE, "cannot load the game '%s': %s", path, absolute ? dlerror() : strerror(errno));
    }
    free(absolute);
    entry_fn *entry = entry_of(library);
    const tr_game *game = entry ? entry() : NULL;
    if (library && (!game || !game->name)) {
        cli_complain(CLI_BAD_USAGE,
                     entry ? "tr_game_entry of '%s' gives no game with a name" : "'%s' does not export tr_game_entry",
                     path);
        return NULL;
    }
    return game;
}

const tr_game *cli_load_game_again(const char *path) {
    char copy[4096];
    const char *folder = getenv("TMPDIR");
    (void)snprintf(copy, sizeof copy, "%s/treering-game-XXXXXX", folder ? folder : "/tmp");
    FILE *original = path ? fopen(path, "rb") : NULL;
    const int made = original ? mkstemp(copy) : -1;
    entry_fn *entry = NULL;
    if (made >= 0) {
        entry = close(made) == 0 && cli_copy(original, copy) ? entry_of(dlopen(copy, RTLD_NOW)) : NULL;
        (void)remove(copy);
    }
    if (original) {
        (void)fclose(original);
    }
    return entry ? entry() : NULL;
}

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
