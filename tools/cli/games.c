#include "games.h"
#include "arena.h"
#include "common/output.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* So that a printed command has room for it. */
enum { MAX_ARGUMENT = 512 };

static const tr_game *refuse(const char *path, const char *reason) {
    cli_complain(CLI_BAD_USAGE, "cannot load the game '%s': %s", path, reason);
    return NULL;
}

static const tr_game *call_entry(void *library, const char *path, const char *argument) {
    /* ISO C has no cast from dlsym's result to a function. */
    const union {
        void *symbol;
        const tr_game *(*without)(void);
        const tr_game *(*with)(const char *, tr_error *);
    } plain = {dlsym(library, "tr_game_entry")}, extended = {dlsym(library, "tr_game_entry_with")};
    if (!plain.without && !extended.with) {
        cli_complain(CLI_BAD_USAGE, "'%s' does not export tr_game_entry", path);
        return NULL;
    }
    if (argument && !extended.with) {
        return refuse(path, "it takes no --game-arg, since it does not export tr_game_entry_with");
    }
    tr_error error = {0};
    const tr_game *game = extended.with ? extended.with(argument, &error) : plain.without();
    error.message[sizeof error.message - 1] = '\0';
    if (!game && error.message[0]) {
        return refuse(path, error.message);
    }
    if (!game || !game->name) {
        cli_complain(CLI_BAD_USAGE, "tr_game_entry%s of '%s' gives no game with a name", extended.with ? "_with" : "",
                     path);
        return NULL;
    }
    return game;
}

const tr_game *cli_load_game(const char *path, const char *argument) {
    if (argument && !path) {
        cli_complain(CLI_BAD_USAGE, "--game-arg needs --game, since the bundled game takes no argument");
        return NULL;
    }
    if (argument && strlen(argument) > MAX_ARGUMENT) {
        cli_complain(CLI_BAD_USAGE, "--game-arg takes at most %d bytes; put more in a file", MAX_ARGUMENT);
        return NULL;
    }
    if (!path) {
        return &arena_game;
    }
    /* dlopen would look for a bare name among the system's libraries, and not in the current folder. */
    char *absolute = realpath(path, NULL);
    if (!absolute) {
        return refuse(path, strerror(errno));
    }
    void *library = dlopen(absolute, RTLD_NOW);
    free(absolute);
    return library ? call_entry(library, path, argument) : refuse(path, dlerror());
}

const tr_game *cli_load_game_again(const char *path, const char *argument) {
    char copy[4096];
    const char *folder = getenv("TMPDIR");
    (void)snprintf(copy, sizeof copy, "%s/treering-game-XXXXXX", folder ? folder : "/tmp");
    FILE *original = fopen(path, "rb");
    const int made = original ? mkstemp(copy) : -1;
    void *library = NULL;
    if (made >= 0) {
        library = close(made) == 0 && cli_copy(original, copy) ? dlopen(copy, RTLD_NOW) : NULL;
        (void)remove(copy);
    }
    if (original) {
        (void)fclose(original);
    }
    if (!library) {
        cli_complain(CLI_BAD_USAGE,
                     "cannot load a second copy of '%s', which the check needs; set TMPDIR to a folder in "
                     "which programs can be written and run",
                     path);
        return NULL;
    }
    return call_entry(library, path, argument);
}
