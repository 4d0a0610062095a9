/* Writing to a path without harm to the file that is there. A pipe or a device is simply written to. */
#ifndef TR_OUTPUT_FILE_H
#define TR_OUTPUT_FILE_H

#include "filesystem.h"
#include "sim/src/base/error.h"

typedef enum tr_output_mode {
    TR_OUTPUT_REPLACE, /* writes a temporary file, which takes the path's place when it is closed */
    TR_OUTPUT_RECORD   /* locks the path; the first write moves an earlier file to a numbered name */
} tr_output_mode;

typedef struct tr_output_file {
    const char *path; /* as the caller gave it, for messages */
    tr_output_mode mode;
    int descriptor;
    bool regular, created, written;
    bool occupied;                   /* a recording found an earlier file that is not empty */
    char target[TR_FS_PATH_SIZE];    /* the path, with its links followed */
    char temporary[TR_FS_PATH_SIZE]; /* empty unless a replacement is being written */
    char kept[TR_FS_PATH_SIZE];      /* empty unless an earlier file has been moved there */
} tr_output_file;

/* Opens the file. `path` must outlive it. Close it even if this fails. */
tr_status tr_output_open(tr_output_file *file, const char *path, tr_output_mode mode, tr_error *error);
/* Appends. If a recording's first write fails, the earlier file gets its name back. */
tr_status tr_output_write(tr_output_file *file, const void *bytes, size_t size, tr_error *error);
/* Given `status` TR_OK, syncs the file and puts a replacement in place; otherwise removes a replacement. Returns the
 * first failure. */
tr_status tr_output_close(tr_output_file *file, tr_status status, tr_error *error);

#endif
