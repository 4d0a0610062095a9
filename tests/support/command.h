/* Runs the built `treering` command, and keeps what it printed. */
#ifndef COMMAND_H
#define COMMAND_H

typedef struct command_result {
    int status; /* a command that dies of a signal fails the test */
    char out[16384], err[4096];
} command_result;

/* `arguments` is split at spaces. No shell sees it. */
command_result run_command(const char *arguments);

#endif
