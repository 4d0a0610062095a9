#include "stream.h"

#include <errno.h>
#include <string.h>

static bool write_buffer(void *user, const void *bytes, size_t size) {
    tr_buffer *buffer = user;
    return tr_bytes_append(&buffer->bytes, buffer->allocator, bytes, size);
}

static bool read_buffer(void *user, uint64_t offset, void *bytes, size_t size) {
    memcpy(bytes, ((const tr_buffer *)user)->bytes.items + offset, size);
    return true;
}

tr_file tr_buffer_file(tr_buffer *buffer) {
    return (tr_file){.write = write_buffer,
                     .read = read_buffer,
                     .size = buffer->bytes.count,
                     .user = buffer,
                     .max_size = TR_MAX_STORED_STATE};
}

static tr_status fail(const tr_stream *stream, const char *action, tr_error *error) {
    if (stream->file.write == write_buffer) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a file");
    }
    if (!stream->path) {
        return tr_error_set(error, TR_ERR_IO, "the %s callback failed", action);
    }
    return tr_error_set(error, TR_ERR_IO, "cannot %s '%.150s': %s", action, stream->path, strerror(errno));
}

static tr_status open_path(tr_stream *stream, const char *path, tr_stream_mode mode, tr_error *error) {
    const size_t size = strlen(path) + 1;
    stream->path = tr_alloc(&stream->allocator, 1, size);
    if (stream->path && mode != TR_STREAM_READ) {
        stream->output = tr_alloc(&stream->allocator, 1, sizeof *stream->output);
    }
    if (!stream->path || (mode != TR_STREAM_READ && !stream->output)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a path");
    }
    memcpy(stream->path, path, size);
    if (stream->output) {
        const tr_status status = tr_output_open(stream->output, stream->path,
                                                mode == TR_STREAM_RECORD ? TR_OUTPUT_RECORD : TR_OUTPUT_REPLACE, error);
        stream->file.size = 0;
        stream->buffering = mode == TR_STREAM_RECORD && stream->output->regular;
        return status;
    }
    tr_fs_info about;
    const bool exists = tr_fs_describe(path, &about);
    if (exists && !about.regular) {
        return tr_error_set(error, TR_ERR_IO, "cannot read '%.150s': it is not a regular file", path);
    }
    stream->handle = tr_fs_open_to_read(path);
    stream->file.size = about.size;
    return stream->handle ? TR_OK : fail(stream, "open", error);
}

tr_status tr_stream_open(tr_stream *stream, const tr_file *file, tr_stream_mode mode, const tr_allocator *allocator,
                         tr_error *error) {
    *stream = (tr_stream){.file = *file, .allocator = *allocator};
    if (TR_REQUIRE_RESERVED(file, error)) {
        return TR_ERR_INVALID;
    }
    if (file->path) {
        return open_path(stream, file->path, mode, error);
    }
    stream->file.size = mode == TR_STREAM_READ ? file->size : 0;
    if (mode == TR_STREAM_READ ? !file->read : !file->write) {
        return tr_error_set(error, TR_ERR_INVALID, "a file needs a path or a %s callback",
                            mode == TR_STREAM_READ ? "read" : "write");
    }
    return TR_OK;
}

tr_status tr_stream_read(tr_stream *stream, uint64_t offset, void *bytes, size_t size, tr_error *error) {
    errno = EIO; /* for a file that has shrunk, which sets none */
    const bool ok =
        size == 0 || (stream->handle ? tr_fs_seek(stream->handle, offset) && fread(bytes, size, 1, stream->handle) == 1
                                     : stream->file.read(stream->file.user, offset, bytes, size));
    return ok ? TR_OK : fail(stream, "read", error);
}

tr_status tr_stream_write(tr_stream *stream, const void *bytes, size_t size, tr_error *error) {
    stream->file.size += size;
    if (stream->buffering) {
        return tr_bytes_append(&stream->buffered, &stream->allocator, bytes, size)
                   ? TR_OK
                   : tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a file");
    }
    if (stream->output) {
        return tr_output_write(stream->output, bytes, size, error);
    }
    return stream->file.write(stream->file.user, bytes, size) ? TR_OK : fail(stream, "write", error);
}

tr_status tr_stream_commit(tr_stream *stream, tr_error *error) {
    if (!stream->buffering) {
        return TR_OK;
    }
    const tr_status status = tr_output_write(stream->output, stream->buffered.items, stream->buffered.count, error);
    tr_free(&stream->allocator, stream->buffered.items);
    stream->buffered = (tr_bytes){0};
    stream->buffering = false;
    return status;
}

tr_status tr_stream_close(tr_stream *stream, tr_status status, tr_error *error) {
    if (stream->output) {
        status = tr_output_close(stream->output, status, error);
    }
    if (stream->handle) {
        (void)fclose(stream->handle);
    }
    tr_free(&stream->allocator, stream->output);
    tr_free(&stream->allocator, stream->buffered.items);
    tr_free(&stream->allocator, stream->path);
    *stream = (tr_stream){0};
    return status;
}
