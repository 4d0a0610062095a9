/* `treering diff`: where two files first differ, and in which fields. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/options.h"
#include "common/output.h"
#include "common/replays.h"
#include "differences.h"

typedef struct comparison {
    const char *paths[2];
    tr_replay *replays[2];
    tr_replay_info infos[2];
    json_t *report;
    tr_snapshot *states[2];
} comparison;

static void drop_states(comparison *c) {
    for (int side = 0; side < 2; side++) {
        tr_snapshot_destroy(c->states[side]);
        c->states[side] = NULL;
    }
}

static cli_exit take_states(comparison *c, tr_tick a, tr_tick b) {
    drop_states(c);
    const cli_exit code = cli_state_at(c->replays[0], c->paths[0], a, &c->states[0]);
    return code ? code : cli_state_at(c->replays[1], c->paths[1], b, &c->states[1]);
}

/* After a desync the game reproduces at most one side, so the fields may have to come from a later keyframe. */
static cli_exit list_fields(comparison *c, tr_tick tick) {
    cli_exit code;
    do {
        code = take_states(c, tick, tick);
    } while (!code && !(c->states[0] && c->states[1]) &&
             cli_next_keyframe_of_either(c->replays[0], c->replays[1], &tick));
    if (code || !c->states[0] || !c->states[1]) {
        return code ? code
                    : cli_complain(CLI_OK, "no fields can be listed: the two have no later keyframe in common, and the "
                                           "game (--game) does not reproduce them");
    }
    uint64_t count;
    if (!c->report) {
        cli_say("At tick %" PRIu64 " (A, B):", tick);
    }
    code = cli_list_differences(c->states[0], c->states[1], c->report, &count);
    if (!code && count == 0 && !c->report) {
        cli_say("  no field of the state differs");
    }
    return code;
}

static void note(comparison *c, const char *cause, tr_tick tick) {
    json_object_set_new(c->report, "cause", json_string(cause));
    json_object_set_new(c->report, "tick", cli_json_count(tick));
}

static cli_exit report_divergence(comparison *c, const tr_parting *parting) {
    static const char *const causes[] = {
        [TR_PART_IN_INPUT] = "input", [TR_PART_IN_COMMANDS] = "commands", [TR_PART_IN_STATE] = "state"};
    note(c, causes[parting->kind], parting->tick);
    if (parting->kind == TR_PART_IN_INPUT && c->report) {
        json_object_set_new(c->report, "input",
                            json_pack("{s:i, s:o, s:s, s:s}", "seat", (int)parting->seat, "field",
                                      cli_json_text(parting->field), "a", parting->a, "b", parting->b));
    } else if (parting->kind == TR_PART_IN_INPUT) {
        cli_say("The inputs first differ at tick %" PRIu64 ": %s of seat %d is %s in A and %s in B.", parting->tick,
                parting->field, parting->seat, parting->a, parting->b);
    } else if (!c->report && parting->kind == TR_PART_IN_COMMANDS) {
        cli_say("The inputs first differ at tick %" PRIu64 ", in their commands, joins or leaves.", parting->tick);
    } else if (!c->report) {
        const bool at_start = parting->tick == c->infos[0].first_tick || parting->tick == c->infos[1].first_tick;
        cli_say("The state first differs at tick %" PRIu64 ", %s.", parting->tick,
                at_start ? "the first that both have" : "although the inputs were the same");
    }
    const cli_exit code = list_fields(c, parting->tick);
    return code ? code : CLI_CHECK_FAILED;
}

/* A snapshot is one state, which can be compared with a snapshot of any tick, or a replay that has its tick. */
static cli_exit compare_states(comparison *c) {
    const tr_tick a = c->infos[c->infos[0].is_snapshot ? 0 : 1].first_tick;
    const tr_tick b = c->infos[c->infos[1].is_snapshot ? 1 : 0].first_tick;
    uint64_t count = 0;
    cli_exit code = take_states(c, a, b);
    if (!code && (!c->states[0] || !c->states[1])) {
        return cli_complain(CLI_BAD_USAGE,
                            "the replay's state at tick %" PRIu64 " needs a game (--game) that reproduces it", a);
    }
    code = code ? code : cli_list_differences(c->states[0], c->states[1], c->report, &count);
    if (code || (count == 0 && a == b)) {
        return code;
    }
    note(c, count ? "state" : "ticks", a);
    if (!c->report) {
        cli_say("The state of A at tick %" PRIu64 " and that of B at tick %" PRIu64 " differ in %" PRIu64 " fields.", a,
                b, count);
    }
    return CLI_CHECK_FAILED;
}

static cli_exit compare_replays(comparison *c) {
    const tr_replay_info *a = &c->infos[0];
    const tr_replay_info *b = &c->infos[1];
    tr_parting parting;
    if (tr_replay_compare(c->replays[0], c->replays[1], &parting)) {
        return cli_complain(CLI_BAD_USAGE, "cannot compare them: %s", tr_replay_error(c->replays[0])->message);
    }
    if (parting.kind) {
        return report_divergence(c, &parting);
    }
    if (a->first_tick == b->first_tick && a->last_tick == b->last_tick) {
        return CLI_OK;
    }
    const tr_tick earliest = a->first_tick < b->first_tick ? a->first_tick : b->first_tick;
    note(c, "ticks", a->first_tick == b->first_tick ? parting.tick + 1 : earliest);
    if (!c->report) {
        cli_say("They agree where they overlap, but A has ticks %" PRIu64 " to %" PRIu64 ", and B %" PRIu64
                " to %" PRIu64 ".",
                a->first_tick, a->last_tick, b->first_tick, b->last_tick);
    }
    return CLI_CHECK_FAILED;
}

cli_exit cli_diff(int argc, char **argv) {
    comparison c = {0};
    const cli_option options[] = {{NULL, "A", "a replay or snapshot", .text = &c.paths[0], .file = CLI_READS_STATES},
                                  {NULL, "B", "another", .text = &c.paths[1], .file = CLI_READS_STATES}};
    cli_engine engine = {0};
    const cli_table table = cli_replay_options(options, CLI_COUNT_OF(options), &engine, ENGINE_SEEKS);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    code = engine_open(&engine);
    for (int side = 0; side < 2 && !code; side++) {
        c.replays[side] = cli_open_replay(c.paths[side], &common, CLI_WORLD_IF_ANY);
        code = c.replays[side] ? cli_attach_replay(&engine, c.replays[side]) : CLI_BAD_USAGE;
        c.infos[side] = code ? (tr_replay_info){0} : tr_replay_get_info(c.replays[side]);
    }
    c.report = common.json ? json_pack("{s:b, s:n, s:n, s:[]}", "same", false, "cause", "tick", "fields") : NULL;
    code = code ? code : (c.infos[0].is_snapshot || c.infos[1].is_snapshot ? compare_states : compare_replays)(&c);
    if (common.json && code != CLI_BAD_USAGE) {
        json_object_set_new(c.report, "same", json_boolean(code == CLI_OK));
        code = cli_print_json(json_incref(c.report), code);
    } else if (code == CLI_OK) {
        cli_say("They are the same.");
    }
    json_decref(c.report);
    drop_states(&c);
    tr_replay_close(c.replays[0]);
    tr_replay_close(c.replays[1]);
    return engine_close(&engine, code);
}
