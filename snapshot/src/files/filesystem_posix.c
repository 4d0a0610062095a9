#include "filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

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

static tr_fs_info info_of(const struct stat *about) {
    return (tr_fs_info){S_ISREG(about->st_mode), (uint64_t)about->st_size, about->st_mode, about->st_uid,
                        about->st_gid};
}

bool tr_fs_describe(const char *path, tr_fs_info *info) {
    struct stat about;
    const bool found = stat(path, &about) == 0;
    *info = found ? info_of(&about) : (tr_fs_info){0};
    return found;
}

bool tr_fs_describe_open(int descriptor, tr_fs_info *info) {
    struct stat about;
    const bool found = fstat(descriptor, &about) == 0;
    *info = found ? info_of(&about) : (tr_fs_info){0};
    return found;
}

FILE *tr_fs_open_to_read(const char *path) {
    return fopen(path, "rb");
}

bool tr_fs_seek(FILE *file, uint64_t offset) {
    return fseeko(file, (off_t)offset, SEEK_SET) == 0;
}

#ifdef __wasi__
/* WASI has neither permissions nor locks. */
int tr_fs_open(const char *path, int flags, const tr_fs_info *like) {
    (void)like;
    return open(path, flags | O_WRONLY, 0666);
}

bool tr_fs_lock(int descriptor) {
    (void)descriptor;
    return true;
}

#else
#include <sys/file.h>

int tr_fs_open(const char *path, int flags, const tr_fs_info *like) {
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
            fchown(descriptor, like->owner, like->group) == 0 || fchown(descriptor, (uid_t)-1, like->group) == 0;
        (void)fchmod(descriptor, (mode_t)(like->permissions & (same_group ? 0777U : 0707U)));
    }
    return descriptor;
}

bool tr_fs_lock(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}
#endif

int32_t tr_fs_write(int descriptor, const void *bytes, uint32_t size) {
    return (int32_t)write(descriptor, bytes, size);
}

bool tr_fs_close(int descriptor) {
    return close(descriptor) == 0;
}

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

void tr_fs_remove(const char *path) {
    (void)remove(path);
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
