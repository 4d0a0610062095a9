/* Binds the lines of a script into a file with valid checksums, and takes a real file apart into such lines. */
#ifndef FILE_BUILDER_H
#define FILE_BUILDER_H

#include "script.h"

/* It starts as zero. */
typedef struct file_builder {
    memfile file, index;
} file_builder;

/* It ignores lines that are not about a file. */
void file_builder_add(file_builder *b, line next);
void file_builder_free(file_builder *b);
/* The file of a whole script. The caller frees it. */
memfile build_file(script s);

/* Appends the lines that make `file` again. */
void file_to_script(memfile *lines, const memfile *file);
/* The same with every chunk as it is stored, so that sizes, the index and zstd frames can be mutated too. */
void file_to_raw_script(memfile *lines, const memfile *file);

#endif
