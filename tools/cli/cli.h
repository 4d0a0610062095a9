/* What the commands of `treering` share. */
#ifndef CLI_H
#define CLI_H

#include <treering/treering.h>

typedef enum cli_exit { CLI_OK = 0, CLI_CHECK_FAILED = 1, CLI_BAD_USAGE = 2 } cli_exit;

/* Prints "treering: ..." on standard error, and returns `code`. */
cli_exit cli_complain(cli_exit code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One option of a command. Exactly one of `flag`, `whole` and `decimal` says where its value goes. */
typedef struct cli_option {
    const char *name, *placeholder, *help;
    bool *flag;
    uint64_t *whole;
    double *decimal;
    uint64_t min, max;
} cli_option;

/* Reads the arguments after the command's name, argv[0]. False if the command should end with `*code`: they were
 * bad, or asked for help. */
bool cli_parse(int argc, char **argv, const cli_option *options, size_t count, cli_exit *code);

cli_exit cli_demo(int argc, char **argv);

#endif
