/* The rollback frame with its systems in C#. A .NET program times both sides in its own process: it is
 * bindings/csharp/Bench, and it loads the harness and the C side as a library. */
#include "bench.h"

#include <jansson.h>
#include <stdio.h>

static bench_result measure(const void *parameters) {
    (void)parameters;
    FILE *program = popen("'" BENCH_CSHARP_TOOL "' bench", "r"); /* NOLINT(cert-env33-c): the command is a constant */
    bench_require(program != NULL, "cannot start the C# benchmark");
    json_t *report = json_loadf(program, 0, NULL);
    bench_require(pclose(program) == 0 && report, "the C# benchmark failed, for the reason above");
    bench_result result = {.skipped = json_is_false(report) ? "it needs the .NET SDK, or micromamba" : NULL};
    bench_require(result.skipped || json_unpack(report, "{s:F, s:F, s:F}", "c", &result.baseline, "csharp",
                                                &result.treering, "value", &result.value) == 0,
                  "the C# benchmark gave no figures");
    json_decref(report);
    return result;
}

const bench_case csharp_cases[] = {
    {"csharp-frame", 1.5, measure, .at_most = true},
    {0},
};
