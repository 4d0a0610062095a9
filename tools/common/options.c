#include "options.h"
#include "destinations.h"
#include "output.h"
#include "process.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cli_option cli_mode_option(cli_mode *mode) {
    return (cli_option){"mode", "MODE", "peer (the default), relay, or server", .mode = mode};
}

const char *cli_mode_name(cli_mode mode) {
    static const char *const names[] = {[CLI_PEERS] = "peer", [CLI_SERVER] = "server", [CLI_RELAY] = "relay"};
    return names[mode];
}

static cli_exit take_mode(cli_mode *mode, const char *text) {
    for (*mode = CLI_PEERS; *mode < CLI_MODE_COUNT; (*mode)++) {
        if (strcmp(text, cli_mode_name(*mode)) == 0) {
            return CLI_OK;
        }
    }
    return cli_complain(CLI_BAD_USAGE, "--mode is 'peer', 'relay' or 'server', not '%s'", text);
}

/* The option's second name, or NULL. */
static const char *other_name(const cli_option *option) {
    if (!option->name || !option->counts_seats) {
        return NULL;
    }
    return strcmp(option->name, "seats") == 0 ? "peers" : "seats";
}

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
        if (other_name(option)) {
            printf("; also --%s", other_name(option));
        }
        printf("\n");
    }
}

static cli_exit take_number(const cli_option *option, const char *name, const char *text, const char *hint) {
    return read_value(option, text)
               ? CLI_OK
               : cli_complain(CLI_BAD_USAGE, "--%s takes a %snumber from %" PRIu64 " to %" PRIu64 ", not '%s'%s", name,
                              option->whole ? "whole " : "", option->min, option->max, text, hint);
}

static cli_exit take_text(const cli_option *option, const char *text) {
    *option->text = text;
    if (option->file != CLI_WRITES_FILE) {
        return CLI_OK;
    }
    /* The output file must be finished even if nobody reads the report. */
    cli_ignore_broken_pipes();
    return strcmp(text, "-") == 0
               ? cli_complain(CLI_BAD_USAGE, "standard output is for the report; a file named '-' is written ./-")
               : CLI_OK;
}

static cli_exit take(cli_parser *p, const cli_option *option, const char *name, const char *text) {
    if (option->given) {
        *option->given = true;
    }
    if (option->flag) {
        *option->flag = true;
    } else if (option->text) {
        return take_text(option, text);
    } else if (option->mode) {
        return take_mode(option->mode, text);
    } else if (option->counts_seats) {
        p->seats_name = name;
        p->seats_text = text;
    } else {
        return take_number(option, name, text, "");
    }
    return CLI_OK;
}

static cli_exit take_operand(cli_parser *p, const char *text) {
    if (p->options[p->operands].name) {
        return cli_complain(CLI_BAD_USAGE, "%s takes no argument '%s'; try --help", p->command, text);
    }
    return take_text(&p->options[p->operands++], text);
}

bool cli_is_option(const char *argument, const char *name) {
    const size_t length = strlen(name);
    return strncmp(argument, "--", 2) == 0 && strncmp(argument + 2, name, length) == 0 &&
           (argument[2 + length] == '\0' || argument[2 + length] == '=');
}

/* The name by which the argument calls the option, or NULL. */
static const char *name_used(const cli_option *option, const char *argument) {
    if (option->name && cli_is_option(argument, option->name)) {
        return option->name;
    }
    const char *other = other_name(option);
    return other && cli_is_option(argument, other) ? other : NULL;
}

/* Moves `*at` on if the value is the next argument. */
static cli_exit take_option(cli_parser *p, int argc, char **argv, int *at) {
    const char *argument = argv[*at];
    const char *equals = strchr(argument, '=');
    for (const cli_option *option = p->options; option < p->options + p->count; option++) {
        const char *name = name_used(option, argument);
        if (!name) {
            continue;
        }
        if (option->flag) {
            return equals ? cli_complain(CLI_BAD_USAGE, "--%s takes no value", name) : take(p, option, name, "");
        }
        if (!equals && *at + 1 == argc) {
            return cli_complain(CLI_BAD_USAGE, "%s needs a value", argument);
        }
        if (!equals && strncmp(argv[*at + 1], "--", 2) == 0) {
            return cli_complain(CLI_BAD_USAGE,
                                "%s needs a value, and '%s' looks like an option; if it is the value, write %s=%s",
                                argument, argv[*at + 1], argument, argv[*at + 1]);
        }
        return take(p, option, name, equals ? equals + 1 : argv[++*at]);
    }
    return cli_is_option(argument, "help")
               ? cli_complain(CLI_BAD_USAGE, "--help takes no value")
               : cli_complain(CLI_BAD_USAGE, "%s has no option '%s'; try --help", p->command, argument);
}

