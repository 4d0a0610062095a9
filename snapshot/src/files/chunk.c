#include "chunk.h"

#include "compress.h"
#include "sim/src/base/cursor.h"
#include "sim/src/base/hash.h"

/* The high bit and the line ending show a transfer that took the file for text. */
static const uint8_t magic[8] = {0x89, 'T', 'R', 'I', 'N', 'G', '\r', '\n'};

enum { CHECK_SIZE = 4, RAW = 0, ZSTD = 1, LAST = 0, CONTINUED = 1 };

typedef struct chunk {
    uint8_t kind, codec;
    uint16_t flags;
    uint32_t stored, size;
    tr_tick tick;
    uint64_t hash;
} chunk;

/* The offset is the seed, so a chunk is only valid where it was written. */
static uint32_t check_of(const uint8_t *header, size_t size, uint64_t offset) {
    return (uint32_t)XXH3_64bits_withSeed(header, size - CHECK_SIZE, offset);
}

static bool passes_check(const uint8_t *header, size_t size, uint64_t offset) {
    return tr_load_le(header + size - CHECK_SIZE, CHECK_SIZE) == check_of(header, size, offset);
}

tr_status tr_container_out_of_memory(const tr_container *c) {
    return tr_error_set(c->error, TR_ERR_NO_MEMORY, "out of memory for a file");
}

static tr_status damaged(const tr_container *c, uint64_t offset, const char *problem) {
    return tr_error_set(c->error, TR_ERR_DAMAGED, "the file is damaged: the chunk at offset %" PRIu64 " %s", offset,
                        problem);
}

tr_status tr_part_refuse(const tr_container *c, const tr_part *part, const char *problem) {
    return damaged(c, part->offset, problem);
}

tr_status tr_header_write(tr_container *c, tr_file_kind kind) {
    uint8_t header[TR_FILE_HEADER_SIZE];
    memcpy(header, magic, sizeof magic);
    uint8_t *end = tr_store_le(tr_store_le(header + sizeof magic, TR_FORMAT, 2), kind, 2);
    tr_store_le(end, check_of(header, sizeof header, 0), CHECK_SIZE);
    return tr_stream_write(&c->stream, header, sizeof header, c->error);
}

tr_status tr_header_read(tr_container *c, tr_file_kind *kind) {
    uint8_t header[TR_FILE_HEADER_SIZE] = {0};
    const size_t size = (size_t)TR_MIN(c->stream.file.size, sizeof header);
    const tr_status status = tr_stream_read(&c->stream, 0, header, size, c->error);
    const uint32_t format = (uint32_t)tr_load_le(header + sizeof magic, 2);
    const uint64_t stated = tr_load_le(header + sizeof magic + 2, 2);
    if (status) {
        return status;
    }
    if (size == 0) {
        return tr_error_set(c->error, TR_ERR_FORMAT, "the file is empty");
    }
    if (memcmp(header, magic, TR_MIN(size, sizeof magic)) != 0) {
        return tr_error_set(c->error, TR_ERR_FORMAT,
                            memcmp(header + 1, magic + 1, 5) == 0
                                ? "the file's magic number is damaged, as by a transfer in text mode"
                                : "the file is not a treering snapshot or replay");
    }
    if (size < sizeof header) {
        return tr_error_set(c->error, TR_ERR_DAMAGED, "the file is cut short within its header");
    }
    if (format > TR_FORMAT) {
        return tr_error_set(c->error, TR_ERR_FORMAT,
                            "the file has format %" PRIu32 ", which is newer than this build's %d", format, TR_FORMAT);
    }
    if (!passes_check(header, sizeof header, 0) || format == 0 || stated < TR_SNAPSHOT_FILE || stated > TR_CLIP_FILE) {
        return tr_error_set(c->error, TR_ERR_DAMAGED, "the file is damaged: its header fails its checksum");
    }
    *kind = (tr_file_kind)stated;
    return TR_OK;
}

