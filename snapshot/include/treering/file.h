/* Saving and opening snapshot files, and the tr_file that says where any snapshot or replay is stored. docs/formats.md
 * specifies the formats. */
#ifndef TREERING_FILE_H
#define TREERING_FILE_H

#include <treering/snapshot.h>

TR_BEGIN_C

/* The defaults behind tr_file.max_size. */
enum { TR_DEFAULT_MAX_SIZE = 1 << 28, TR_DEFAULT_MAX_EXPANSION = 64 };

/* Says where a file is stored. Give a `path`, or else your own callbacks: `write` for a file that is written, and
 * `read` with `size` for a file that is read. */
typedef struct tr_file {
    const char *path;
    /* Appends all `size` bytes to the file and returns true, or returns false on failure. */
    bool (*write)(void *user, const void *bytes, size_t size);
    /* Reads all `size` bytes at `offset` and returns true, or returns false on failure. */
    bool (*read)(void *user, uint64_t offset, void *bytes, size_t size);
    uint64_t size; /* the length of the file that `read` reads */
    void *user;
    bool uncompressed; /* write a file that a build without zstd can read */
    /* The most bytes that one state may expand to when it is read. A larger state gives TR_ERR_LIMIT. Default:
     * TR_DEFAULT_MAX_SIZE, or TR_DEFAULT_MAX_EXPANSION times the file's size if that is more. */
    uint64_t max_size;
    uint64_t reserved[3];
} tr_file;

/* Writes a snapshot to a file. A path is replaced atomically, through a temporary file in the same folder whose name
 * ends in ".part". The file keeps its permissions, and a symbolic link is followed. */
TR_API tr_status tr_snapshot_save(const tr_snapshot *snapshot, const tr_file *file, tr_error *error);

/* Moves an existing file out of the way, to the first unused numbered name: "a.replay" becomes "a.1.replay", or else
 * "a.2.replay". Writes the new name to `kept`, or "" if there was no file at `path`. */
TR_API tr_status tr_file_keep(const char *path, char *kept, size_t capacity, tr_error *error);

/* Reads and validates a snapshot file, which needs no game or world. `allocator` may be NULL. Returns NULL on failure.
 * Free the result with tr_snapshot_destroy. */
TR_API tr_snapshot *tr_snapshot_open(const tr_file *file, const tr_allocator *allocator, tr_error *error);

TR_END_C
#endif
