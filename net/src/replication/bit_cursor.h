/* Reading and writing bits, lowest first, through a cursor whose failure sticks. */
#ifndef TR_REPLICATION_BIT_CURSOR_H
#define TR_REPLICATION_BIT_CURSOR_H

#include "sim/src/base/cursor.h"

/* A copy is a point to go back to. */
typedef struct tr_bit_writer {
    uint8_t *at, *end;
    uint64_t held;
    uint32_t count; /* of the bits held, fewer than 8 */
    bool failed;
} tr_bit_writer;

typedef struct tr_bit_reader {
    tr_reader bytes;
    uint64_t held;
    uint32_t count;
} tr_bit_reader;

static inline uint64_t tr_low_bits(uint64_t value, uint32_t count) {
    return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

/* Of a signed number of `width` bits, so that a small one has few bits whatever its sign. */
static inline uint64_t tr_fold(uint64_t value, uint32_t width) {
    return tr_low_bits(value << 1 ^ (0 - (value >> (width - 1) & 1)), width);
}

static inline uint64_t tr_unfold(uint64_t folded) {
    return folded >> 1 ^ (0 - (folded & 1));
}

/* At most 56. */
static inline void tr_put_bits(tr_bit_writer *writer, uint64_t value, uint32_t count) {
    writer->held |= tr_low_bits(value, count) << writer->count;
    writer->count += count;
    if (TR_LIKELY(writer->end - writer->at >= 8)) {
        tr_store_le(writer->at, writer->held, 8);
        writer->at += writer->count / 8;
        writer->held >>= writer->count / 8 * 8;
        writer->count %= 8;
    }
    for (; writer->count >= 8; writer->count -= 8, writer->held >>= 8) {
        if (writer->at == writer->end) {
            writer->failed = true;
        } else {
            *writer->at++ = (uint8_t)writer->held;
        }
    }
}

static inline uint64_t tr_get_bits(tr_bit_reader *reader, uint32_t count) {
    for (; reader->count < count; reader->count += 8) {
        reader->held |= tr_get_number(&reader->bytes, 1) << reader->count;
    }
    const uint64_t value = tr_low_bits(reader->held, count);
    reader->held >>= count;
    reader->count -= count;
    return value;
}

static inline void tr_put_wide(tr_bit_writer *writer, uint64_t value, uint32_t count) {
    if (count > 56) {
        tr_put_bits(writer, value, 32);
        value >>= 32;
        count -= 32;
    }
    tr_put_bits(writer, value, count);
}

static inline uint64_t tr_get_wide(tr_bit_reader *reader, uint32_t count) {
    const uint64_t low = tr_get_bits(reader, TR_MIN(count, 32));
    return low | tr_get_bits(reader, count - TR_MIN(count, 32)) << 32;
}

/* Bits that are collected to be written at once, since each write has to wait for the one before. At most 56. */
typedef struct tr_bit_run {
    uint64_t bits;
    uint32_t count;
} tr_bit_run;

static inline void tr_run_add(tr_bit_run *run, uint64_t value, uint32_t count) {
    run->bits |= tr_low_bits(value, count) << run->count;
    run->count += count;
}

/* In the code of tr_put_small. */
static inline void tr_run_add_small(tr_bit_run *run, uint64_t value) {
    const uint32_t length = tr_bit_length(value);
    tr_run_add(run, tr_low_bits(UINT64_MAX, length) | value << (length + 1), TR_MAX(2 * length, 1));
}

static inline void tr_put_run(tr_bit_writer *writer, tr_bit_run run) {
    tr_put_bits(writer, run.bits, run.count);
}

/* Any number, in few bits if it is small: as many ones as it has bits, a zero, and its bits without the top one. */
static inline void tr_put_small(tr_bit_writer *writer, uint64_t value) {
    const uint32_t length = tr_bit_length(value);
    if (TR_LIKELY(length <= 28)) {
        tr_bit_run run = {0};
        tr_run_add_small(&run, value);
        tr_put_run(writer, run);
        return;
    }
    tr_put_wide(writer, UINT64_MAX, length);
    tr_put_bits(writer, 0, 1);
    tr_put_wide(writer, value, length - (length > 0));
}

static inline uint64_t tr_get_small(tr_bit_reader *reader) {
    uint32_t length = 0;
    while (length <= 64 && tr_get_bits(reader, 1)) {
        length++;
    }
    reader->bytes.failed |= length > 64;
    return length == 0 || length > 64 ? 0 : UINT64_C(1) << (length - 1) | tr_get_wide(reader, length - 1);
}

/* One that fails the reader, and gives 0, if it is more than `most`. */
static inline uint64_t tr_get_small_up_to(tr_bit_reader *reader, uint64_t most) {
    const uint64_t value = tr_get_small(reader);
    reader->bytes.failed |= value > most;
    return reader->bytes.failed ? 0 : value;
}

#endif
