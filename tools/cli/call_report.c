#include "call_report.h"
#include "common/output.h"

#include <stdlib.h>

cli_exit call_report_add(call_report *report, const tr_world *world) {
    if (!report->systems) {
        report->systems = calloc(tr_system_count(world) + 1, sizeof *report->systems);
        if (!report->systems) {
            return cli_complain(CLI_CHECK_FAILED, "out of memory");
        }
        report->count = tr_system_count(world);
    }
    for (uint32_t i = 0; i < report->count; i++) {
        const tr_system system = {(uint16_t)(i + 1)};
        const tr_call_stats stats = tr_calls_of_system(world, system);
        system_calls *total = &report->systems[i];
        (void)snprintf(total->name, sizeof total->name, "%s", tr_system_name(world, system));
        cli_clean(total->name);
        total->stats.reused += stats.reused;
        total->stats.rerun += stats.rerun;
        for (size_t cause = 0; cause < TR_RERUN_CAUSES; cause++) {
            total->stats.by_cause[cause] += stats.by_cause[cause];
        }
    }
    return CLI_OK;
}

static bool had_calls(const system_calls *system) {
    return system->stats.reused || system->stats.rerun;
}

void call_report_print(const call_report *report) {
    bool headed = false;
    for (uint32_t i = 0; i < report->count; i++) {
        const system_calls *system = &report->systems[i];
        if (!had_calls(system)) {
            continue;
        }
        if (!headed) {
            printf("\n%-13s  %12s  %12s  why\n", "entity system", "calls reused", "calls re-run");
            headed = true;
        }
        printf("%-13s  %12" PRIu64 "  %12" PRIu64, system->name, system->stats.reused, system->stats.rerun);
        const char *separator = "  ";
        for (size_t cause = 0; cause < TR_RERUN_CAUSES; cause++) {
            if (system->stats.by_cause[cause]) {
                printf("%s%s %" PRIu64, separator, tr_rerun_cause_name((tr_rerun_cause)cause),
                       system->stats.by_cause[cause]);
                separator = ", ";
            }
        }
        printf("\n");
    }
}

static json_t *causes_of(const tr_call_stats *stats) {
    json_t *causes = json_object();
    for (size_t cause = 0; cause < TR_RERUN_CAUSES; cause++) {
        json_object_set_new(causes, tr_rerun_cause_name((tr_rerun_cause)cause), cli_json_count(stats->by_cause[cause]));
    }
    return causes;
}

json_t *call_report_json(const call_report *report) {
    json_t *systems = json_array();
    for (uint32_t i = 0; i < report->count; i++) {
        const system_calls *system = &report->systems[i];
        if (had_calls(system)) {
            json_array_append_new(systems,
                                  json_pack("{s:s, s:o, s:o, s:o}", "name", system->name, "reused",
                                            cli_json_count(system->stats.reused), "rerun",
                                            cli_json_count(system->stats.rerun), "causes", causes_of(&system->stats)));
        }
    }
    return systems;
}

void call_report_release(call_report *report) {
    free(report->systems);
    *report = (call_report){0};
}
