/* Builds a file with valid checksums from the lines of a script, and turns a real file back into such lines. */
#ifndef FILE_BUILDER_H
#define FILE_BUILDER_H

#include "script.h"

/* A file under construction. Start it as all zero. */
typedef struct file_builder {
    memfile file, index;
} file_builder;

/* Adds one line to the file. Lines that are not about a file are ignored. */
void file_builder_add(file_builder *b, line next);
void file_builder_free(file_builder *b);
/* Builds the file of a whole script. The caller frees it. */
memfile build_file(script s);

/* Appends to `lines` the script that builds `file` again. */
void file_to_script(memfile *lines, const memfile *file);
/* Like file_to_script, but keeps every chunk as it is stored, so that sizes, the index and zstd frames can be mutated
 * too. */
void file_to_raw_script(memfile *lines, const memfile *file);

#endif
