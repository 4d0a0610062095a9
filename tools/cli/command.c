#include "command.h"
#include "games.h"

#include <string.h>

enum { MAX_OPTIONS = CLI_MAX_OPTIONS + 4 };

bool cli_parse(int argc, char **argv, const cli_option *own, size_t count, cli_common *common, cli_exit *code) {
    cli_option options[MAX_OPTIONS];
    *common = (cli_common){.program = argv[0]};
    memcpy(options, own, count * sizeof *own);
    bool reads_states = false;
    for (size_t i = 0; i < count; i++) {
        reads_states |= own[i].file == CLI_READS_STATES;
    }
    if (reads_states) {
        options[count++] = (cli_option){"max-size",
                                        "MIB",
                                        "the most that a state in a file may expand to, for one that you trust",
                                        .whole = &common->max_size,
                                        .min = 1,
                                        .max = 2048,
                                        .given = &reads_states};
    }
    options[count++] = (cli_option){"game", "LIB.so", "your game, in place of the bundled one",
                                    .text = &common->game_path, .file = CLI_READS_FILE};
    /* It is often a path, and no output may then overwrite that file. */
    options[count++] = (cli_option){"game-arg", "TEXT", "an argument for that game, such as the path of its assets",
                                    .text = &common->game_argument, .file = CLI_READS_FILE};
    options[count++] = (cli_option){"json", NULL, "print the report as JSON", .flag = &common->json};
    cli_parser p = {.command = argv[1], .options = options, .count = count};
    if (!cli_read_arguments(&p, argc - 1, argv + 1, code)) {
        return false;
    }
    common->max_size <<= 20;
    common->game = cli_load_game(common->game_path, common->game_argument);
    *code = common->game ? cli_take_seats(&p, common->game) : CLI_BAD_USAGE;
    return *code == CLI_OK;
}
