#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_OPTIONS = 16, FIRST_CODE = 256 };

cli_exit cli_complain(cli_exit code, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* The message may quote the user, and must not drive their terminal. */
    for (char *at = message; *at; at++) {
        *at = iscntrl((unsigned char)*at) ? '?' : *at;
    }
    (void)fprintf(stderr, "treering: %s\n", message);
    return code;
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
    printf("usage: treering %s [OPTION...]\n\n", command);
    for (const cli_option *option = options; option < options + count; option++) {
        const int width = printf("  --%s %s", option->name, option->flag ? "" : option->placeholder);
        printf("%*s%s", 20 - width, "", option->help);
        if (!option->flag) {
            printf(" (default %g)", option->whole ? (double)*option->whole : *option->decimal);
        }
        printf("\n");
    }
}

static cli_exit take(const cli_option *option, const char *text) {
    if (option->flag) {
        *option->flag = true;
    } else if (!read_value(option, text)) {
        return cli_complain(CLI_BAD_USAGE, "--%s takes a %snumber from %" PRIu64 " to %" PRIu64 ", not '%s'",
                            option->name, option->whole ? "whole " : "", option->min, option->max, text);
    }
    return CLI_OK;
}

bool cli_parse(int argc, char **argv, const cli_option *options, size_t count, cli_exit *code) {
    struct option table[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < count && i < MAX_OPTIONS; i++) {
        table[i + 1] = (struct option){options[i].name, options[i].flag ? no_argument : required_argument, NULL,
                                       FIRST_CODE + (int)i};
    }
    *code = CLI_OK;
    for (int found, at = 1; *code == CLI_OK && (found = getopt_long(argc, argv, "+:h", table, NULL)) != -1;
         at = optind) {
        if (found == 'h') {
            print_help(argv[0], options, count);
            return false;
        }
        if (found >= FIRST_CODE) {
            *code = take(&options[found - FIRST_CODE], optarg);
        } else if (found == ':') {
            *code = cli_complain(CLI_BAD_USAGE, "%s needs a value", argv[at]);
        } else if (optopt >= FIRST_CODE || optopt == 'h') {
            /* getopt_long names a known option here only when it was given a value that it does not take. */
            *code = cli_complain(CLI_BAD_USAGE, "--%s takes no value",
                                 optopt == 'h' ? "help" : options[optopt - FIRST_CODE].name);
        } else {
            *code = cli_complain(CLI_BAD_USAGE, "%s has no option '%s'; try --help", argv[0], argv[at]);
        }
    }
    if (*code == CLI_OK && optind < argc) {
        *code = cli_complain(CLI_BAD_USAGE, "%s takes no argument '%s'; try --help", argv[0], argv[optind]);
    }
    return *code == CLI_OK;
}
