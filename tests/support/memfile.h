/* A file in memory, reached through callbacks that can be made to fail. Start it as all zero. */
#ifndef MEMFILE_H
#define MEMFILE_H

#include <treering/file.h>

typedef struct memfile {
    uint8_t *bytes;
    size_t size, capacity;
    size_t room;     /* if not 0, the disk is full at this size */
    bool unreadable; /* every read fails */
    uint64_t bytes_read;
} memfile;

/* Returns a tr_file that appends to the memfile, and reads what it holds now. A read past the end fails the test. */
tr_file memfile_io(memfile *t);
void memfile_append(memfile *t, const void *bytes, size_t size);
void memfile_free(memfile *t);

/* These copy to and from a real file. A loaded memfile has a NUL after its last byte. */
void memfile_save(const memfile *t, const char *path);
memfile memfile_load(const char *path);

#endif
