#include "check_output.h"
#include "common/options.h"
#include "common/output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char junit_opening[] = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"";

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
        cli_say("  view:      %s", text_of(run, "view"));
    }
    cli_say("  reproduce: %s", text_of(run, "command"));
}

static size_t index_of(const json_t *names, const json_t *name) {
    size_t i = 0;
    while (i < json_array_size(names) && !json_equal(json_array_get(names, i), name)) {
        i++;
    }
    return i;
}

void check_note_touch(json_t *report, const char *system, const char *type, bool writes) {
    json_t *all = json_object_get(report, "touched");
    json_t *key = cli_json_text(system);
    json_t *name = cli_json_text(type ? type : "");
    if (!json_object_get(all, json_string_value(key))) {
        json_object_set_new(all, json_string_value(key),
                            json_pack("{s:b, s:[], s:[]}", "reads_input", false, "reads", "writes"));
    }
    json_t *own = json_object_get(all, json_string_value(key));
    json_t *read = json_object_get(own, "reads");
    json_t *written = json_object_get(own, "writes");
    if (!type) {
        json_object_set_new(own, "reads_input", json_true());
    } else if (index_of(written, name) == json_array_size(written) &&
               (writes || index_of(read, name) == json_array_size(read))) {
        json_array_remove(read, index_of(read, name));
        json_array_append(writes ? written : read, name);
    }
    json_decref(key);
    json_decref(name);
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
    const json_t *divergence = json_object_get(report, "divergence");
    if (json_is_object(divergence)) {
        cli_say("The game does not reproduce the recording: %s", text_of(divergence, "message"));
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
    put_xml(to, junit_opening, text_of(report, "game"));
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

static bool is_junit_report(const char *path) {
    char opening[sizeof junit_opening - 1];
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "r") : NULL;
    if (!file) {
        return false;
    }
    const bool matches =
        fread(opening, sizeof opening, 1, file) == 1 && !memcmp(opening, junit_opening, sizeof opening);
    (void)fclose(file);
    return matches;
}

cli_exit check_withdraw_junit(int argc, char **argv) {
    const char *path = NULL;
    for (int i = 2; i < argc; i++) {
        if (cli_is_option(argv[i], "help") || strcmp(argv[i], "-h") == 0) {
            return CLI_OK;
        }
        if (cli_is_option(argv[i], "junit")) {
            const char *equals = strchr(argv[i], '=');
            path = equals ? equals + 1 : argv[i + 1];
        }
    }
    if (!path || !is_junit_report(path)) {
        return CLI_OK;
    }
    json_t *report = json_pack("{s:s, s:i, s:[{s:s, s:s}]}", "game", "treering", "failures", 1, "runs", "name", "check",
                               "message", "the check did not finish; see what it printed");
    const cli_exit code = check_write_junit(report, path);
    json_decref(report);
    return code;
}
