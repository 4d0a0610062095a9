/* Finds the chunks of a file, and gives a changed one valid checksums. It shares no code with the library. */
#ifndef CHUNK_EDITOR_H
#define CHUNK_EDITOR_H

#include "memfile.h"

/* Offsets in the file's header, and in a chunk's. */
enum { FILE_FORMAT = 8, FILE_HEADER = 16 };
enum { CHUNK_CODEC = 1, CHUNK_FLAGS = 2, CHUNK_STORED = 4, CHUNK_SIZE = 8, CHUNK_TICK = 12, CHUNK_HEADER = 32 };
/* A chunk's first byte. */
enum { PART_GAME = 1, PART_STATE, PART_TICKS, PART_INDEX, PART_END };

uint64_t chunk_editor_get(const memfile *t, size_t at, size_t size);
void chunk_editor_put(memfile *t, size_t at, size_t size, uint64_t value);

/* Returns the offset of the chunk after this one. */
size_t chunk_editor_next(const memfile *t, size_t chunk);
/* Returns the offset of the chunk of that kind with that number, counting from 0. */
size_t chunk_editor_find(const memfile *t, uint8_t kind, uint32_t number);

/* These recompute the checksums of the file's header, and of one chunk. */
void chunk_editor_seal_header(memfile *t);
void chunk_editor_seal(memfile *t, size_t chunk);

#endif
