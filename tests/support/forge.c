#include "forge.h"

#include "expect.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHUNK_HASH = 20, CHECK = 4 };

uint64_t forge_get(const tape *t, size_t at, size_t size) {
    uint64_t value = 0;
    while (size-- > 0) {
        value = value << 8 | t->bytes[at + size];
    }
    return value;
}

void forge_put(tape *t, size_t at, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) {
        t->bytes[at + i] = (uint8_t)(value >> 8 * i);
    }
}

size_t forge_next(const tape *t, size_t chunk) {
    return chunk + CHUNK_HEADER + forge_get(t, chunk + CHUNK_STORED, 4);
}

size_t forge_find(const tape *t, uint8_t kind, uint32_t number) {
    for (size_t chunk = FILE_HEADER;; chunk = forge_next(t, chunk)) {
        require(chunk < t->size, "there are too few chunks of kind %d", kind);
        if (t->bytes[chunk] == kind && number-- == 0) {
            return chunk;
        }
    }
}

static void seal(tape *t, size_t at, size_t size) {
    forge_put(t, at + size - CHECK, CHECK, XXH3_64bits_withSeed(t->bytes + at, size - CHECK, at));
}

void forge_seal_header(tape *t) {
    seal(t, 0, FILE_HEADER);
}

void forge_seal(tape *t, size_t chunk) {
    const size_t body = chunk + CHUNK_HEADER;
    if (forge_next(t, chunk) <= t->size) {
        forge_put(t, chunk + CHUNK_HASH, 8, XXH3_64bits(t->bytes + body, forge_next(t, chunk) - body));
    }
    seal(t, chunk, CHUNK_HEADER);
}
