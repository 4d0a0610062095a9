#include "filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Replaces the path from `offset` on. */
static bool set_path(char path[TR_FS_PATH_SIZE], size_t offset, const char *text, size_t length) {
    if (offset + length >= TR_FS_PATH_SIZE) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + offset, text, length);
    path[offset + length] = '\0';
    return true;
}

#ifdef _WIN32
#include <io.h>
#include <share.h>
#include <windows.h>

#define SEPARATORS "/\\:"

/* Denying other writers is the lock. */
int tr_fs_open(const char *path, int flags, const struct stat *like) {
    (void)like;
    return _sopen(path, flags | O_WRONLY | O_BINARY | O_NOINHERIT, _SH_DENYWR, _S_IREAD | _S_IWRITE);
}

bool tr_fs_lock(int descriptor) {
    (void)descriptor;
    return true;
}

/* Windows lets nobody move an open file. */
bool tr_fs_is_at(int descriptor, const char *path) {
    (void)path;
    return descriptor >= 0;
}

void tr_fs_prepare_to_move(int *descriptor) {
    (void)close(*descriptor);
    *descriptor = -1;
}

bool tr_fs_rename(const char *from, const char *to) {
    if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        return true;
    }
    errno = GetLastError() == ERROR_FILE_NOT_FOUND ? ENOENT : EACCES;
    return false;
}

bool tr_fs_sync(int descriptor) {
    return _commit(descriptor) == 0;
}

bool tr_fs_sync_folder_of(const char *path) {
    (void)path;
    return true;
}

bool tr_fs_follow_links(const char *path, char target[TR_FS_PATH_SIZE]) {
    return set_path(target, 0, path, strlen(path));
}

#else

#define SEPARATORS "/"
enum { MAX_LINKS = 40 };

#ifdef __wasi__
/* WASI has neither permissions nor locks. */
int tr_fs_open(const char *path, int flags, const struct stat *like) {
    (void)like;
    return open(path, flags | O_WRONLY, 0666);
}

bool tr_fs_lock(int descriptor) {
    (void)descriptor;
    return true;
}

#else
#include <sys/file.h>

int tr_fs_open(const char *path, int flags, const struct stat *like) {
    int descriptor = open(path, flags | O_WRONLY | O_CLOEXEC, like ? 0600 : 0666);
    /* If a standard descriptor was closed, whatever the program prints would land in this file. */
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        const int standard = descriptor;
        descriptor = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        (void)close(standard);
    }
    if (descriptor >= 0 && like) {
        /* Only root may give a file away. If the group cannot be kept either, ours must not gain its rights. */
        const bool same_group =
            fchown(descriptor, like->st_uid, like->st_gid) == 0 || fchown(descriptor, (uid_t)-1, like->st_gid) == 0;
        (void)fchmod(descriptor, like->st_mode & (same_group ? 0777U : 0707U));
    }
    return descriptor;
}

bool tr_fs_lock(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}
#endif

bool tr_fs_is_at(int descriptor, const char *path) {
    struct stat own;
    struct stat named;
    return fstat(descriptor, &own) == 0 && stat(path, &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

void tr_fs_prepare_to_move(int *descriptor) { /* NOLINT(readability-non-const-parameter): Windows writes to it */
    (void)descriptor;
}

bool tr_fs_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool tr_fs_sync(int descriptor) {
    return fsync(descriptor) == 0;
}

/* A folder that may not be read, or whose file system cannot sync one, is no failure. */
bool tr_fs_sync_folder_of(const char *path) {
    char folder[TR_FS_PATH_SIZE];
    const size_t length = tr_fs_folder_length(path);
    const int descriptor =
        set_path(folder, 0, path, length) ? open(length ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        return true;
    }
    const bool synced = fsync(descriptor) == 0 || (errno != EIO && errno != ENOSPC);
    (void)close(descriptor);
    return synced;
}

bool tr_fs_follow_links(const char *path, char target[TR_FS_PATH_SIZE]) {
    char link[TR_FS_PATH_SIZE];
    bool fits = set_path(target, 0, path, strlen(path));
    for (int links = 0; fits && links < MAX_LINKS; links++) {
        const ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0) {
            return true;
        }
        fits = set_path(target, link[0] == '/' ? 0 : tr_fs_folder_length(target), link, (size_t)length);
    }
    errno = fits ? ELOOP : ENAMETOOLONG;
    return false;
}
#endif

size_t tr_fs_folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !strchr(SEPARATORS, path[length - 1])) {
        length--;
    }
    return length;
}
