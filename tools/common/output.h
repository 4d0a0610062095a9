/* Messages, progress and output files. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "cli.h"

/* Prints "treering: ..." on standard error, and returns `code`. With CLI_OK, it is a warning or a notice. */
cli_exit cli_complain(cli_exit code, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* From now on, also gives the text of each complaint to `copy`, or with NULL to nobody. */
void cli_copy_complaints(void (*copy)(const char *message, void *user), void *user);
/* From now on, `receive` prints the complaints in a form of its own, and no progress is shown. */
typedef void cli_message_fn(cli_exit code, const char *text);
void cli_send_messages_to(cli_message_fn *receive);
/* Prints one line on standard output. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Replaces what is not printable UTF-8 with '?'. Names come from games and files, and must not drive a terminal. */
char *cli_clean(char *text);
/* Writes `before`, and then `word` quoted for a shell. */
void cli_put_word(FILE *to, const char *before, const char *word);
/* Writes " --name value" for a shell, or nothing if the value is NULL. */
void cli_put_option(FILE *to, const char *name, const char *value);
/* Closes a stream. False if that, or any earlier use of the stream, has failed. */
bool cli_close(FILE *stream);
/* Tells the user that the file which was at `path` is now at `kept`. */
void cli_tell_of_earlier(const char *path, const char *kept);
/* Moves a file that is in the way of an output to a numbered name, and says so. Prints the reason if it fails. */
bool cli_keep_earlier(const char *path);
/* Writes the whole of an open file to a path. On failure, errno says why. */
bool cli_copy(FILE *from, const char *path);
/* Shows a percentage, on a terminal only. The next output wipes it. */
void cli_progress(const char *what, uint64_t done, uint64_t total);
void cli_wipe_progress(void);

#endif
