#include "file_builder.h"

#include "snapshot/src/files/compress.h"
#include "support/chunk_editor.h"
#include "support/heap.h"

enum { CHUNK_CLAIMS = 20, FILE_CLAIMS = 12 };

static void append_padded(memfile *file, script *body, size_t taken, size_t size) {
    for (size_t i = 0; i < size; i++) {
        append_number(file, i < taken ? script_number(body, 1) : 0, 1);
    }
}

static void add_chunk(file_builder *b, uint8_t kind, uint8_t flags, uint64_t tick, script content, bool compress) {
    const size_t chunk = b->file.size;
    size_t stored = 0;
    append_padded(&b->file, NULL, 0, CHUNK_HEADER);
    memfile_append(&b->file, content.at, content.left);
    if (compress) {
        heap memory = {0};
        const tr_allocator allocator = heap_allocator(&memory);
        uint8_t *body = b->file.bytes + chunk + CHUNK_HEADER;
        require(!tr_compress(&allocator, body, content.left, content.at, content.left, &stored), "cannot compress");
        b->file.size = chunk + CHUNK_HEADER + stored;
        memfile_append(&b->file, content.at, stored ? 0 : content.left);
    }
    chunk_editor_put(&b->file, chunk, 1, kind);
    chunk_editor_put(&b->file, chunk + CHUNK_CODEC, 1, stored > 0);
    chunk_editor_put(&b->file, chunk + CHUNK_FLAGS, 2, flags);
    chunk_editor_put(&b->file, chunk + CHUNK_STORED, 4, stored ? stored : content.left);
    chunk_editor_put(&b->file, chunk + CHUNK_SIZE, 4, content.left);
    chunk_editor_put(&b->file, chunk + CHUNK_TICK, 8, tick);
    chunk_editor_seal(&b->file, chunk);
    if (kind == PART_STATE) {
        append_number(&b->index, tick, 8);
        append_number(&b->index, chunk, 8);
    }
}

static void add_ending(file_builder *b, uint64_t tick) {
    memfile offset = {0};
    append_number(&offset, b->file.size, 8);
    memfile_append(&b->index, "", 0);
    add_chunk(b, PART_INDEX, 0, tick, (script){b->index.bytes, b->index.size}, false);
    add_chunk(b, PART_END, 0, tick, (script){offset.bytes, offset.size}, false);
    memfile_free(&offset);
}

void file_builder_add(file_builder *b, line next) {
    script *body = &next.body;
    const size_t start = b->file.size;
    if (next.verb == DO_BYTES) {
        memfile_append(&b->file, body->at, body->left);
    } else if (next.verb == DO_HEADER) {
        append_padded(&b->file, body, FILE_CLAIMS, FILE_HEADER);
        chunk_editor_seal_header(&b->file);
    } else if (next.verb == DO_CHUNK || next.verb == DO_COMPRESSED) {
        const uint8_t kind = (uint8_t)script_number(body, 1);
        const uint8_t flags = (uint8_t)script_number(body, 1);
        const uint64_t tick = script_number(body, 8);
        add_chunk(b, kind, flags, tick, *body, next.verb == DO_COMPRESSED);
    } else if (next.verb == DO_CLAIM) {
        append_padded(&b->file, body, CHUNK_CLAIMS, CHUNK_HEADER);
        memfile_append(&b->file, body->at, body->left);
        chunk_editor_seal(&b->file, start);
    } else if (next.verb == DO_ENDING) {
        add_ending(b, script_number(body, 8));
    }
}

void file_builder_free(file_builder *b) {
    memfile_free(&b->file);
    memfile_free(&b->index);
}

memfile build_file(script s) {
    file_builder b = {0};
    memfile_append(&b.file, "", 0);
    for (line next; script_next(&s, &next);) {
        file_builder_add(&b, next);
    }
    memfile_free(&b.index);
    return b.file;
}

static void chunk_to_line(memfile *lines, const memfile *file, size_t chunk) {
    static uint8_t content[UINT16_MAX];
    const uint8_t *stored = file->bytes + chunk + CHUNK_HEADER;
    const size_t size = chunk_editor_get(file, chunk + CHUNK_SIZE, 4);
    const bool compressed = file->bytes[chunk + CHUNK_CODEC];
    heap memory = {0};
    const tr_allocator allocator = heap_allocator(&memory);
    require(size <= sizeof content && (!compressed || !tr_decompress(&allocator, content, size, stored,
                                                                     chunk_editor_get(file, chunk + CHUNK_STORED, 4))),
            "cannot read the chunk at %zu", chunk);
    memfile body = {0};
    append_number(&body, file->bytes[chunk], 1);
    append_number(&body, file->bytes[chunk + CHUNK_FLAGS], 1);
    append_number(&body, chunk_editor_get(file, chunk + CHUNK_TICK, 8), 8);
    memfile_append(&body, compressed ? content : stored, size);
    append_line(lines, compressed ? DO_COMPRESSED : DO_CHUNK, &body);
}

static void header_to_line(memfile *lines, const memfile *file) {
    memfile body = {0};
    memfile_append(&body, file->bytes, FILE_CLAIMS);
    append_line(lines, DO_HEADER, &body);
}

void file_to_raw_script(memfile *lines, const memfile *file) {
    header_to_line(lines, file);
    for (size_t chunk = FILE_HEADER; chunk < file->size; chunk = chunk_editor_next(file, chunk)) {
        memfile body = {0};
        memfile_append(&body, file->bytes + chunk, CHUNK_CLAIMS);
        memfile_append(&body, file->bytes + chunk + CHUNK_HEADER, chunk_editor_get(file, chunk + CHUNK_STORED, 4));
        append_line(lines, DO_CLAIM, &body);
    }
}

void file_to_script(memfile *lines, const memfile *file) {
    memfile body = {0};
    header_to_line(lines, file);
    for (size_t chunk = FILE_HEADER; chunk < file->size; chunk = chunk_editor_next(file, chunk)) {
        if (file->bytes[chunk] == PART_END) {
            append_number(&body, chunk_editor_get(file, chunk + CHUNK_TICK, 8), 8);
            append_line(lines, DO_ENDING, &body);
        } else if (file->bytes[chunk] != PART_INDEX) {
            chunk_to_line(lines, file, chunk);
        }
    }
}
