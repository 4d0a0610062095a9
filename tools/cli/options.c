#include "cli.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = CLI_MAX_OPTIONS + 2, FIRST_CODE = 256 };

void cli_table_add(cli_table *table, const cli_option *options, size_t count) {
    assert(table->count + count <= CLI_MAX_OPTIONS);
    memcpy(table->options + table->count, options, count * sizeof *options);
    table->count += count;
}

static bool read_value(const cli_option *option, const char *text) {
    char *end = NULL;
    errno = 0;
    if (option->whole) {
        *option->whole = strtoull(text, &end, 10);
        return isdigit((unsigned char)*text) && !*end && !errno && *option->whole >= option->min &&
               *option->whole <= option->max;
    }
    *option->decimal = strtod(text, &end);
    return end != text && !*end && *option->decimal >= (double)option->min && *option->decimal <= (double)option->max;
}

static void print_help(const char *command, const cli_option *options, size_t count) {
    printf("usage: treering %s", command);
    for (const cli_option *option = options; option < options + count && !option->name; option++) {
        printf(" %s", option->placeholder);
    }
    printf(" [OPTION...]\n\n");
    for (const cli_option *option = options; option < options + count; option++) {
        const int width = option->name ? printf("  --%s %s", option->name, option->flag ? "" : option->placeholder)
                                       : printf("  %s", option->placeholder);
        printf("%*s%s", 26 - width, "", option->help);
        if ((option->whole || option->decimal) && !option->given) {
            printf(" (default %g)", option->whole ? (double)*option->whole : *option->decimal);
        }
        printf("\n");
    }
}

static cli_exit take(const cli_option *option, const char *text) {
    if (option->given) {
        *option->given = true;
    }
    if (option->seats_given) {
        *option->seats_given = true;
    }
    if (option->flag) {
        *option->flag = true;
    } else if (option->text) {
        *option->text = text;
    } else if (!read_value(option, text)) {
        return cli_complain(CLI_BAD_USAGE, "--%s takes a %snumber from %" PRIu64 " to %" PRIu64 ", not '%s'",
                            option->name, option->whole ? "whole " : "", option->min, option->max, text);
    }
    return CLI_OK;
}

static cli_exit take_operand(const char *command, const cli_option *options, size_t *taken, const char *text) {
    if (options[*taken].name) {
        return cli_complain(CLI_BAD_USAGE, "%s takes no argument '%s'; try --help", command, text);
    }
    return take(&options[(*taken)++], text);
}

static cli_exit refuse(const char *command, const cli_option *options, int found, const char *text) {
    if (found == ':') {
        return cli_complain(CLI_BAD_USAGE, "%s needs a value", text);
    }
    /* getopt_long names a known option here only when it was given a value that it does not take. */
    if (optopt >= FIRST_CODE || optopt == 'h') {
        return cli_complain(CLI_BAD_USAGE, "--%s takes no value",
                            optopt == 'h' ? "help" : options[optopt - FIRST_CODE].name);
    }
    return cli_complain(CLI_BAD_USAGE, "%s has no option '%s'; try --help", command, text);
}

bool cli_parse_options(const char *command, int argc, char **argv, const cli_option *options, size_t count,
                       cli_exit *code) {
    struct option table[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0, named = 1; i < count; i++) {
        if (options[i].name) {
            table[named++] = (struct option){options[i].name, options[i].flag ? no_argument : required_argument, NULL,
                                             FIRST_CODE + (int)i};
        }
    }
    size_t operands = 0;
    *code = CLI_OK;
    for (int found, at = 1; *code == CLI_OK && (found = getopt_long(argc, argv, "-:h", table, NULL)) != -1;
         at = optind) {
        if (found == 'h') {
            print_help(command, options, count);
            return false;
        }
        if (found == 1) {
            *code = take_operand(command, options, &operands, optarg);
        } else {
            *code = found >= FIRST_CODE ? take(&options[found - FIRST_CODE], optarg)
                                        : refuse(command, options, found, argv[at]);
        }
    }
    while (*code == CLI_OK && optind < argc) {
        *code = take_operand(command, options, &operands, argv[optind++]);
    }
    if (*code == CLI_OK && !options[operands].name) {
        *code = cli_complain(CLI_BAD_USAGE, "%s needs %s; try --help", command, options[operands].placeholder);
    }
    return *code == CLI_OK;
}

static cli_exit fit_seats(const cli_option *option, bool given, const tr_game *game) {
    const uint64_t most = game->max_seats ? game->max_seats : TR_MAX_SEATS;
    const uint64_t asked = *option->whole;
    *option->whole = asked < game->min_seats ? game->min_seats : asked;
    *option->whole = asked > most ? most : *option->whole;
    if (given && *option->whole != asked) {
        return cli_complain(CLI_BAD_USAGE, "--%s is %" PRIu64 ", but the game '%s' takes at %s %" PRIu64, option->name,
                            asked, game->name, asked > most ? "most" : "least", *option->whole);
    }
    return *option->whole > option->max
               ? cli_complain(CLI_BAD_USAGE, "the game '%s' needs more than %" PRIu64 " seats", game->name, option->max)
               : CLI_OK;
}

bool cli_parse(int argc, char **argv, const cli_option *own, size_t count, cli_common *common, cli_exit *code) {
    cli_option options[MAX_OPTIONS];
    *common = (cli_common){.program = argv[0]};
    bool seats_given = false;
    const cli_option *seats = NULL;
    for (size_t i = 0; i < count; i++) {
        options[i] = own[i];
        options[i].seats_given = own[i].counts_seats ? &seats_given : NULL;
        seats = own[i].counts_seats ? &own[i] : seats;
    }
    options[count++] =
        (cli_option){"game", "LIB.so", "your game, in place of the bundled one", .text = &common->game_path};
    options[count++] = (cli_option){"json", NULL, "print the report as JSON", .flag = &common->json};
    if (!cli_parse_options(argv[1], argc - 1, argv + 1, options, count, code)) {
        return false;
    }
    common->game = cli_load_game(common->game_path);
    *code = common->game ? CLI_OK : CLI_BAD_USAGE;
    *code = *code || !seats ? *code : fit_seats(seats, seats_given, common->game);
    return *code == CLI_OK;
}
