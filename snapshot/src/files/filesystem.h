/* The file operations that differ between systems. filesystem_posix.c and filesystem_windows.c implement them. On
 * failure, errno says why. */
#ifndef TR_FILESYSTEM_H
#define TR_FILESYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { TR_FS_PATH_SIZE = 4096 };

typedef struct tr_fs_info {
    bool regular;
    uint64_t size;
    uint32_t permissions, owner, group; /* zero on Windows */
} tr_fs_info;

/* On failure, `info` is zero. */
bool tr_fs_describe(const char *path, tr_fs_info *info);
bool tr_fs_describe_open(int descriptor, tr_fs_info *info);

FILE *tr_fs_open_to_read(const char *path);
bool tr_fs_seek(FILE *file, uint64_t offset);

/* Opens a file for writing, with more O_ flags, and gives its descriptor or -1. If `like` is not NULL, the file is new
 * and gets that file's permissions and owner. */
int tr_fs_open(const char *path, int flags, const tr_fs_info *like);
/* Gives how many of the bytes were written, or -1. `size` is below 2^31. */
int32_t tr_fs_write(int descriptor, const void *bytes, uint32_t size);
bool tr_fs_close(int descriptor);
/* Takes the file's advisory lock until it is closed. False only if another descriptor holds the lock. */
bool tr_fs_lock(int descriptor);
/* Whether the path still leads to this open file. */
bool tr_fs_is_at(int descriptor, const char *path);
/* Call before renaming or removing an open file. Windows needs it closed; elsewhere it stays open, and so locked. */
void tr_fs_prepare_to_move(int *descriptor);
/* Renames a file atomically, over any that has the new name. */
bool tr_fs_rename(const char *from, const char *to);
void tr_fs_remove(const char *path);
/* Waits until a file's bytes are on the disk. */
bool tr_fs_sync(int descriptor);
/* Waits until the name of this file is on the disk. */
bool tr_fs_sync_folder_of(const char *path);
/* Gives the path at the end of any symbolic links. No file needs to be there. */
bool tr_fs_follow_links(const char *path, char target[TR_FS_PATH_SIZE]);

#ifdef _WIN32
#define TR_FS_SEPARATORS "/\\:"
#else
#define TR_FS_SEPARATORS "/"
#endif

/* The length of the path's folder, with its last separator. */
static inline size_t tr_fs_folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !strchr(TR_FS_SEPARATORS, path[length - 1])) {
        length--;
    }
    return length;
}

#endif
