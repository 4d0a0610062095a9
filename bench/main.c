#include "bench.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

static const bench_case *find_case(const char *name) {
    for (size_t i = 0; i < frame_case_count; i++) {
        if (strcmp(frame_cases[i].name, name) == 0) {
            return &frame_cases[i];
        }
    }
    return NULL;
}

static void print_usage(FILE *to) {
    (void)fputs("usage: tools/run bench [--json] [CASE...]\ncases:", to);
    for (size_t i = 0; i < frame_case_count; i++) {
        (void)fprintf(to, " %s", frame_cases[i].name);
    }
    (void)fputs("\n", to);
}

/* With `results`, adds to that array. Otherwise prints a row. */
static void run_case(const bench_case *c, json_t *results) {
    const bench_result r = c->measure(c->parameters);
    const bool met = r.value >= c->target;
    if (results) {
        json_array_append_new(results,
                              json_pack("{s:s, s:f, s:f, s:b, s:f, s:f}", "name", c->name, "value", r.value, "target",
                                        c->target, "met", met, "baseline_us", r.baseline, "treering_us", r.treering));
    } else {
        printf("%-22s %11.1f %11.1f %8.2f %7g  %s\n", c->name, r.baseline, r.treering, r.value, c->target,
               met ? "met" : "MISSED");
        (void)fflush(stdout);
    }
}

int main(int argc, char **argv) {
    bool json = false;
    int chosen = 0;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--json") == 0) {
            json = true;
        } else if (strcmp(argv[i], "--help") == 0) {
            print_usage(stdout);
            return 0;
        } else if (find_case(argv[i])) {
            argv[++chosen] = argv[i];
        } else {
            (void)fprintf(stderr, "bench: there is no case '%s'\n", argv[i]);
            print_usage(stderr);
            return 2;
        }
    }
    json_t *results = json ? json_array() : NULL;
    if (!json) {
        printf("%-22s %11s %11s %8s %7s\n", "case", "baseline us", "treering us", "ratio", "target");
    }
    for (size_t i = 0; i < (chosen ? (size_t)chosen : frame_case_count); i++) {
        run_case(chosen ? find_case(argv[i + 1]) : &frame_cases[i], results);
    }
    if (json) {
        json_t *report = json_pack("{s:o}", "results", results);
        bench_require(json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(5)) == 0,
                      "cannot write the report");
        putchar('\n');
        json_decref(report);
    }
    return 0;
}
