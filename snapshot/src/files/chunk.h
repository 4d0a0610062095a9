/* The container that snapshots and replays share: a header, and then *parts*, each in one or more checksummed
 * chunks. docs/formats.md gives the bytes. */
#ifndef TR_CHUNK_H
#define TR_CHUNK_H

#include "stream.h"

enum { TR_FORMAT = 1, TR_FILE_HEADER_SIZE = 16, TR_CHUNK_HEADER_SIZE = 32, TR_MAX_CHUNK = 1 << 20 };

typedef enum tr_file_kind { TR_SNAPSHOT_FILE = 1, TR_REPLAY_FILE = 2, TR_CLIP_FILE = 3 } tr_file_kind;

typedef enum tr_part_kind {
    TR_PART_GAME = 1,
    TR_PART_STATE = 2,
    TR_PART_TICKS = 3,
    TR_PART_INDEX = 4,
    TR_PART_END = 5,
    TR_FIRST_OPTIONAL_PART = 128, /* a reader skips the kinds from here on that it does not know */
    TR_PART_PRESENT = 128,
    TR_PART_SYSTEMS = 129,
    TR_PART_TRANSIT = 130
} tr_part_kind;

typedef struct tr_part {
    uint8_t kind;
    tr_tick tick; /* the last that it covers */
    uint64_t offset, next;
    uint32_t size; /* once decompressed */
} tr_part;

typedef struct tr_container {
    tr_stream stream;
    tr_bytes chunk; /* scratch */
    tr_error *error;
} tr_container;

tr_status tr_header_write(tr_container *c, tr_file_kind kind);
tr_status tr_header_read(tr_container *c, tr_file_kind *kind);

tr_status tr_part_write(tr_container *c, tr_part_kind kind, tr_tick tick, const tr_bytes *content);

typedef enum tr_part_depth { TR_PART_HEADERS, TR_PART_CHECKED } tr_part_depth;
/* Finds the part at `offset`. TR_ERR_ABSENT if the file ends within it. */
tr_status tr_part_find(tr_container *c, uint64_t offset, tr_part_depth depth, tr_part *part);
/* Replaces `content`. */
tr_status tr_part_read(tr_container *c, const tr_part *part, tr_bytes *content);

/* For content that makes no sense although its checksums hold. */
tr_status tr_part_refuse(const tr_container *c, const tr_part *part, const char *problem);
tr_status tr_container_out_of_memory(const tr_container *c);
/* As tr_stream_close. */
tr_status tr_container_close(tr_container *c, tr_status status);

#endif
