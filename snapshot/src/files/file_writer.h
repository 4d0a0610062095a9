/* Writing the parts of a snapshot or replay, in their order. */
#ifndef TR_FILE_WRITER_H
#define TR_FILE_WRITER_H

#include "chunk.h"
#include "state.h"

typedef struct tr_file_writer {
    tr_container container;
    tr_bytes content; /* scratch */
    tr_bytes index;
} tr_file_writer;

/* Begins a file of either kind, which replaces a path atomically when it ends. End it even if this fails. */
tr_status tr_file_begin(tr_file_writer *writer, const tr_file *file, tr_file_kind kind, const tr_snapshot *schema,
                        tr_error *error);
/* Begins a replay that can be read as it grows, once its stream has been committed. End it even if this fails. */
tr_status tr_file_begin_recording(tr_file_writer *writer, const tr_file *file, const tr_snapshot *schema,
                                  tr_error *error);
tr_status tr_file_add_state(tr_file_writer *writer, const tr_snapshot *snapshot);
/* Given `status` TR_OK, writes the ending. Returns the first failure. */
tr_status tr_file_end(tr_file_writer *writer, tr_status status, tr_tick last_tick);

#endif
