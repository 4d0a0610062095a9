#include "command.h"

#include "expect.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static void read_and_close(FILE *file, char *text, size_t capacity) {
    require(fseek(file, 0, SEEK_SET) == 0, "cannot read what the command printed");
    const size_t size = fread(text, 1, capacity, file);
    (void)fclose(file);
    require(size < capacity, "the command printed too much: %.2000s", text);
    text[size] = '\0';
}

static command_result run(char *const *argv, const char *arguments) {
    /* Files, unlike pipes, cannot fill up while we wait. */
    FILE *out = tmpfile();
    FILE *err = tmpfile();
    posix_spawn_file_actions_t actions;
    require(out && err && posix_spawn_file_actions_init(&actions) == 0, "cannot capture the command's output");
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    pid_t child = 0;
    int status = 0;
    const int failure = posix_spawn(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    require(!failure && waitpid(child, &status, 0) == child, "cannot run %s", argv[0]);

    command_result result = {.status = WEXITSTATUS(status)};
    read_and_close(out, result.out, sizeof result.out);
    read_and_close(err, result.err, sizeof result.err);
    require(WIFEXITED(status), "'%s' died of signal %d: %s", arguments, WTERMSIG(status), result.err);
    return result;
}

command_result run_command(const char *arguments) {
    char words[512];
    char *argv[32] = {TEST_BUILD_DIR "/treering"};
    char *rest = NULL;
    require(snprintf(words, sizeof words, "%s", arguments) < (int)sizeof words, "the arguments are too long");
    for (size_t i = 1; (argv[i] = strtok_r(i == 1 ? words : NULL, " ", &rest)); i++) {
        require(i + 1 < COUNT_OF(argv), "there are too many arguments");
    }
    return run(argv, arguments);
}

command_result run_shell(const char *line) {
    require(setenv("TREERING", TEST_BUILD_DIR "/treering", 1) == 0, "cannot set the environment");
    return run((char *[]){"/bin/sh", "-c", (char *)line, NULL}, line);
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
