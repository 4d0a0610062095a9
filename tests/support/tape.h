/* A file in memory, reached through callbacks that can be made to fail. It starts as zero. */
#ifndef TAPE_H
#define TAPE_H

#include <treering/file.h>

typedef struct tape {
    uint8_t *bytes;
    size_t size, capacity;
    size_t room;     /* if not 0, the disk is full at this size */
    bool unreadable; /* every read fails */
    uint64_t bytes_read;
} tape;

/* For writing, and for reading what the tape has now. A read outside it fails the test. */
tr_file tape_file(tape *t);
void tape_append(tape *t, const void *bytes, size_t size);
void tape_free(tape *t);

/* To and from a real file. A loaded tape has a NUL after its last byte. */
void tape_save(const tape *t, const char *path);
tape tape_load(const char *path);

#endif