/* Not getopt_long, which takes any unique prefix of a name: a new option could then break a script. */
bool cli_read_arguments(cli_parser *p, int argc, char **argv, cli_exit *code) {
    bool only_operands = false;
    *code = CLI_OK;
    for (int at = 1; at < argc && *code == CLI_OK; at++) {
        const char *argument = argv[at];
        if (only_operands || argument[0] != '-' || !argument[1]) {
            *code = take_operand(p, argument);
        } else if (strcmp(argument, "--") == 0) {
            only_operands = true;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            print_help(p->command, p->options, p->count);
            return false;
        } else {
            *code = take_option(p, argc, argv, &at);
        }
    }
    if (*code == CLI_OK && !p->options[p->operands].name && !p->options[p->operands].optional) {
        *code = cli_complain(CLI_BAD_USAGE, "%s needs %s; try --help", p->command, p->options[p->operands].placeholder);
    }
    *code = *code ? *code : cli_require_distinct_files(p->options, p->count);
    return *code == CLI_OK;
}

static cli_exit fit_seats(const cli_parser *p, cli_option option, const tr_game *game) {
    const bool of_peers = option.seats_of && *option.seats_of == CLI_PEERS;
    const char *hint = of_peers ? ", unless --mode is relay or server" : "";
    if (option.seats_of && !of_peers) {
        option.min = 1;
        option.max = *option.seats_of == CLI_RELAY ? TR_MAX_RELAY_SEATS : TR_MAX_SEATS;
    }
    const uint64_t least = game->min_seats;
    const uint64_t most = game->max_seats ? game->max_seats : TR_MAX_SEATS;
    if (most < option.min || least > option.max) {
        const bool few = most < option.min;
        const uint64_t limit = few ? most : least;
        return cli_complain(
            CLI_BAD_USAGE, "the game '%s' takes at %s %" PRIu64 " seat%s, but %s needs %" PRIu64 " to %" PRIu64 "%s",
            game->name, few ? "most" : "least", limit, limit == 1 ? "" : "s", p->command, option.min, option.max, hint);
    }
    if (p->seats_text && take_number(&option, p->seats_name, p->seats_text, hint)) {
        return CLI_BAD_USAGE;
    }
    const uint64_t asked = *option.whole;
    *option.whole = asked < least ? least : asked;
    *option.whole = asked > most ? most : *option.whole;
    if (p->seats_text && *option.whole != asked) {
        return cli_complain(CLI_BAD_USAGE, "--%s is %" PRIu64 ", but the game '%s' takes at %s %" PRIu64, p->seats_name,
                            asked, game->name, asked > most ? "most" : "least", *option.whole);
    }
    return CLI_OK;
}

cli_exit cli_take_seats(const cli_parser *p, const tr_game *game) {
    for (size_t i = 0; i < p->count; i++) {
        if (p->options[i].counts_seats) {
            return fit_seats(p, p->options[i], game);
        }
    }
    return CLI_OK;
}

void cli_put_game_options(FILE *to, const cli_common *common) {
    cli_put_option(to, "game", common->game_path);
    cli_put_option(to, "game-arg", common->game_argument);
}

const char *cli_view_command(char command[CLI_COMMAND_SIZE], const cli_common *common, const char *path,
                             const char *other, const tr_tick *tick) {
    const char *const paths[] = {path, other};
    memset(command, 0, CLI_COMMAND_SIZE);
    FILE *to = fmemopen(command, CLI_COMMAND_SIZE - 1, "w");
    if (!to) {
        return command;
    }
    cli_put_word(to, "", common->program);
    (void)fputs(" view", to);
    for (size_t i = 0; i < CLI_COUNT_OF(paths) && paths[i]; i++) {
        /* A name that starts with a dash would be taken for an option. */
        cli_put_word(to, paths[i][0] == '-' ? " ./" : " ", paths[i]);
    }
    cli_put_game_options(to, common);
    if (tick) {
        (void)fprintf(to, " --tick %" PRIu64, *tick);
    }
    (void)fclose(to);
    return command;
}
