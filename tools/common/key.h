/* A match's key, from the command line, a file or the environment. */
#ifndef KEY_H
#define KEY_H

#include "option_table.h"

/* Other users of a machine can read a process's arguments, but not its environment. */
#define KEY_VARIABLE "TREERING_KEY"

typedef struct key_options {
    const char *hex, *path;
    bool from_environment; /* `hex` is the value of KEY_VARIABLE */
} key_options;

void key_add_options(key_options *options, cli_table *table);
bool key_is_given(const key_options *options);
/* For a joiner: takes KEY_VARIABLE if no option gives a key, and complains if that is not set either. A host never
 * reads it, since a key that was left there for joining is known to someone else. */
cli_exit key_require(key_options *options, const char *command);
/* Reads the key, or generates one if none is given. No error message quotes any part of a key. */
cli_exit key_obtain(const key_options *options, tr_key *key);

#endif
