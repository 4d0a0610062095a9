/* Runs the built `treering` command, and keeps what it printed. */
#ifndef COMMAND_H
#define COMMAND_H

#include <jansson.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct command_result {
    int status; /* a command that dies of a signal fails the test */
    char out[16384], err[4096];
} command_result;

/* `arguments` is split at spaces. No shell sees it. */
command_result run_command(const char *arguments);
/* A line for sh, in which $TREERING is the command. */
command_result run_shell(const char *line);

/* A command that runs while the test goes on. Waiting for one fails the test after two minutes. */
typedef struct process {
    pid_t id;
    FILE *out, *err;
    char arguments[512];
} process;

process *start_command(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Waits until it has printed `words` on either stream, and gives what it has printed so far. */
command_result await_words(process *p, const char *words);
command_result await_exit(process *p);
/* With SIGKILL. */
void kill_command(process *p);
/* For a suite's .fini, so that a failed test leaves nothing running. */
void kill_commands(void);
void sleep_ms(long ms);

/* It exits with `status` and prints `words`: for status 2 on standard error alone, and otherwise on standard output. */
command_result require_command(const char *arguments, int status, const char *words);
/* It exits with `status` and prints only JSON, which the caller frees. */
json_t *require_report(const char *arguments, int status);
/* The object has every member of this JSON text. */
void require_members(const json_t *object, const char *members);

#endif
