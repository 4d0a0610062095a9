#include "command.h"

#include "expect.h"

#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

enum { PATIENCE_SECONDS = 120 };

static process processes[32];

/* It leaves the offset alone, since the command shares that. */
static void read_so_far(FILE *file, char *text, size_t capacity) {
    const ssize_t size = pread(fileno(file), text, capacity, 0);
    require(size >= 0, "cannot read what the command printed");
    require((size_t)size < capacity, "the command printed too much: %.2000s", text);
    text[size] = '\0';
}

static command_result printed_by(const process *p) {
    command_result result = {0};
    read_so_far(p->out, result.out, sizeof result.out);
    read_so_far(p->err, result.err, sizeof result.err);
    return result;
}

static process *spawn(char *const *argv, const char *arguments) {
    process *p = processes;
    while (p->id) {
        require(++p < processes + COUNT_OF(processes), "too many commands are running");
    }
    /* Files, unlike pipes, cannot fill up while we wait. */
    *p = (process){.out = tmpfile(), .err = tmpfile()};
    (void)snprintf(p->arguments, sizeof p->arguments, "%s", arguments);
    posix_spawn_file_actions_t actions;
    require(p->out && p->err && posix_spawn_file_actions_init(&actions) == 0, "cannot capture the command's output");
    posix_spawn_file_actions_adddup2(&actions, fileno(p->out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(p->err), STDERR_FILENO);
    const int failure = posix_spawn(&p->id, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    require(!failure, "cannot run %s", argv[0]);
    return p;
}

static int reap(process *p, command_result *result) {
    int status = 0;
    const pid_t id = p->id;
    p->id = 0;
    require(waitpid(id, &status, 0) == id, "cannot wait for '%s'", p->arguments);
    if (result) {
        *result = printed_by(p);
    }
    (void)fclose(p->out);
    (void)fclose(p->err);
    return status;
}

static command_result finish(process *p) {
    command_result result;
    const int status = reap(p, &result);
    require(WIFEXITED(status), "'%s' died of signal %d: %s", p->arguments, WTERMSIG(status), result.err);
    result.status = WEXITSTATUS(status);
    return result;
}

process *start_command(const char *format, ...) {
    char arguments[sizeof processes->arguments];
    char words[sizeof arguments];
    char *argv[32] = {TEST_BUILD_DIR "/treering"};
    char *rest = NULL;
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(arguments, sizeof arguments, format, values);
    va_end(values);
    require(length < (int)sizeof arguments, "the arguments are too long");
    memcpy(words, arguments, sizeof words);
    for (size_t i = 1; (argv[i] = strtok_r(i == 1 ? words : NULL, " ", &rest)); i++) {
        require(i + 1 < COUNT_OF(argv), "there are too many arguments");
    }
    return spawn(argv, arguments);
}

void sleep_ms(long ms) {
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static bool has_exited(const process *p) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)p->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* With NULL, it waits for the exit. */
command_result await_words(process *p, const char *words) {
    for (const time_t started = time(NULL);; sleep_ms(10)) {
        const bool exited = has_exited(p);
        const command_result result = printed_by(p);
        if (words ? strstr(result.out, words) || strstr(result.err, words) : exited) {
            return result;
        }
        require(!exited && time(NULL) - started < PATIENCE_SECONDS, "'%s' never got to '%s':\n%.2000s%s", p->arguments,
                words ? words : "its exit", result.out, result.err);
    }
}

command_result await_exit(process *p) {
    await_words(p, NULL);
    return finish(p);
}

void kill_command(process *p) {
    if (p->id) {
        kill(p->id, SIGKILL);
        reap(p, NULL);
    }
}

void kill_commands(void) {
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        kill_command(&processes[i]);
    }
}

command_result run_command(const char *arguments) {
    return finish(start_command("%s", arguments));
}

command_result run_shell(const char *line) {
    require(setenv("TREERING", TEST_BUILD_DIR "/treering", 1) == 0, "cannot set the environment");
    return finish(spawn((char *[]){"/bin/sh", "-c", (char *)line, NULL}, line));
}

command_result require_command(const char *arguments, int status, const char *words) {
    const command_result result = run_command(arguments);
    require(result.status == status && strstr(status == 2 ? result.err : result.out, words) &&
                (status != 2 || !result.out[0]),
            "'%s' should give %d and '%s', but gave %d:\n%.2000s%s", arguments, status, words, result.status,
            result.out, result.err);
    return result;
}

json_t *require_report(const char *arguments, int status) {
    const command_result result = require_command(arguments, status, "{");
    json_t *report = json_loads(result.out, JSON_REJECT_DUPLICATES, NULL);
    require(report, "'%s' printed no JSON: %.2000s", arguments, result.out);
    return report;
}

void require_members(const json_t *object, const char *members) {
    json_t *wanted = json_loads(members, 0, NULL);
    const char *key;
    json_t *value;
    require(wanted, "this is no JSON: %s", members);
    json_object_foreach(wanted, key, value) {
        require(json_equal(json_object_get(object, key), value), "'%s' is not as in %s: %.2000s", key, members,
                json_dumps(object, 0));
    }
    json_decref(wanted);
}
