/* Finds the chunks of a file, and gives a changed one valid checksums. It shares no code with the library. */
#ifndef FORGE_H
#define FORGE_H

#include "tape.h"

/* Offsets in the file's header, and in a chunk's. */
enum { FILE_FORMAT = 8, FILE_HEADER = 16 };
enum { CHUNK_CODEC = 1, CHUNK_FLAGS = 2, CHUNK_STORED = 4, CHUNK_SIZE = 8, CHUNK_TICK = 12, CHUNK_HEADER = 32 };
/* A chunk's first byte. */
enum { PART_GAME = 1, PART_STATE, PART_TICKS, PART_INDEX, PART_END };

uint64_t forge_get(const tape *t, size_t at, size_t size);
void forge_put(tape *t, size_t at, size_t size, uint64_t value);

/* The offset of the chunk after this one. */
size_t forge_next(const tape *t, size_t chunk);
/* The offset of a chunk of that kind, counting from 0. */
size_t forge_find(const tape *t, uint8_t kind, uint32_t number);

void forge_seal_header(tape *t);
void forge_seal(tape *t, size_t chunk);

#endif
