#include "checker.h"
#include "sim/src/store/query_cache.h"
#include "snapshot/src/files/describe.h"

#include <treering/checksum.h>
#include <treering/diff.h>

#include <stdio.h>

#define SET_TEXT(member, text) ((void)snprintf(member, sizeof(member), "%.*s", (int)sizeof(member) - 1, text))

static const char *const run_names[TR_CHECK_RUNS] = {"the straight run", "a second run",
                                                     "a run reloaded from a snapshot", "a run with full rollbacks",
                                                     "a run with selective rollbacks"};

tr_status tr_check_fail(tr_checker *checker, tr_check_run run, const tr_error *error) {
    checker->report->run = run;
    (void)snprintf(checker->report->message, sizeof checker->report->message, "%s failed: %s", run_names[run],
                   error->message);
    return error->status;
}

static void locate(tr_checker *checker, tr_tick tick, tr_id node) {
    tr_snapshot *snapshot = tr_snapshot_take(checker->runs[TR_CHECK_STRAIGHT].world, tick, NULL, 0);
    tr_node_index node_index = {0};
    char path[TR_PATH_SIZE];
    if (snapshot && tr_node_index_build(&node_index, snapshot)) {
        SET_TEXT(checker->report->path, tr_describe_path(&node_index, node, path));
    }
    tr_node_index_release(&node_index);
    tr_snapshot_destroy(snapshot);
}

tr_status tr_check_report_bypass(tr_checker *checker) {
    tr_check_report *report = checker->report;
    const tr_world *world = checker->runs[TR_CHECK_STRAIGHT].world;
    const tr_bypass *bypass = &checker->runs[TR_CHECK_STRAIGHT].tracer.bypass;
    const tr_type_info *info = world->registry.types[tr_id_type(bypass->node)];
    tr_element e;
    report->tick = bypass->tick;
    const char *last = world->logic->systems.items[bypass->rank]->name;
    char culprit[2 * TR_MAX_NAME + 32];
    if (bypass->first_rank == bypass->rank) {
        SET_TEXT(report->system, last);
        (void)snprintf(culprit, sizeof culprit, "system '%s'", last);
    } else {
        SET_TEXT(report->system, "(unknown)");
        (void)snprintf(culprit, sizeof culprit, "a system from '%s' to '%s'",
                       world->logic->systems.items[bypass->first_rank]->name, last);
    }
    SET_TEXT(report->type, info->name);
    if (info->category == TR_FOREIGN) {
        (void)snprintf(report->message, sizeof report->message,
                       "tick %" PRIu64 ", %s: %s changed without tr_foreign_write, as through a kept or const pointer",
                       report->tick, culprit, report->type);
        return TR_ERR_DIVERGED;
    }
    if (tr_element_differing(&info->layout, bypass->before.items, bypass->after.items, &e)) {
        tr_describe_field(&info->layout, &e, report->field, sizeof report->field);
        tr_describe_value(e.leaf, bypass->before.items + e.at, report->expected, sizeof report->expected);
        tr_describe_value(e.leaf, bypass->after.items + e.at, report->actual, sizeof report->actual);
    }
    locate(checker, bypass->tick, bypass->node);
    (void)snprintf(report->message, sizeof report->message,
                   "tick %" PRIu64
                   ", %s: %s field %s went from %s to %s without a write call, as through a kept or const pointer",
                   report->tick, culprit, report->path, report->field, report->expected, report->actual);
    return TR_ERR_DIVERGED;
}

typedef struct search {
    tr_check_report *report;
    uint32_t wanted; /* the type to prefer */
    uint32_t found;
} search;

static bool take_difference(const tr_difference *difference, void *user) {
    search *s = user;
    if (!s->found || tr_id_type(difference->node) == s->wanted) {
        s->found = tr_id_type(difference->node);
        SET_TEXT(s->report->type, difference->type);
        SET_TEXT(s->report->path, difference->path);
        SET_TEXT(s->report->field, difference->field);
        tr_describe_excerpt(difference->a, difference->b, s->report->expected, sizeof s->report->expected);
        tr_describe_excerpt(difference->b, difference->a, s->report->actual, sizeof s->report->actual);
    }
    return s->found != s->wanted;
}

