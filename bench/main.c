#include "bench.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* NULL past the last. */
static const bench_case *case_at(size_t index) {
    static const bench_case *const lists[] = {crowd_cases,       frame_cases,   plan_cases,         everyday_cases,
                                              memory_cases,      growth_cases,  migration_cases,    peer_cases,
                                              transfer_cases,    replay_cases,  view_cases,         relay_cases,
                                              relay_crowd_cases, served_cases,  crowd_served_cases, check_cases,
                                              math_cases,        foreign_cases, collision_cases,    csharp_cases};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const bench_case *c = lists[i]; c->name; c++) {
            if (index-- == 0) {
                return c;
            }
        }
    }
    return NULL;
}

static const bench_case *find_case(const char *name) {
    for (size_t i = 0; case_at(i); i++) {
        if (strcmp(case_at(i)->name, name) == 0) {
            return case_at(i);
        }
    }
    return NULL;
}

static void print_usage(FILE *to) {
    (void)fputs("usage: tools/run bench [--json] [CASE...]\ncases:", to);
    for (size_t i = 0; case_at(i); i++) {
        (void)fprintf(to, " %s", case_at(i)->name);
    }
    (void)fputs("\n", to);
}

/* With `results`, adds to that array. Otherwise prints a row. */
static void run_case(const bench_case *c, json_t *results) {
    const bench_result r = c->measure(c->parameters);
    if (r.skipped) {
        if (results) {
            json_array_append_new(results,
                                  json_pack("{s:s, s:n, s:s}", "name", c->name, "value", "skipped", r.skipped));
        } else {
            printf("%-22s skipped: %s\n", c->name, r.skipped);
        }
        return;
    }
    const bool met = c->at_most ? r.value <= c->target : r.value >= c->target;
    if (results) {
        json_array_append_new(results, json_pack("{s:s, s:f, s:s*, s:f, s:b, s:b, s:f, s:f}", "name", c->name, "value",
                                                 r.value, "unit", c->unit, "target", c->target, "at_most", c->at_most,
                                                 "met", met, "baseline_us", r.baseline, "treering_us", r.treering));
        return;
    }
    printf(r.treering > 0 ? "%-22s %11.1f %11.1f" : "%-46s", c->name, r.baseline, r.treering);
    printf(" %9.*g  %s %-8.9g  %s%s%s\n", r.value < 1000 ? 3 : 9, r.value, c->at_most ? "<=" : ">=", c->target,
           met ? "met" : "MISSED", c->unit ? ", in " : "", c->unit ? c->unit : "");
    (void)fflush(stdout);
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
        printf("%-22s %11s %11s %9s  %s\n", "case", "baseline us", "treering us", "value", "target");
    }
    for (size_t i = 0; chosen ? i < (size_t)chosen : case_at(i) != NULL; i++) {
        run_case(chosen ? find_case(argv[i + 1]) : case_at(i), results);
    }
    if (json) {
        json_t *report = json_pack("{s:o}", "results", results);
        bench_require(json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) == 0,
                      "cannot write the report");
        putchar('\n');
        json_decref(report);
    }
    return 0;
}
