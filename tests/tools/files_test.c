/* The commands that read files: info, dump, verify and diff. */
#include "arena.h"
#include "planted/planted.h"
#include "support/chunk_editor.h"
#include "support/command.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"

#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

TestSuite(file_commands, .init = scratch_enter, .fini = scratch_leave);

/* 100 ticks, with keyframes at 0, 40, 80 and 100. */
static void record(const char *path, const tr_game *game, uint64_t seed) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){
        game, 100, seed, .record = {.file.path = path, .keyframe_interval = 40, .flush_interval = 10}});
    recorded_match_free(&t);
}

static void save(const char *path, const tr_game *game, uint64_t seed, tr_tick tick) {
    tr_world *world = must_start(game, 0, NULL);
    play_bots(world, game, seed, tick);
    tr_snapshot *snapshot = must_snapshot(world);
    require_equal(tr_snapshot_save(snapshot, &(tr_file){path}, NULL), TR_OK);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
}

static void require_json(const char *arguments, int status, const char *members) {
    json_t *report = require_report(arguments, status);
    require_members(report, members);
    json_decref(report);
}

Test(file_commands, agree_on_the_match_that_the_demo_recorded) {
    json_t *demo = require_report("demo --json --peers 3 --ticks 100 --loss 20 --record a", 0);
    char members[128];
    (void)snprintf(members, sizeof members, "{\"cut\": false, \"checksum\": \"%s\"}",
                   json_string_value(json_object_get(demo, "reference")));
    require_json("info a --json", 0, members);
    require_json("verify a --json", 0, members);
    require_command("verify a", 0, "Ticks 0 to 100 come out as recorded");
    require_command("diff a a", 0, "They are the same.");
    require_json("diff --json a a", 0, "{\"same\": true, \"cause\": null, \"fields\": []}");
    json_decref(demo);
}

Test(file_commands, demo_reports_a_recording_that_cannot_be_written) {
    require_command("demo --ticks 10 --record /dev/full", 2, "No space");
    require_command("demo --ticks 10 --record absent/a", 2, "cannot open 'absent/a'");
    link_planted("none");
    const command_result result = run_shell("ulimit -f 4 && \"$TREERING\" demo --game none.so --ticks 600 --record a");
    cr_assert(result.status == 2 && strstr(result.err, "cannot write 'a'"), "%s", result.err);
    require_json("verify a --game none.so --json", 0, "{\"verified\": true, \"cut\": true}");
}

Test(file_commands, info_describes_a_replay_and_a_snapshot_without_their_game) {
    record("a", load_planted("none"), 1);
    save("s", load_planted("none"), 1, 7);
    require_command("info a", 0, "ticks      0 to 100");
    require_command("info s", 0, "        2  Stats");
    require_json("info --json a", 0,
                 "{\"kind\": \"replay\", \"game\": \"planted\", \"seats\": 2, \"keyframes\": [0, 40, 80, 100]}");
    require_json("info --json s", 0, "{\"kind\": \"snapshot\", \"last_tick\": 7, \"state_tick\": 7}");
}

Test(file_commands, info_says_which_tick_its_checksum_is_of) {
    record("a", load_planted("none"), 1);
    /* Until the last keyframe is lost. */
    require_equal(run_shell("cp a cut; while \"$TREERING\" info cut 2>&1 | grep -q 'state .*tick 100,'; "
                            "do truncate -s -20 cut; done")
                      .status,
                  0);
    json_t *report = require_report("info --json cut", 0);
    require_members(report, "{\"cut\": true, \"state_tick\": 80}");
    cr_assert_gt(json_integer_value(json_object_get(report, "last_tick")), 80);
    json_t *state = require_report("dump --json --tick 80 a", 0);
    cr_assert(json_equal(json_object_get(report, "checksum"), json_object_get(state, "checksum")));
    json_decref(state);
    json_decref(report);
}

Test(file_commands, dump_shows_any_tick_with_the_game_and_keyframes_without) {
    record("a", load_planted("none"), 1);
    link_planted("none");
    cr_assert_str_empty(require_command("dump a --tick 75 --game none.so", 0, " age=75 luck=75 ").err);
    cr_assert_str_empty(require_command("dump a --tick 80", 0, " age=80 luck=80 ").err);
    require_command("dump a", 0, "\n  /Unit[1002] #");
    require_command("dump a --tick 75", 2, "tick 75 needs the game (--game); --tick 40 shows the keyframe");
    require_command("dump a --tick 101", 2, "outside the file");
    require_command("dump a --tick 101 --game none.so", 2, "outside the file");

    json_t *report = require_report("dump a --tick 75 --game none.so --json", 0);
    const json_t *nodes = json_object_get(report, "nodes");
    size_t unit = 0;
    while (unit < json_array_size(nodes) &&
           json_integer_value(json_object_get(json_array_get(nodes, unit), "key")) != 1002) {
        unit++;
    }
    const json_t *stats = json_array_get(nodes, unit + 1);
    require_members(stats, "{\"type\": \"Stats\", \"role\": \"component\", \"depth\": 1}");
    require_members(json_object_get(stats, "values"), "{\"luck\": \"75\", \"motto\": \"\\u001b[m\\u009b\"}");
    cr_assert(json_equal(json_object_get(stats, "parent"), json_object_get(json_array_get(nodes, unit), "id")));
    json_decref(report);
}

