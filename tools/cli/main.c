#include "command.h"
#include "common/output.h"
#include "common/process.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    cli_command_fn *run;
} commands[] = {
    {"demo", "bots play a predicted match over a simulated network, checked against a straight run", cli_demo},
    {"host", "starts a match over UDP, in which a bot plays seat 1", cli_host},
    {"serve", "runs a dedicated server or relay over UDP, with a key for each seat", cli_serve},
    {"join", "a bot plays in the match at an address, or watches it", cli_join},
    {"meet", "runs a rendezvous, through which `host --via` and `join --via` find each other", cli_meet},
    {"check", "the determinism check: names the first tick, system and field that differ", cli_check},
    {"info", "what a replay or snapshot holds", cli_info},
    {"dump", "the tree and its values at a tick", cli_dump},
    {"verify", "plays a replay again, and compares it with what was recorded", cli_verify},
    {"diff", "where two replays or snapshots first differ", cli_diff},
    {"view", "browses a replay or snapshot in a web page, or shows where two differ", cli_view},
    {"migrate", "writes a snapshot or replay of an earlier version again, for the game as it is now", cli_migrate},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_usage(FILE *to) {
    (void)fputs("usage: treering COMMAND [OPTION...]\n\n", to);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        (void)fprintf(to, "  %-8s%s\n", commands[i].name, commands[i].summary);
    }
    (void)fputs("\n`treering COMMAND --help` lists a command's options, and `treering --version` prints the version.\n"
                "Exit status: 0 success, 1 a check or match failed, 2 bad usage or unreadable input.\n",
                to);
}

static cli_exit run(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return cli_complain(CLI_BAD_USAGE, "no command was given");
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return CLI_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        const uint32_t version = tr_library_version();
        cli_say("treering %" PRIu32 ".%" PRIu32 ".%" PRIu32, version / 10000, version / 100 % 100, version % 100);
        return CLI_OK;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
    }
    return cli_complain(CLI_BAD_USAGE, "there is no command '%s'; try --help", argv[1]);
}

int main(int argc, char **argv) {
    cli_set_up_process();
    const cli_exit code = run(argc, argv);
    cli_wipe_progress();
    return (int)(fflush(stdout) != 0 || ferror(stdout) ? cli_complain(CLI_BAD_USAGE, "cannot write to standard output")
                                                       : code);
}
