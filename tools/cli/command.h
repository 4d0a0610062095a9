/* The commands of `treering`, and how each reads its arguments. */
#ifndef COMMAND_H
#define COMMAND_H

#include "common/options.h"

/* Reads the arguments after the command's name, argv[1], and loads the game. False if the command should end with
 * `*code`, because the arguments were bad or asked for help. */
bool cli_parse(int argc, char **argv, const cli_option *own, size_t count, cli_common *common, cli_exit *code);

typedef cli_exit cli_command_fn(int argc, char **argv);
cli_command_fn cli_demo, cli_host, cli_serve, cli_join, cli_meet, cli_info, cli_dump, cli_verify, cli_diff, cli_view,
    cli_migrate, cli_check;

#endif
