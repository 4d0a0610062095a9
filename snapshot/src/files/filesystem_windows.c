#include "filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* A path is UTF-8, as on other systems. One that is not is taken to be in the system's code page, as `argv` is. */
static bool widen(const char *path, wchar_t wide[TR_FS_PATH_SIZE]) {
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, TR_FS_PATH_SIZE) > 0 ||
        (GetLastError() == ERROR_NO_UNICODE_TRANSLATION &&
         MultiByteToWideChar(CP_ACP, 0, path, -1, wide, TR_FS_PATH_SIZE) > 0)) {
        return true;
    }
    errno = ENAMETOOLONG;
    return false;
}

static tr_fs_info info_of(const struct _stat64 *about) {
    return (tr_fs_info){.regular = (about->st_mode & _S_IFMT) == _S_IFREG, .size = (uint64_t)about->st_size};
}

bool tr_fs_describe(const char *path, tr_fs_info *info) {
    wchar_t wide[TR_FS_PATH_SIZE];
    struct _stat64 about = {0};
    const bool found = widen(path, wide) && _wstat64(wide, &about) == 0;
    *info = info_of(&about);
    return found;
}

bool tr_fs_describe_open(int descriptor, tr_fs_info *info) {
    struct _stat64 about = {0};
    const bool found = _fstat64(descriptor, &about) == 0;
    *info = info_of(&about);
    return found;
}

FILE *tr_fs_open_to_read(const char *path) {
    wchar_t wide[TR_FS_PATH_SIZE];
    return widen(path, wide) ? _wfsopen(wide, L"rbN", _SH_DENYNO) : NULL;
}

bool tr_fs_seek(FILE *file, uint64_t offset) {
    return _fseeki64(file, (int64_t)offset, SEEK_SET) == 0;
}

/* Denying other writers is the lock. */
int tr_fs_open(const char *path, int flags, const tr_fs_info *like) {
    wchar_t wide[TR_FS_PATH_SIZE];
    (void)like;
    return widen(path, wide)
               ? _wsopen(wide, flags | O_WRONLY | O_BINARY | O_NOINHERIT, _SH_DENYWR, _S_IREAD | _S_IWRITE)
               : -1;
}

int32_t tr_fs_write(int descriptor, const void *bytes, uint32_t size) {
    return _write(descriptor, bytes, size);
}

bool tr_fs_close(int descriptor) {
    return _close(descriptor) == 0;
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
    (void)_close(*descriptor);
    *descriptor = -1;
}

bool tr_fs_rename(const char *from, const char *to) {
    wchar_t wide_from[TR_FS_PATH_SIZE];
    wchar_t wide_to[TR_FS_PATH_SIZE];
    if (!widen(from, wide_from) || !widen(to, wide_to)) {
        return false;
    }
    if (MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        return true;
    }
    errno = GetLastError() == ERROR_FILE_NOT_FOUND ? ENOENT : EACCES;
    return false;
}

void tr_fs_remove(const char *path) {
    wchar_t wide[TR_FS_PATH_SIZE];
    if (widen(path, wide)) {
        (void)DeleteFileW(wide);
    }
}

bool tr_fs_sync(int descriptor) {
    return _commit(descriptor) == 0;
}

bool tr_fs_sync_folder_of(const char *path) {
    (void)path;
    return true;
}

bool tr_fs_follow_links(const char *path, char target[TR_FS_PATH_SIZE]) {
    errno = ENAMETOOLONG;
    return (size_t)snprintf(target, TR_FS_PATH_SIZE, "%s", path) < TR_FS_PATH_SIZE;
}