static void require_no_dump(const char *arguments, const char *words) {
    const command_result result = run_command(arguments);
    require(result.status == 1 && !result.out[0] && strstr(result.err, words), "'%s' gave %d: %s", arguments,
            result.status, result.err);
}

Test(file_commands, dump_does_not_pass_off_another_result_as_the_recorded_one) {
    record("a", load_planted("none"), 1);
    link_planted("static");
    require_no_dump("dump a --tick 75 --game static.so", "does not come out as it was recorded; --tick 40 ");
}

Test(file_commands, dump_holds_a_tick_without_a_checksum_against_the_next_or_else_the_last) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){
        load_planted("none"), 100, 1, .record = {.checksum_interval = 24, .flush_interval = 10}});
    link_planted("static");
    memfile_save(&t.memfile, "a");
    t.memfile.size = chunk_editor_find(&t.memfile, PART_TICKS, 8);
    memfile_save(&t.memfile, "cut");
    require_command("dump a --tick 45 --game static.so", 0, "Scene at tick 45");
    require_no_dump("dump a --tick 71 --game static.so", "--tick 0 ");
    require_no_dump("dump cut --tick 75 --game static.so", "--tick 0 ");
    cr_assert_not_null(strstr(require_command("dump cut", 0, "Scene at tick 0").err, "so this is the keyframe"));
    link_planted("none");
    require_command("dump cut --tick 75 --game none.so", 0, "Scene at tick 75");
    recorded_match_free(&t);
}

Test(file_commands, verify_exits_with_1_at_the_first_divergence_and_lists_fields) {
    record("a", load_planted("none"), 1);
    link_planted("static");
    const command_result result = require_command("verify a --game static.so", 1, "tick 70 gives checksum");
    cr_assert_not_null(strstr(result.out, PLANTED_PATH " luck: 80, 11"));
    require_json("verify a --game static.so --json", 1,
                 "{\"verified\": false, \"tick\": 70, \"fields_tick\": 80, \"field_count\": 2}");
    require_command("verify a", 2, "of the game 'planted', not 'arena'; name its game with --game");
}

Test(file_commands, verify_refuses_a_snapshot_which_has_nothing_to_run) {
    save("s", &arena_game, 1, 7);
    require_command("verify s", 2, "is a snapshot");
}

Test(file_commands, diff_says_that_inputs_differed) {
    record("a", load_planted("none"), 1);
    record("b", load_planted("none"), 2);
    link_planted("none");
    require_command("diff a b", 1, "The inputs first differ at tick 1: push of seat 1");
    require_json("diff a b --json", 1, "{\"same\": false, \"cause\": \"input\", \"tick\": 1, \"fields_tick\": 40}");
    require_json("diff a b --json --game none.so", 1, "{\"tick\": 1, \"fields_tick\": 1}");
}

Test(file_commands, diff_says_that_state_differed_and_lists_the_next_keyframe_that_both_have) {
    record("a", load_planted("none"), 1);
    record("b", load_planted("static"), 1);
    link_planted("none");
    const command_result result = require_command("diff a b", 1, "tick 70, although the inputs were the same");
    cr_assert_not_null(strstr(result.out, PLANTED_PATH " luck: 80, 11"));
    require_json("diff a b --json --game none.so", 1, "{\"cause\": \"state\", \"tick\": 70, \"fields_tick\": 80}");
}

Test(file_commands, diff_holds_a_snapshot_against_a_snapshot_or_a_replay) {
    const tr_game *game = load_planted("none");
    record("a", game, 1);
    save("s75", game, 1, 75);
    save("s76", game, 1, 76);
    save("s80", game, 1, 80);
    save("s200", game, 1, 200);
    link_planted("none");
    require_command("diff s75 s75", 0, "the same");
    require_command("diff s75 s76", 1, PLANTED_PATH " luck: 75, 76");
    require_command("diff s80 a", 0, "the same");
    require_command("diff a s75 --game none.so", 0, "the same");
    require_command("diff a s75", 2, "needs a game");
    require_command("diff a s200", 2, "outside the file");
}

