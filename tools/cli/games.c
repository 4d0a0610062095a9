/* Finding the game, and opening files with it. */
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

void cli_warn_of_replay(const tr_replay *replay, const char *path, const tr_game *game) {
    const tr_replay_info info = tr_replay_get_info(replay);
    if (info.cut) {
        cli_complain(CLI_OK, "%s is cut short; it is whole up to tick %" PRIu64 ", at byte %" PRIu64, path,
                     info.last_tick, info.usable_size);
    }
    if (game && info.game[0] && (info.game_version != game->version || info.asset_hash != game->asset_hash)) {
        cli_complain(CLI_OK, "%s was made with another version of the game or of its assets", path);
    }
}

tr_replay *cli_open_replay(const char *path, const cli_common *common, cli_need need) {
    const bool optional = need != CLI_WORLD && !common->game_path;
    tr_replay_desc desc = {.file.path = path, .game = need == CLI_NO_WORLD && optional ? NULL : common->game};
    tr_error error;
    tr_replay *replay = tr_replay_open(&desc, &error);
    if (!replay && optional && error.status == TR_ERR_MISMATCH) {
        desc.game = NULL;
        replay = tr_replay_open(&desc, &error);
    }
    if (!replay) {
        cli_complain(CLI_BAD_USAGE, "%s: %s%s", path, error.message,
                     error.status == TR_ERR_MISMATCH && !common->game_path ? "; name its game with --game" : "");
        return NULL;
    }
    cli_warn_of_replay(replay, path, desc.game);
    return replay;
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

bool cli_next_keyframe(const tr_replay *replay, tr_tick tick, tr_tick *keyframe) {
    const tr_replay_info info = tr_replay_get_info(replay);
    for (uint32_t i = 0; i < info.keyframe_count; i++) {
        if (info.keyframes[i] >= tick) {
            *keyframe = info.keyframes[i];
            return true;
        }
    }
    return false;
}

cli_exit cli_state_at(tr_replay *replay, const char *path, tr_tick tick, tr_snapshot **state) {
    tr_world *world = tr_replay_world(replay);
    tr_tick keyframe;
    uint64_t recorded;
    *state = NULL;
    const tr_replay_info info = tr_replay_get_info(replay);
    /* The library words the refusal of a tick that the file lacks. */
    if (tick < info.first_tick || tick > info.last_tick ||
        (cli_next_keyframe(replay, tick, &keyframe) && keyframe == tick)) {
        *state = tr_replay_keyframe(replay, tick);
        return *state ? CLI_OK : cli_complain(CLI_BAD_USAGE, "%s: %s", path, tr_replay_error(replay)->message);
    }
    if (!world) {
        return CLI_OK;
    }
    if (tr_replay_seek(replay, tick)) {
        return cli_complain(CLI_BAD_USAGE, "%s: %s", path, tr_replay_error(replay)->message);
    }
    *state = tr_snapshot_take(world, tick, NULL, 0);
    if (!*state) {
        return cli_complain(CLI_BAD_USAGE, "%s", tr_world_error(world)->message);
    }
    if (!tr_replay_checksum(replay, tick, &recorded) && recorded != tr_snapshot_checksum(*state)) {
        tr_snapshot_destroy(*state);
        *state = NULL;
    }
    return CLI_OK;
}
