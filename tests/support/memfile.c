#include "memfile.h"

#include "expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void memfile_append(memfile *t, const void *bytes, size_t size) {
    if (!t->bytes || t->size + size >= t->capacity) {
        t->capacity = 2 * (t->size + size) + 1;
        t->bytes = realloc(t->bytes, t->capacity);
        require(t->bytes, "out of memory");
    }
    memcpy(t->bytes + t->size, bytes, size);
    t->size += size;
    t->bytes[t->size] = '\0';
}

/* Like a full disk, a full memfile keeps the part of the write that fits. */
static bool write_bytes(void *user, const void *bytes, size_t size) {
    memfile *t = user;
    const bool fits = !t->room || t->size + size <= t->room;
    memfile_append(t, bytes, fits ? size : t->room - t->size);
    return fits;
}

static bool read_bytes(void *user, uint64_t offset, void *bytes, size_t size) {
    memfile *t = user;
    require(offset <= t->size && size <= t->size - offset, "a read goes past the end of the file");
    memcpy(bytes, t->bytes + offset, size);
    t->bytes_read += size;
    return !t->unreadable;
}

tr_file memfile_io(memfile *t) {
    return (tr_file){.write = write_bytes, .read = read_bytes, .size = t->size, .user = t};
}

void memfile_free(memfile *t) {
    free(t->bytes);
    *t = (memfile){0};
}

void memfile_save(const memfile *t, const char *path) {
    FILE *file = fopen(path, "wb");
    require(file && (t->size == 0 || fwrite(t->bytes, t->size, 1, file) == 1) && fclose(file) == 0, "cannot write %s",
            path);
}

memfile memfile_load(const char *path) {
    memfile t = {0};
    uint8_t bytes[4096];
    FILE *file = fopen(path, "rb");
    require(file, "cannot read %s", path);
    for (size_t size = 1; size > 0;) {
        size = fread(bytes, 1, sizeof bytes, file);
        memfile_append(&t, bytes, size);
    }
    (void)fclose(file);
    return t;
}
