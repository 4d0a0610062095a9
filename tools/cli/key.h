/* A match's key, from the command line or a file. */
#ifndef KEY_H
#define KEY_H

#include "cli.h"

typedef struct key_options {
    const char *hex, *path;
} key_options;

void key_add_options(key_options *options, cli_table *table);
bool key_is_given(const key_options *options);
/* Makes a key up if none is given. No complaint repeats any part of one. */
cli_exit key_obtain(const key_options *options, tr_key *key);

#endif
