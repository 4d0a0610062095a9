/* Runs the built `treering` command, and keeps what it printed. */
#ifndef COMMAND_H
#define COMMAND_H

#include <jansson.h>

typedef struct command_result {
    int status; /* a command that dies of a signal fails the test */
    char out[16384], err[4096];
} command_result;

/* `arguments` is split at spaces. No shell sees it. */
command_result run_command(const char *arguments);
/* A line for sh, in which $TREERING is the command. */
command_result run_shell(const char *line);

/* It exits with `status` and prints `words`: for status 2 on standard error alone, and otherwise on standard output. */
command_result require_command(const char *arguments, int status, const char *words);
/* It exits with `status` and prints only JSON, which the caller frees. */
json_t *require_report(const char *arguments, int status);
/* The object has every member of this JSON text. */
void require_members(const json_t *object, const char *members);

#endif
