/* Snapshot files, and where any of our files is kept. docs/formats.md gives the formats. */
#ifndef TREERING_FILE_H
#define TREERING_FILE_H

#include <treering/snapshot.h>

TR_BEGIN_C

enum { TR_DEFAULT_MAX_SIZE = 1 << 28, TR_DEFAULT_MAX_EXPANSION = 64 };

/* Give a path, or else your own callbacks: `write` for a file that is written, and `read` with `size` for one that
 * is read. Each callback moves all `size` bytes, or returns false. */
typedef struct tr_file {
    const char *path;
    bool (*write)(void *user, const void *bytes, size_t size); /* appends */
    bool (*read)(void *user, uint64_t offset, void *bytes, size_t size);
    uint64_t size;
    void *user;
    bool uncompressed; /* write a file that a build without zstd can read */
    /* The most bytes that one state may expand to when it is read; past it, TR_ERR_LIMIT. Default: TR_DEFAULT_MAX_SIZE,
     * or TR_DEFAULT_MAX_EXPANSION times the file's size if that is more. */
    uint64_t max_size;
    uint64_t reserved[3];
} tr_file;

/* Writes a snapshot. A path is replaced atomically, through a new neighbour whose name ends in ".part". The file keeps
 * its permissions, and a symbolic link is followed. `error` may be NULL. */
TR_API tr_status tr_snapshot_save(const tr_snapshot *snapshot, const tr_file *file, tr_error *error);

/* Frees a path by renaming its file to the first unused numbered name: "a.replay" becomes "a.1.replay", or else
 * "a.2.replay". Writes that name to `kept`, or "" if there was no file. `error` may be NULL. */
TR_API tr_status tr_file_keep(const char *path, char *kept, size_t capacity, tr_error *error);

/* Reads and validates a snapshot, which needs no game or world. `allocator` may be NULL. */
TR_API tr_snapshot *tr_snapshot_open(const tr_file *file, const tr_allocator *allocator, tr_error *error);

TR_END_C
#endif
