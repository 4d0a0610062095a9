/* `treering view`: serves a page on which a replay or snapshot is browsed, or two are compared. */
#include "cli/command.h"
#include "common/output.h"
#include "common/real_time.h"
#include "common/replays.h"
#include "http.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define OPENER "open"
#else
#define OPENER "xdg-open"
#endif

enum { STOP_SECONDS = 5 };

extern char **environ; /* NOLINT(readability-redundant-declaration): only some systems declare it */

/* Returns the process that opens the browser, or 0 if there is none. */
static pid_t open_browser(const view_server *server) {
    char program[] = OPENER;
    char address[VIEW_ADDRESS_SIZE];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t child = 0;
    view_server_address(server, server->ticket, address);
    /* The browser may outlive the command, so it gets neither the command's streams nor its Ctrl+C. */
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
    const int failure =
        posix_spawnp(&child, program, &actions, &attributes, (char *[]){program, address, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) {
        cli_complain(CLI_OK, "cannot run " OPENER " (%s), so open the address yourself", strerror(failure));
    }
    return failure ? 0 : child;
}

static void wait_for_signal(pid_t opener) {
    while (!cli_stopped()) {
        int status = 0;
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
        if (opener && waitpid(opener, &status, WNOHANG) == opener) {
            opener = 0;
        }
        if (status) {
            cli_complain(CLI_OK, OPENER " has opened no browser, so open the address yourself");
        }
    }
}

static cli_exit serve(viewer *v, uint16_t port, bool no_open) {
    view_server server;
    char address[VIEW_ADDRESS_SIZE];
    cli_catch_stop();
    cli_exit code = view_server_start(&server, v, port);
    if (!code) {
        view_server_address(&server, server.token, address);
        cli_say(v->common.json ? "{\"address\": \"%s\"}" : "%s", address);
        (void)fflush(stdout);
        const pid_t opener = no_open ? 0 : open_browser(&server);
        /* After a failure the server runs on, since the page has to show the message. */
        code = viewer_load(v);
        if (isatty(STDERR_FILENO)) {
            (void)fputs("Press Ctrl+C to stop.\n", stderr);
        }
        wait_for_signal(opener);
    }
    /* Stopping waits for the request in hand, which never ends if the game hangs. */
    alarm(STOP_SECONDS);
    view_server_stop(&server);
    alarm(0);
    return code;
}

cli_exit cli_view(int argc, char **argv) {
    viewer v = {0};
    uint64_t port = 0;
    bool has_port = false;
    bool no_open = false;
    const cli_option options[] = {
        {NULL, "FILE", "a replay or snapshot", .text = &v.files[0].path, .file = CLI_READS_STATES},
        {NULL, "[OTHER]", "another, to compare it with", .text = &v.files[1].path, .file = CLI_READS_STATES,
         .optional = true},
        {"tick", "N", "the tick to open at (default: the first, or where two files part)", .whole = &v.start,
         .max = UINT64_MAX, .given = &v.has_start},
        {"path", "PATH", "the node to select, such as '/Player[1].Position'", .text = &v.start_path},
        {"stop-before", "N", "never run the game from this tick on, as where it crashes", .whole = &v.stop_before,
         .max = UINT64_MAX, .given = &v.has_stop},
        {"port", "P", "the port on 127.0.0.1 (default: any free one)", .whole = &port, .max = UINT16_MAX,
         .given = &has_port},
        {"no-open", NULL, "print the address, but start no browser", .flag = &no_open}};
    const cli_table table = cli_replay_options(options, CLI_COUNT_OF(options), &v.engine, ENGINE_SEEKS);
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &v.common, &code)) {
        return code;
    }
    v.file_count = v.files[1].path ? 2 : 1;
    for (view_file *file = v.files; file < v.files + v.file_count && !code; file++) {
        file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file->descriptor < 0) {
            code = cli_complain(CLI_BAD_USAGE, "cannot open '%s': %s", file->path, strerror(errno));
        }
    }
    code = code ? code : engine_open(&v.engine);
    code = code ? code : serve(&v, (uint16_t)port, no_open);
    viewer_close(&v);
    return engine_close(&v.engine, code);
}