/* Header and content go in one write, so that a crash seldom leaves one without the other. */
static tr_status write_chunk(tr_container *c, chunk head, const uint8_t *content) {
    const tr_allocator *allocator = &c->stream.allocator;
    size_t stored = 0;
    if (!TR_RESERVE(allocator, c->chunk, TR_CHUNK_HEADER_SIZE + head.size)) {
        return tr_container_out_of_memory(c);
    }
    uint8_t *body = c->chunk.items + TR_CHUNK_HEADER_SIZE;
    if (head.kind == TR_PART_STATE && !c->stream.file.uncompressed &&
        tr_compress(allocator, body, head.size, content, head.size, &stored)) {
        return tr_container_out_of_memory(c);
    }
    head.codec = stored ? ZSTD : RAW;
    head.stored = stored ? (uint32_t)stored : head.size;
    if (!stored) {
        tr_copy(body, content, head.size);
    }
    tr_writer writer = {c->chunk.items, body, false};
    tr_put_number(&writer, head.kind, 1);
    tr_put_number(&writer, head.codec, 1);
    tr_put_number(&writer, head.flags, 2);
    tr_put_number(&writer, head.stored, 4);
    tr_put_number(&writer, head.size, 4);
    tr_put_number(&writer, head.tick, 8);
    tr_put_number(&writer, XXH3_64bits(body, head.stored), 8);
    tr_put_number(&writer, check_of(c->chunk.items, TR_CHUNK_HEADER_SIZE, c->stream.file.size), CHECK_SIZE);
    return tr_stream_write(&c->stream, c->chunk.items, TR_CHUNK_HEADER_SIZE + head.stored, c->error);
}

tr_status tr_part_write(tr_container *c, tr_part_kind kind, tr_tick tick, const tr_bytes *content) {
    tr_status status = TR_OK;
    for (uint32_t done = 0, size; done < content->count && !status; done += size) {
        size = TR_MIN(content->count - done, TR_MAX_CHUNK);
        const chunk head = {.kind = (uint8_t)kind,
                            .flags = done + size < content->count ? CONTINUED : LAST,
                            .size = size,
                            .tick = tick};
        status = write_chunk(c, head, content->items + done);
    }
    return status;
}

static tr_status read_head(tr_container *c, uint64_t offset, chunk *head) {
    uint8_t bytes[TR_CHUNK_HEADER_SIZE];
    const uint64_t left = c->stream.file.size - TR_MIN(offset, c->stream.file.size);
    const tr_status status =
        left < sizeof bytes ? TR_ERR_ABSENT : tr_stream_read(&c->stream, offset, bytes, sizeof bytes, c->error);
    if (status) {
        return status;
    }
    *head = (chunk){bytes[0],
                    bytes[1],
                    (uint16_t)tr_load_le(bytes + 2, 2),
                    (uint32_t)tr_load_le(bytes + 4, 4),
                    (uint32_t)tr_load_le(bytes + 8, 4),
                    tr_load_le(bytes + 12, 8),
                    tr_load_le(bytes + 20, 8)};
    if (!passes_check(bytes, sizeof bytes, offset)) {
        return damaged(c, offset, "has a header that fails its checksum");
    }
    if (head->size == 0 || head->size > TR_MAX_CHUNK || head->stored > head->size ||
        (head->codec == RAW && head->stored != head->size)) {
        return damaged(c, offset, "has an impossible size");
    }
    if (head->codec > ZSTD || head->flags > CONTINUED) {
        return tr_error_set(c->error, TR_ERR_FORMAT,
                            "the chunk at offset %" PRIu64 " has a codec or flag that this build does not know",
                            offset);
    }
    return head->stored > left - sizeof bytes ? TR_ERR_ABSENT : TR_OK;
}

