#include "check_output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_int_t number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

void check_print_failure(const json_t *run) {
    cli_say("FAILED %s: %s", text_of(run, "name"), text_of(run, "message"));
    if (*text_of(run, "replay")) {
        cli_say("  replay:    %s", text_of(run, "replay"));
    }
    cli_say("  reproduce: %s", text_of(run, "command"));
}

static void print_names(const char *label, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        printf("%s%s", i ? ", " : label, json_string_value(json_array_get(names, i)));
    }
}

void check_print_summary(const json_t *report) {
    const char *system;
    json_t *touched;
    cli_wipe_progress();
    json_object_foreach(json_object_get(report, "touched"), system, touched) {
        printf("%s:%s", system, json_is_true(json_object_get(touched, "reads_input")) ? "\n  reads input" : "");
        print_names("\n  reads  ", json_object_get(touched, "reads"));
        print_names("\n  writes ", json_object_get(touched, "writes"));
        printf("\n");
    }
    const json_int_t runs = (json_int_t)json_array_size(json_object_get(report, "runs"));
    cli_say("%s: %" JSON_INTEGER_FORMAT " of %" JSON_INTEGER_FORMAT " checks passed.", text_of(report, "game"),
            runs - number_of(report, "failures"), runs);
}

/* The text is printable already. */
static void put_xml(FILE *to, const char *before, const char *text) {
    (void)fputs(before, to);
    for (; *text; text++) {
        (void)fprintf(to, strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
    }
}

cli_exit check_write_junit(const json_t *report, const char *path) {
    FILE *to = fopen(path, "w");
    if (!to) {
        return cli_complain(CLI_BAD_USAGE, "cannot open '%s': %s", path, strerror(errno));
    }
    const json_t *runs = json_object_get(report, "runs");
    put_xml(to, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"",
            text_of(report, "game"));
    (void)fprintf(to, "\" tests=\"%zu\" failures=\"%" JSON_INTEGER_FORMAT "\">\n", json_array_size(runs),
                  number_of(report, "failures"));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        put_xml(to, "  <testcase classname=\"", text_of(report, "game"));
        put_xml(to, "\" name=\"", text_of(run, "name"));
        (void)fprintf(to, "\" time=\"%.3f\">", json_real_value(json_object_get(run, "seconds")));
        if (!json_is_true(json_object_get(run, "passed"))) {
            put_xml(to, "<failure message=\"", text_of(run, "message"));
            put_xml(to, "\">", text_of(run, "command"));
            (void)fputs("</failure>", to);
        }
        (void)fputs("</testcase>\n", to);
    }
    (void)fputs("</testsuite>\n</testsuites>\n", to);
    return !cli_close(to) ? cli_complain(CLI_BAD_USAGE, "cannot write '%s': %s", path, strerror(errno)) : CLI_OK;
}
