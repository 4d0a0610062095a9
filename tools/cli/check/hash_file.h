/* Per-tick, per-system hashes as a text file, for comparing two machines. After a heading, each line is
 * SEED TICK CHECKSUM 'SYSTEM' -> 'TYPE'. A seed's last line has the system "(end)", and says how far it was run. */
#ifndef HASH_FILE_H
#define HASH_FILE_H

#include "common/cli.h"

#include <stdio.h>

enum { HASH_LINE_SIZE = 256 };
#define HASH_END "(end)"

typedef struct hash_file {
    const char *path;
    FILE *stream;
    char line[HASH_LINE_SIZE]; /* read, but not yet compared; empty at the end */
    uint64_t line_number;
} hash_file;

/* Opens the file. `heading` names the game and match, and a file that is read must begin with it.
 * A path of NULL opens nothing. */
cli_exit hash_file_open(hash_file *file, bool write, const char *heading);
cli_exit hash_file_close(hash_file *file);

typedef struct hash_entry {
    uint64_t seed;
    tr_tick tick;
    uint64_t checksum;
    char system[TR_MAX_NAME + 1], type[TR_MAX_NAME + 1];
} hash_entry;

void hash_line_format(char line[HASH_LINE_SIZE], const hash_entry *entry);

typedef enum hash_verdict { HASH_SAME, HASH_DIFFERENT, HASH_UNUSABLE } hash_verdict;
/* Compares with the file's next line for that seed, which it leaves in `theirs`. If that line is missing or
 * malformed, it prints why and returns HASH_UNUSABLE. */
hash_verdict hash_file_compare(hash_file *file, const hash_entry *ours, hash_entry *theirs);
/* After a difference: whether `theirs` is a write that this machine did not make. It consumes more lines. */
bool hash_file_is_ahead(hash_file *file, const hash_entry *ours, const hash_entry *theirs);

#endif
