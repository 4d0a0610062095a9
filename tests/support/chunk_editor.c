#include "chunk_editor.h"

#include "expect.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHUNK_HASH = 20, CHECK = 4 };

uint64_t chunk_editor_get(const memfile *t, size_t at, size_t size) {
    uint64_t value = 0;
    while (size-- > 0) {
        value = value << 8 | t->bytes[at + size];
    }
    return value;
}

void chunk_editor_put(memfile *t, size_t at, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) {
        t->bytes[at + i] = (uint8_t)(value >> 8 * i);
    }
}

size_t chunk_editor_next(const memfile *t, size_t chunk) {
    return chunk + CHUNK_HEADER + chunk_editor_get(t, chunk + CHUNK_STORED, 4);
}

size_t chunk_editor_find(const memfile *t, uint8_t kind, uint32_t number) {
    for (size_t chunk = FILE_HEADER;; chunk = chunk_editor_next(t, chunk)) {
        require(chunk < t->size, "there are too few chunks of kind %d", kind);
        if (t->bytes[chunk] == kind && number-- == 0) {
            return chunk;
        }
    }
}

static void seal(memfile *t, size_t at, size_t size) {
    chunk_editor_put(t, at + size - CHECK, CHECK, XXH3_64bits_withSeed(t->bytes + at, size - CHECK, at));
}

void chunk_editor_seal_header(memfile *t) {
    seal(t, 0, FILE_HEADER);
}

void chunk_editor_seal(memfile *t, size_t chunk) {
    const size_t body = chunk + CHUNK_HEADER;
    if (chunk_editor_next(t, chunk) <= t->size) {
        chunk_editor_put(t, chunk + CHUNK_HASH, 8, XXH3_64bits(t->bytes + body, chunk_editor_next(t, chunk) - body));
    }
    seal(t, chunk, CHUNK_HEADER);
}
