#include "scratch.h"

#include "expect.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_SIZE = 4096 };

static char folder[] = TEST_BUILD_DIR "/tests/scratch-XXXXXX";

void scratch_enter(void) {
    require(mkdtemp(folder) && chdir(folder) == 0, "cannot make %s", folder);
}

void scratch_leave(void) {
    DIR *listing = opendir(folder);
    require(listing, "cannot list %s", folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        (void)unlinkat(dirfd(listing), entry->d_name, 0);
    }
    (void)closedir(listing);
    (void)rmdir(folder);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static const char *module_of(const char *bug, char path[PATH_SIZE]) {
    (void)snprintf(path, PATH_SIZE, "%s/tests/planted/%s.so", TEST_BUILD_DIR, bug);
    return path;
}

void link_planted(const char *bug) {
    char path[PATH_SIZE];
    require(symlink(module_of(bug, path), strrchr(module_of(bug, path), '/') + 1) == 0, "cannot link to %s", path);
}

const tr_game *load_planted(const char *bug) {
    char path[PATH_SIZE];
    void *library = dlopen(module_of(bug, path), RTLD_NOW);
    void *symbol = library ? dlsym(library, "tr_game_entry") : NULL;
    const tr_game *(*entry)(void) = NULL;
    require(symbol, "%s", dlerror());
    memcpy(&entry, &symbol, sizeof symbol);
    return entry();
}