Test(file_commands, diff_refuses_files_of_two_games) {
    record("a", load_planted("none"), 1);
    record("b", &arena_game, 1);
    save("s", &arena_game, 1, 40);
    require_command("diff a b", 2, "'planted', and the other of 'arena'");
    require_command("diff --json s a", 2, "'arena', and the other of 'planted'");
}

Test(file_commands, use_a_cut_replay_and_say_so) {
    record("a", &arena_game, 1);
    memfile t = memfile_load("a");
    t.size = chunk_editor_find(&t, PART_TICKS, 5) + 40;
    memfile_save(&t, "cut");
    const char *const cases[][2] = {{"info cut", "cut short"}, {"verify cut", "0 to 50"}, {"diff cut cut", "the same"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not_null(strstr(require_command(cases[i][0], 0, cases[i][1]).err, "it is whole up to tick 50"));
    }
    require_json("diff a cut --json", 1, "{\"cause\": \"ticks\", \"tick\": 51}");
    memfile_free(&t);
}

Test(file_commands, exit_with_2_and_name_what_is_wrong_with_a_file) {
    record("good", &arena_game, 1);
    memfile t = memfile_load("good");
    t.bytes[t.size / 2] ^= 1;
    memfile_save(&t, "flipped");
    t.size = 100;
    memfile_save(&t, "stub");
    t.bytes[FILE_FORMAT]++;
    chunk_editor_seal_header(&t);
    memfile_save(&t, "newer");
    t.bytes[1] = 'P';
    memfile_save(&t, "foreign");
    memfile_save(&(memfile){0}, "empty");
    const char *const commands[] = {"info", "dump --json", "verify", "diff good", "check --replay"};
    const char *const files[][2] = {
        {"flipped", "fails its checksum"}, {"stub", "cut short"}, {"newer", "newer"},
        {"foreign", "not a treering"},     {"empty", "is empty"}, {"absent", "No such file"},
        {".", "not a regular file"}};
    for (size_t i = 0; i < COUNT_OF(commands) * COUNT_OF(files); i++) {
        char arguments[64];
        (void)snprintf(arguments, sizeof arguments, "%s %s", commands[i / COUNT_OF(files)],
                       files[i % COUNT_OF(files)][0]);
        require_command(arguments, 2, files[i % COUNT_OF(files)][1]);
    }
    require_command("diff good", 2, "diff needs B");
    require_command("info good good", 2, "no argument 'good'");
    cr_assert_eq(run_shell("\"$TREERING\" dump good > /dev/full").status, 2);
    memfile_free(&t);
}

Test(file_commands, keep_the_escapes_in_names_and_values_inert) {
    record("a", load_planted("hostile_names"), 1);
    record("b", load_planted("hostile_names"), 1);
    link_planted("hostile_names");
    const char *const commands[] = {"info a",
                                    "dump a",
                                    "diff a b",
                                    "verify a",
                                    "verify b --game hostile_names.so",
                                    "demo --peers 2 --ticks 80 --game hostile_names.so"};
    for (size_t i = 0; i < 2 * COUNT_OF(commands); i++) {
        char arguments[128];
        (void)snprintf(arguments, sizeof arguments, "%s%s", commands[i / 2], i % 2 ? " --json" : "");
        const command_result result = run_command(arguments);
        require(strchr(result.out, '?') || strchr(result.err, '?'), "'%s' shows no name: %s", arguments, result.err);
        require(!strpbrk(result.out, "\033\a\x9b\xff") && !strpbrk(result.err, "\033\a\x9b\xff"),
                "'%s' lets an escape through", arguments);
    }
}

Test(file_commands, show_progress_on_a_terminal_and_wipe_it) {
    const char *const commands[] = {"demo --peers 2 --ticks 20 --record a", "verify a", "check --ticks 1"};
    int screen = 0;
    int terminal = 0;
    cr_assert(openpty(&screen, &terminal, NULL, NULL, NULL) == 0);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char text[4096] = "";
        (void)snprintf(text, sizeof text, "\"$TREERING\" %s --json 2> %s", commands[i], ttyname(terminal));
        const command_result result = run_shell(text);
        cr_assert(result.status == 0 && result.out[0] == '{' && !strchr(result.out, '\r'));
        cr_assert_eq(write(terminal, "$", 1), 1);
        memset(text, 0, sizeof text);
        while (!strchr(text, '$')) {
            require(read(screen, text + strlen(text), sizeof text - 1 - strlen(text)) > 0, "cannot read the terminal");
        }
        require(strchr(text, '%') && strstr(text, "\r\033[K$"), "'%s' showed: %s", commands[i], text);
    }
    close(screen);
    close(terminal);
}

Test(file_commands, name_a_bad_file_once) {
    memfile_save(&(memfile){0}, "void");
    require_command("info nope", 2, "treering: cannot open 'nope': No such file");
    require_command("verify .", 2, "treering: cannot read '.'");
    require_command("info void", 2, "treering: void: ");
}