static tr_status read_body(tr_container *c, uint64_t offset, const chunk *head) {
    if (!TR_RESERVE(&c->stream.allocator, c->chunk, head->stored + 1)) {
        return tr_container_out_of_memory(c);
    }
    const tr_status status =
        tr_stream_read(&c->stream, offset + TR_CHUNK_HEADER_SIZE, c->chunk.items, head->stored, c->error);
    return !status && XXH3_64bits(c->chunk.items, head->stored) != head->hash ? damaged(c, offset, "fails its checksum")
                                                                              : status;
}

/* Limits how far a part may expand, so that a small file cannot demand much memory or time. */
static uint64_t size_limit(const tr_container *c) {
    const tr_file *file = &c->stream.file;
    return file->max_size ? file->max_size
                          : TR_MAX(TR_DEFAULT_MAX_SIZE, TR_MIN(file->size, UINT32_MAX) * TR_DEFAULT_MAX_EXPANSION);
}

tr_status tr_part_find(tr_container *c, uint64_t offset, tr_part_depth depth, tr_part *part) {
    *part = (tr_part){.offset = offset, .next = offset};
    for (chunk head = {.flags = CONTINUED}; head.flags == CONTINUED;) {
        tr_status status = read_head(c, part->next, &head);
        status = status || depth == TR_PART_HEADERS ? status : read_body(c, part->next, &head);
        if (status) {
            return status;
        }
        if ((part->size > 0 && (head.kind != part->kind || head.tick != part->tick)) ||
            head.size > TR_MAX_STORED_STATE - part->size) {
            return damaged(c, part->next, "does not continue the one before");
        }
        *part = (tr_part){head.kind, head.tick, offset, part->next + TR_CHUNK_HEADER_SIZE + head.stored,
                          part->size + head.size};
        if (part->size > size_limit(c)) {
            return tr_error_set(c->error, TR_ERR_LIMIT,
                                "the part at offset %" PRIu64 " expands to more than the limit of %" PRIu64
                                " bytes; if you trust the file, raise its max_size",
                                offset, size_limit(c));
        }
    }
    return TR_OK;
}

static tr_status append_body(tr_container *c, uint64_t offset, const chunk *head, tr_bytes *content) {
    const tr_allocator *allocator = &c->stream.allocator;
    if (!TR_RESERVE(allocator, *content, (uint64_t)content->count + head->size)) {
        return tr_container_out_of_memory(c);
    }
    uint8_t *to = content->items + content->count;
    content->count += head->size;
    if (head->codec == RAW) {
        memcpy(to, c->chunk.items, head->size);
        return TR_OK;
    }
    switch (tr_decompress(allocator, to, head->size, c->chunk.items, head->stored)) {
    case TR_OK:
        return TR_OK;
    case TR_ERR_FORMAT:
        return tr_error_set(c->error, TR_ERR_FORMAT,
                            "the chunk at offset %" PRIu64 " needs zstd, which this build lacks", offset);
    case TR_ERR_DAMAGED:
        return damaged(c, offset, "does not decompress to its stated size");
    default:
        return tr_container_out_of_memory(c);
    }
}

/* The content grows chunk by chunk, so a false size allocates no more than one chunk's worth. */
tr_status tr_part_read(tr_container *c, const tr_part *part, tr_bytes *content) {
    tr_status status = TR_OK;
    chunk head = {0};
    content->count = 0;
    for (uint64_t offset = part->offset; offset < part->next && !status; offset += TR_CHUNK_HEADER_SIZE + head.stored) {
        status = read_head(c, offset, &head);
        status = status == TR_ERR_ABSENT ? damaged(c, offset, "has changed since it was found") : status;
        status = status ? status : read_body(c, offset, &head);
        status = status ? status : append_body(c, offset, &head, content);
    }
    return status;
}

tr_status tr_container_close(tr_container *c, tr_status status) {
    tr_free(&c->stream.allocator, c->chunk.items);
    c->chunk = (tr_bytes){0};
    return tr_stream_close(&c->stream, status, c->error);
}
