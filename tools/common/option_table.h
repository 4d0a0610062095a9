/* The description of a command's options. */
#ifndef OPTION_TABLE_H
#define OPTION_TABLE_H

#include "cli.h"

typedef enum cli_file_use {
    CLI_NO_FILE,
    CLI_READS_FILE,
    CLI_READS_STATES, /* a replay or snapshot, for which the command also takes --max-size */
    CLI_WRITES_FILE
} cli_file_use;

typedef enum cli_mode { CLI_PEERS, CLI_SERVER, CLI_RELAY, CLI_MODE_COUNT } cli_mode;

/* One option of a command. Exactly one of `flag`, `whole`, `decimal`, `text` and `mode` says where its value goes. An
 * entry without a name is an operand. Operands come first. */
typedef struct cli_option {
    const char *name, *placeholder, *help;
    bool *flag;
    uint64_t *whole;
    double *decimal;
    const char **text;
    cli_mode *mode;
    uint64_t min, max;
    bool *given;              /* optional; set if the option is given, and the help then shows no default */
    cli_file_use file;        /* for `text` that is a path; an output must differ from the command's other files */
    bool optional;            /* for the last operand: it may be left out */
    bool counts_seats;        /* named both --seats and --peers; its default is clamped to the game's range */
    const cli_mode *seats_of; /* optional, with `counts_seats`: after parsing, a server's or relay's range applies */
} cli_option;

/* For a command whose options come from several files. */
enum { CLI_MAX_OPTIONS = 32 };
typedef struct cli_table {
    cli_option options[CLI_MAX_OPTIONS];
    size_t count;
} cli_table;

#endif
