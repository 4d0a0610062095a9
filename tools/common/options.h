/* Reading the command line. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "option_table.h"

/* The most that --ticks takes for a match. */
enum { CLI_MAX_TICKS = 10000000 };

cli_option cli_mode_option(cli_mode *mode);
/* As --mode takes it. */
const char *cli_mode_name(cli_mode mode);
void cli_table_add(cli_table *table, const cli_option *options, size_t count);

typedef struct cli_parser {
    const char *command;       /* for messages */
    const cli_option *options; /* the last must have a name */
    size_t count;

    /* These start as zero. */
    size_t operands;
    const char *seats_name, *seats_text;
} cli_parser;

/* Reads the arguments from argv[1] on. Names must be given in full. False if the command should end with `*code`,
 * because the arguments were bad or asked for help. */
bool cli_read_arguments(cli_parser *p, int argc, char **argv, cli_exit *code);
/* Then stores the count of seats, which has to wait because its range depends on the game. */
cli_exit cli_take_seats(const cli_parser *p, const tr_game *game);
/* Whether the argument is `--name` or `--name=...`. */
bool cli_is_option(const char *argument, const char *name);

/* The options that every command of `treering` takes. */
typedef struct cli_common {
    const char *program; /* argv[0] */
    bool json;
    uint64_t max_size; /* as in tr_file */
    const char *game_path, *game_argument;
    const tr_game *game; /* loaded from `game_path`, or else the bundled game */
} cli_common;

/* Writes the options that make another command load the same game. */
void cli_put_game_options(FILE *to, const cli_common *common);

enum { CLI_COMMAND_SIZE = 4096 };
/* Writes the command that opens one file in the viewer, or two if `other` is not NULL. `tick` may be NULL. */
const char *cli_view_command(char command[CLI_COMMAND_SIZE], const cli_common *common, const char *path,
                             const char *other, const tr_tick *tick);

#endif
