/* Binds the lines of a script into a file with valid checksums, and takes a real file apart into such lines. */
#ifndef FUZZ_BINDER_H
#define FUZZ_BINDER_H

#include "script.h"

/* It starts as zero. */
typedef struct binder {
    tape file, index;
} binder;

/* It ignores lines that are not about a file. */
void binder_add(binder *b, line next);
void binder_free(binder *b);
/* The file of a whole script. The caller frees it. */
tape bind_file(script s);

/* Appends the lines that make `file` again. */
void unbind_file(tape *lines, const tape *file);
/* The same with every chunk as it is stored, so that sizes, the index and zstd frames can be mutated too. */
void claim_file(tape *lines, const tape *file);

#endif
