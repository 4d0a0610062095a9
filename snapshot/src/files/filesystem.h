/* The file operations that differ between systems. On failure, errno says why. */
#ifndef TR_FILESYSTEM_H
#define TR_FILESYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum { TR_FS_PATH_SIZE = 4096 };

/* Opens a file for writing, with more O_ flags, and gives its descriptor or -1. If `like` is not NULL, the file is new
 * and gets that file's permissions and owner. */
int tr_fs_open(const char *path, int flags, const struct stat *like);
/* Takes the file's advisory lock until it is closed. False only if another descriptor holds the lock. */
bool tr_fs_lock(int descriptor);
/* Whether the path still leads to this open file. */
bool tr_fs_is_at(int descriptor, const char *path);
/* Call before renaming or removing an open file. Windows needs it closed; elsewhere it stays open, and so locked. */
void tr_fs_prepare_to_move(int *descriptor);
/* Renames a file atomically, over any that has the new name. */
bool tr_fs_rename(const char *from, const char *to);
/* Waits until a file's bytes are on the disk. */
bool tr_fs_sync(int descriptor);
/* Waits until the name of this file is on the disk. */
bool tr_fs_sync_folder_of(const char *path);
/* Gives the path at the end of any symbolic links. No file needs to be there. */
bool tr_fs_follow_links(const char *path, char target[TR_FS_PATH_SIZE]);
/* The length of the path's folder, with its last separator. */
size_t tr_fs_folder_length(const char *path);

#endif
