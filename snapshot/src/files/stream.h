/* An open tr_file: a path, or the caller's callbacks. */
#ifndef TR_STREAM_H
#define TR_STREAM_H

#include "output_file.h"
#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

#include <treering/file.h>

#include <stdio.h>

typedef enum tr_stream_mode {
    TR_STREAM_READ,
    TR_STREAM_RECORD, /* a regular file is left as it is until tr_stream_commit, and appended to from then on */
    TR_STREAM_REPLACE
} tr_stream_mode;

typedef struct tr_stream {
    tr_file file; /* its `size` counts what has been written, too */
    tr_allocator allocator;
    char *path;
    FILE *handle;           /* of a path that is read */
    tr_output_file *output; /* of a path that is written */
    bool buffering;         /* a recording has yet to be committed */
    tr_bytes buffered;
} tr_stream;

/* Close it even if this fails. */
tr_status tr_stream_open(tr_stream *stream, const tr_file *file, tr_stream_mode mode, const tr_allocator *allocator,
                         tr_error *error);
tr_status tr_stream_read(tr_stream *stream, uint64_t offset, void *bytes, size_t size, tr_error *error);
/* Appends. Unless the stream is buffering, the bytes have left the process when it returns. */
tr_status tr_stream_write(tr_stream *stream, const void *bytes, size_t size, tr_error *error);
/* Writes what a recording has buffered, and ends the buffering. */
tr_status tr_stream_commit(tr_stream *stream, tr_error *error);
/* Given `status` TR_OK, puts a replacement in place, and otherwise removes it. Returns the first failure. */
tr_status tr_stream_close(tr_stream *stream, tr_status status, tr_error *error);

/* Files in memory. The buffer must outlive their use. */
typedef struct tr_buffer {
    tr_bytes bytes;
    const tr_allocator *allocator;
} tr_buffer;

tr_file tr_buffer_file(tr_buffer *buffer);

#endif
