/* Files on Windows, in a folder such as many players have: one whose name is not in the system's code page. */
#include "frozen/frozen.h"
#include "support/require.h"

#include <string.h>
#include <windows.h>

#define FOLDER "Zo\xC3\xAB \xE6\xA3\xAE\\"
#define WIDE_FOLDER L"Zo\xEB \x68EE\\"

static tr_world *start_world(void) {
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &sizes_game, .seats = 1}, 4, NULL, &error);
    require(world, "%s", error.message);
    return world;
}

static void save_and_open(const char *path) {
    tr_error error;
    tr_world *world = start_world();
    tr_snapshot *saved = tr_snapshot_take(world, tr_now(world), NULL, 0);
    require(saved && !tr_snapshot_save(saved, &(tr_file){.path = path}, &error), "%s was not saved", path);
    tr_snapshot *opened = tr_snapshot_open(&(tr_file){.path = path}, NULL, &error);
    require(opened, "%s", error.message);
    require(tr_snapshot_checksum(opened) == tr_snapshot_checksum(saved), "%s has changed", path);
    tr_snapshot_destroy(opened);
    tr_snapshot_destroy(saved);
    tr_world_destroy(world);
}

/* While the recording runs, a second one is refused. */
static void record(const char *path) {
    tr_world *world = start_world();
    tr_world *rival = start_world();
    const tr_record_desc desc = {.file.path = path};
    require(!tr_record_start(world, &desc) && !tr_step(world, NULL), "%s", tr_world_error(world)->message);
    require(tr_record_start(rival, &desc) == TR_ERR_IO, "two recordings share a file");
    require(!tr_record_stop(world), "%s", tr_world_error(world)->message);
    tr_world_destroy(rival);
    tr_world_destroy(world);
}

int main(void) {
    (void)CreateDirectoryW(WIDE_FOLDER, NULL);
    save_and_open(FOLDER "a.snapshot");
    save_and_open(FOLDER "a.snapshot");
    require(DeleteFileW(WIDE_FOLDER L"a.snapshot"), "the snapshot has another name");
    record(FOLDER "a.replay");
    record(FOLDER "a.replay");
    require(DeleteFileW(WIDE_FOLDER L"a.replay") && DeleteFileW(WIDE_FOLDER L"a.1.replay"), "a replay was lost");
    require(RemoveDirectoryW(WIDE_FOLDER), "a file was left behind");

    save_and_open("Zo\xEB.snapshot");
    require(DeleteFileA("Zo\xEB.snapshot"), "a name in the system's code page was changed");

    static char long_path[5000];
    tr_error error;
    memset(long_path, 'a', sizeof long_path - 1);
    require(!tr_snapshot_open(&(tr_file){.path = long_path}, NULL, &error) && error.status == TR_ERR_IO,
            "an overlong path was not refused");
    return 0;
}
