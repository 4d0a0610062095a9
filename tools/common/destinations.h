/* Finding out before a long run that its results could not be written, or would destroy a file. Nothing is made or
 * changed. */
#ifndef DESTINATIONS_H
#define DESTINATIONS_H

#include "option_table.h"

/* Each fails if the path could not be written to. A NULL path passes. */
cli_exit cli_require_folder(const char *path);
cli_exit cli_require_file(const char *path);
/* Fails if an output is also an input, another output or a standard stream, under whatever name. */
cli_exit cli_require_distinct_files(const cli_option *options, size_t count);

#endif
