/* `treering view` in a build without libmicrohttpd. */
#include "cli/command.h"
#include "common/output.h"

cli_exit cli_view(int argc, char **argv) {
    (void)argc, (void)argv;
    return cli_complain(CLI_BAD_USAGE, "this build has no viewer; install libmicrohttpd, and build the command again");
}
