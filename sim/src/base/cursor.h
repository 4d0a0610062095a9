/* Reading and writing bytes through a bounds-checked cursor whose failure sticks, so that a parser reads straight
 * through and checks once. Fixed-size numbers are little-endian, and varints are LEB128. */
#ifndef TR_CURSOR_H
#define TR_CURSOR_H

#include "bits.h"
#include "memory.h"

typedef struct tr_writer {
    uint8_t *at, *end;
    bool failed;
} tr_writer;

typedef struct tr_reader {
    const uint8_t *at, *end;
    bool failed;
} tr_reader;

enum { TR_MAX_VARINT = 10 };

static inline size_t tr_writer_room(const tr_writer *writer) {
    return (size_t)(writer->end - writer->at);
}

/* A writer for up to `size` more bytes at the end of a list. It has failed already if memory runs out. */
static inline tr_writer tr_writer_onto(tr_bytes *list, const tr_allocator *allocator, uint64_t size) {
    if (!TR_RESERVE(allocator, *list, list->count + size + 1)) {
        return (tr_writer){NULL, NULL, true};
    }
    return (tr_writer){list->items + list->count, list->items + list->count + size, false};
}

/* Makes what was written part of the list. False if the writer has failed. */
static inline bool tr_writer_commit(const tr_writer *writer, tr_bytes *list) {
    list->count = writer->failed ? list->count : (uint32_t)(writer->at - list->items);
    return !writer->failed;
}

static inline void tr_put_bytes(tr_writer *writer, const void *bytes, size_t size) {
    writer->failed = writer->failed || size > tr_writer_room(writer);
    if (!writer->failed && size > 0) {
        memcpy(writer->at, bytes, size);
        writer->at += size;
    }
}

static inline void tr_put_number(tr_writer *writer, uint64_t value, uint32_t size) {
    uint8_t bytes[8];
    tr_store_le(bytes, value, size);
    tr_put_bytes(writer, bytes, size);
}

static inline void tr_put_varint(tr_writer *writer, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        tr_put_number(writer, value | 0x80, 1);
    }
    tr_put_number(writer, value, 1);
}

/* Writes the length as a varint, then the bytes. */
static inline void tr_put_blob(tr_writer *writer, const void *bytes, size_t size) {
    tr_put_varint(writer, size);
    tr_put_bytes(writer, bytes, size);
}

/* Writes `value - base` as a zigzag varint, so that a number near `base` takes few bytes. */
static inline void tr_put_near(tr_writer *writer, uint64_t value, uint64_t base) {
    const uint64_t difference = value - base;
    tr_put_varint(writer, difference << 1 ^ (0 - (difference >> 63)));
}

static inline tr_reader tr_reader_of(const uint8_t *bytes, size_t size) {
    return (tr_reader){bytes, size ? bytes + size : bytes, false};
}

static inline size_t tr_reader_left(const tr_reader *reader) {
    return reader->at ? (size_t)(reader->end - reader->at) : 0;
}

/* NULL once the reader has failed. */
static inline const uint8_t *tr_get_bytes(tr_reader *reader, size_t size) {
    reader->failed = reader->failed || size > tr_reader_left(reader);
    if (reader->failed) {
        return NULL;
    }
    const uint8_t *bytes = reader->at;
    reader->at = size ? bytes + size : bytes;
    return bytes;
}

static inline uint64_t tr_get_number(tr_reader *reader, uint32_t size) {
    const uint8_t *bytes = tr_get_bytes(reader, size);
    return bytes ? tr_load_le(bytes, size) : 0;
}

static inline uint64_t tr_get_varint(tr_reader *reader) {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = tr_get_number(reader, 1);
        value |= (byte & 0x7F) << shift;
        if (byte < (shift < 63 ? 0x80 : 2)) {
            return value;
        }
    }
    reader->failed = true;
    return 0;
}

/* A varint that fails the reader, and gives 0, if it is more than `most`. */
static inline uint32_t tr_get_up_to(tr_reader *reader, uint32_t most) {
    const uint64_t value = tr_get_varint(reader);
    reader->failed = reader->failed || value > most;
    return reader->failed ? 0 : (uint32_t)value;
}

/* What tr_put_blob wrote, as a reader of its own. */
static inline tr_reader tr_get_blob(tr_reader *reader, uint32_t most) {
    const uint32_t size = tr_get_up_to(reader, most);
    const uint8_t *bytes = tr_get_bytes(reader, size);
    return (tr_reader){bytes, bytes ? bytes + size : NULL, reader->failed};
}

/* Reads a blob into a NUL-terminated string of at most `size` bytes. A NUL within the blob fails the reader. */
static inline void tr_get_text(tr_reader *reader, char *text, uint32_t size) {
    const tr_reader blob = tr_get_blob(reader, size - 1);
    const size_t length = tr_reader_left(&blob);
    memset(text, 0, length + 1);
    if (length > 0) {
        memcpy(text, blob.at, length);
    }
    reader->failed = reader->failed || strlen(text) != length;
}

static inline uint64_t tr_get_near(tr_reader *reader, uint64_t base) {
    const uint64_t folded = tr_get_varint(reader);
    return base + (folded >> 1 ^ (0 - (folded & 1)));
}

static inline bool tr_reader_has_more(const tr_reader *reader) {
    return !reader->failed && reader->at < reader->end;
}

#endif
