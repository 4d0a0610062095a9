#include "stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#define SYNC(handle) _commit(_fileno(handle))
#define REPLACE(from, to) (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) ? 0 : (errno = EACCES))
#else
#include <unistd.h>
#define SYNC(handle) fsync(fileno(handle))
#define REPLACE(from, to) rename(from, to)
#endif

static bool write_buffer(void *user, const void *bytes, size_t size) {
    tr_buffer *buffer = user;
    return tr_bytes_append(&buffer->bytes, buffer->allocator, bytes, size);
}

static bool read_buffer(void *user, uint64_t offset, void *bytes, size_t size) {
    memcpy(bytes, ((const tr_buffer *)user)->bytes.items + offset, size);
    return true;
}

tr_file tr_buffer_file(tr_buffer *buffer) {
    return (tr_file){.write = write_buffer, .read = read_buffer, .size = buffer->bytes.count, .user = buffer};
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
    const size_t size = strlen(path) + sizeof ".part";
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    stream->path = tr_alloc(&stream->allocator, 2, size);
    if (!stream->path) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a path");
    }
    (void)snprintf(stream->path, size, "%s", path);
    (void)snprintf(stream->path + size, size, "%s.part", path);
    if (mode == TR_STREAM_READ && exists && !S_ISREG(about.st_mode)) {
        return tr_error_set(error, TR_ERR_IO, "cannot read '%.150s': it is not a regular file", path);
    }
    /* Renaming over a device or a pipe would remove it. */
    const bool replace = mode == TR_STREAM_REPLACE && (!exists || S_ISREG(about.st_mode));
    stream->handle = fopen(replace ? stream->path + size : path, mode == TR_STREAM_READ ? "rb" : "wb");
    stream->part = replace && stream->handle ? stream->path + size : NULL;
    stream->file.size = mode == TR_STREAM_READ && exists ? (uint64_t)about.st_size : 0;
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
    const bool ok = size == 0 || (stream->handle ? fseeko(stream->handle, (off_t)offset, SEEK_SET) == 0 &&
                                                       fread(bytes, size, 1, stream->handle) == 1
                                                 : stream->file.read(stream->file.user, offset, bytes, size));
    return ok ? TR_OK : fail(stream, "read", error);
}

tr_status tr_stream_write(tr_stream *stream, const void *bytes, size_t size, tr_error *error) {
    const bool ok = stream->handle ? fwrite(bytes, size, 1, stream->handle) == 1 && fflush(stream->handle) == 0
                                   : stream->file.write(stream->file.user, bytes, size);
    stream->file.size += size;
    return ok ? TR_OK : fail(stream, "write", error);
}

tr_status tr_stream_close(tr_stream *stream, tr_status status, tr_error *error) {
    if (!status && stream->part && SYNC(stream->handle) != 0) {
        status = fail(stream, "write", error);
    }
    if (stream->handle && fclose(stream->handle) != 0 && !status) {
        status = fail(stream, "write", error);
    }
    if (!status && stream->part && REPLACE(stream->part, stream->path) != 0) {
        status = fail(stream, "replace", error);
    }
    if (status && stream->part) {
        (void)remove(stream->part);
    }
    tr_free(&stream->allocator, stream->path);
    *stream = (tr_stream){0};
    return status;
}
