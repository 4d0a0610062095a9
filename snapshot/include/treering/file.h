/* Snapshot files, and where any of our files is kept. docs/formats.md gives the formats. */
#ifndef TREERING_FILE_H
#define TREERING_FILE_H

#include <treering/snapshot.h>

TR_BEGIN_C

/* Give a path, or else your own callbacks: `write` for a file that is written, and `read` with `size` for one that
 * is read. Each callback moves all `size` bytes, or returns false. */
typedef struct tr_file {
    const char *path;
    bool (*write)(void *user, const void *bytes, size_t size); /* appends */
    bool (*read)(void *user, uint64_t offset, void *bytes, size_t size);
    uint64_t size;
    void *user;
    bool uncompressed; /* write a file that a build without zstd can read */
    uint64_t reserved[4];
} tr_file;

/* A path is replaced atomically, through a neighbour whose name ends in ".part". `error` may be NULL. */
TR_API tr_status tr_snapshot_save(const tr_snapshot *snapshot, const tr_file *file, tr_error *error);

/* Reads and validates a snapshot, which needs no game or world. `allocator` may be NULL. */
TR_API tr_snapshot *tr_snapshot_open(const tr_file *file, const tr_allocator *allocator, tr_error *error);

TR_END_C
#endif
