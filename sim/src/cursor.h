/* Reading and writing bytes through a bounds-checked cursor whose failure sticks, so that a parser reads straight
 * through and checks once. Fixed-size numbers are little-endian, and varints are LEB128. */
#ifndef TR_CURSOR_H
#define TR_CURSOR_H

#include "bits.h"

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

/* A number near `base`, on either side, in few bytes. */
static inline void tr_put_near(tr_writer *writer, uint64_t value, uint64_t base) {
    const uint64_t difference = value - base;
    tr_put_varint(writer, difference << 1 ^ (0 - (difference >> 63)));
}

/* NULL once the reader has failed. */
static inline const uint8_t *tr_get_bytes(tr_reader *reader, size_t size) {
    reader->failed = reader->failed || size > (size_t)(reader->end - reader->at);
    if (reader->failed) {
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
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
        if (byte < 0x80) {
            return value;
        }
    }
    reader->failed = true;
    return 0;
}

static inline uint64_t tr_get_near(tr_reader *reader, uint64_t base) {
    const uint64_t folded = tr_get_varint(reader);
    return base + (folded >> 1 ^ (0 - (folded & 1)));
}

static inline bool tr_reader_has_more(const tr_reader *reader) {
    return !reader->failed && reader->at < reader->end;
}

#endif