static tr_typeset differing_types(tr_world *a, tr_world *b, tr_tick tick) {
    tr_typeset types = {0};
    TR_EACH_TYPE(type, &a->registry.stateful) {
        uint64_t x;
        uint64_t y;
        const tr_type handle = {(uint16_t)type};
        if (tr_type_checksum(a, handle, tick, &x) || tr_type_checksum(b, handle, tick, &y) || x != y) {
            tr_typeset_add(&types, type);
        }
    }
    return types;
}

/* A selective rollback may have skipped the system that went wrong, in an earlier run of that tick. */
static const tr_trace *last_writer(const tr_tracer *tracer, tr_tick tick, const tr_typeset *types) {
    const tr_trace *last = NULL;
    for (uint32_t i = 0; i < tracer->traces.count; i++) {
        const tr_trace *t = &tracer->traces.items[i];
        last = t->tick == tick && tr_typeset_has(types, t->type) ? t : last;
    }
    return last;
}

tr_status tr_check_report_difference(tr_checker *checker, tr_check_run run, tr_tick tick, const char *phase) {
    tr_check_report *report = checker->report;
    const tr_compared_run *straight = &checker->runs[TR_CHECK_STRAIGHT];
    const tr_compared_run *other = &checker->runs[run];
    const tr_typeset types = differing_types(straight->world, other->world, tick);
    const tr_trace *culprit =
        phase ? NULL : tr_tracer_first_difference(&straight->tracer, &other->tracer, tick, &types);
    culprit = culprit || phase ? culprit : last_writer(&straight->tracer, tick, &types);
    report->run = run;
    report->tick = tick;
    phase = phase ? phase : "(unknown)";
    SET_TEXT(report->system, culprit ? straight->world->logic->systems.items[culprit->rank]->name : phase);

    tr_snapshot *expected = tr_snapshot_take(straight->world, tick, NULL, 0);
    tr_snapshot *actual = tr_snapshot_take(other->world, tick, NULL, 0);
    search s = {report, culprit ? culprit->type : 0, 0};
    tr_error error = {TR_ERR_NO_MEMORY, "out of memory"};
    const tr_status status = expected && actual ? tr_diff(expected, actual, take_difference, &s, &error) : error.status;
    tr_snapshot_destroy(expected);
    tr_snapshot_destroy(actual);
    if (status) {
        return tr_check_fail(checker, run, &error);
    }
    const bool by_entity = culprit && straight->world->logic->systems.items[culprit->rank]->term_count > 0;
    (void)snprintf(
        report->message, sizeof report->message,
        "tick %" PRIu64 ", system '%s': %s field %s is %s in the straight run, but %s in %s%s", tick, report->system,
        report->path, report->field, report->expected, report->actual, run_names[run],
        by_entity ? "; an entity system must keep nothing between calls, and read state only through the world" : "");
    return TR_ERR_DIVERGED;
}

void tr_check_report_touches(const tr_checker *checker) {
    const tr_check_desc *desc = checker->desc;
    const tr_world *world = checker->runs[TR_CHECK_STRAIGHT].world;
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        const tr_system_info *system = world->logic->systems.items[rank];
        const tr_touches *touches = &checker->touches[rank];
        if (touches->input) {
            desc->on_touch(system->name, NULL, false, desc->user);
        }
        TR_EACH_TYPE(type, &world->registry.stateful) {
            const bool writes = tr_typeset_has(&touches->writes, type);
            bool implied = type == system->type && !(writes && system->stage == TR_STAGE_WATCH);
            for (uint32_t t = 0; t < system->term_count; t++) {
                implied |= system->terms[t].type.number == type && (!writes || tr_mode_writes(system->terms[t].mode));
            }
            if (!implied && (writes || tr_typeset_has(&touches->reads, type))) {
                desc->on_touch(system->name, world->registry.types[type]->name, writes, desc->user);
            }
        }
    }
}
