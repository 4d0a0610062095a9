#include "planted/planted.h"
#include "support/command.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"

#include <stdio.h>
#include <string.h>

TestSuite(check_command, .init = scratch_enter, .fini = scratch_leave);

static json_t *first_run(const json_t *report) {
    return json_array_get(json_object_get(report, "runs"), 0);
}

static void require_located(const char *bug, int tick, const char *system) {
    char text[256];
    link_planted(bug);
    (void)snprintf(text, sizeof text, "check --json --game %s.so", bug);
    json_t *report = require_report(text, 1);
    require_members(report, "{\"game\": \"planted\", \"passed\": false, \"failures\": 1}");
    (void)snprintf(text, sizeof text,
                   "{\"tick\": %d, \"system\": \"%s\", \"type\": \"Stats\", \"path\": \"%s\", \"field\": \"luck\"}",
                   tick, system, PLANTED_PATH);
    require_members(first_run(report), text);
    json_decref(report);
}

/* A test for each, since each may wait for the next second. */
#define LOCATES(name, bug)                             \
    Test(check_command, locates_##name) {              \
        require_located(bug, PLANTED_TICK, "suspect"); \
    }

LOCATES(a_static_variable, "static")
LOCATES(rand, "rand")
LOCATES(the_clock, "clock")
LOCATES(the_minute, "minutes")
LOCATES(an_uninitialized_field, "uninitialized")
LOCATES(the_address_of_a_value, "address")
LOCATES(the_address_of_a_static, "static_address")
LOCATES(a_kept_pointer, "kept_from_start")
LOCATES(a_struct_outside_the_nodes, "world_struct")

Test(check_command, locates_a_clock_that_counts_only_seconds) {
    require_located("seconds", 0, "(start)");
}

Test(check_command, passes_the_bundled_game_quietly_and_leaves_no_replay) {
    cr_assert_str_empty(require_command("check --ticks 70 --seeds 2", 0, "arena: 2 of 2 checks passed.").err);
    cr_assert_not(file_exists("check-seed-1.replay"));
}

Test(check_command, prints_a_command_that_reproduces_the_failure) {
    link_planted("world_struct");
    cr_assert_eq(rename("world_struct.so", "it's a $game.so"), 0);
    const command_result first = run_shell("\"$TREERING\" check --game it*.so --seed 41 --seats 3 --ticks 80");
    const char *command = strstr(first.out, "reproduce: ");
    require(first.status == 1 && command && strstr(first.out, "FAILED seed 41: tick 70, system 'suspect'"), "%s%s",
            first.out, first.err);
    char line[1024];
    command += strlen("reproduce: ");
    (void)snprintf(line, sizeof line, "%.*s", (int)strcspn(command, "\n"), command);
    const command_result again = run_shell(line);
    cr_assert_eq(again.status, 1, "%s", again.err);
    cr_assert_str_eq(again.out, first.out);
}

Test(check_command, leaves_a_replay_that_shows_the_failure_and_survives_being_checked) {
    link_planted("static");
    link_planted("none");
    require_command("check --game static.so", 1, "replay:    ./check-seed-1.replay");
    memfile before = memfile_load("check-seed-1.replay");
    require_command("check --game static.so --replay check-seed-1.replay --ticks 75", 1, "tick 70, system 'suspect'");
    memfile after = memfile_load("check-seed-1.replay");
    cr_assert(after.size == before.size && memcmp(after.bytes, before.bytes, after.size) == 0);
    require_command("verify --game none.so check-seed-1.replay", 1, "tick 70 gives checksum");
    memfile_free(&before);
    memfile_free(&after);
}

static void require_in_file(const char *path, const char *words) {
    memfile file = memfile_load(path);
    require(strstr((const char *)file.bytes, words), "%s lacks '%s':\n%s", path, words, file.bytes);
    memfile_free(&file);
}

static void leave_a_passing_report(void) {
    link_planted("none");
    require_command("check --game none.so --ticks 1 --junit j.xml", 0, "1 of 1");
    require_in_file("j.xml", "failures=\"0\"");
}

/* Both seeds fail with these words, and so does the replay that the second leaves. */
static void require_reproduced(const char *bug, const char *options, const char *words) {
    char text[256];
    leave_a_passing_report();
    link_planted(bug);
    (void)snprintf(text, sizeof text, "check --game %s.so --seed 6 --seeds 2 --junit j.xml %s", bug, options);
    require_command(text, 1, "0 of 2 checks passed");
    require_in_file("j.xml", "tests=\"2\" failures=\"2\"");
    require_in_file("j.xml", "name=\"seed 7\"");
    require_in_file("j.xml", words);
    (void)snprintf(text, sizeof text, "check --game %s.so --seed 7 --replay check-seed-7.replay %s", bug, options);
    require_command(text, 1, words);
}

Test(check_command, reports_a_crash_and_leaves_a_replay_of_it) {
    require_reproduced("crash", "", "tick 70, system 'suspect': the game crashed in the straight run: Aborted");
    require_command("check --game none.so --replay check-seed-7.replay", 0, "1 of 1");
    json_t *report = require_report("check --game crash.so --json", 1);
    require_members(first_run(report), "{\"run\": \"straight\", \"tick\": 70, \"system\": \"suspect\"}");
    json_decref(report);
}

Test(check_command, reports_a_crash_that_only_a_rollback_causes) {
    require_reproduced("crash_in_rollback", "", "tick 70, system 'suspect': the game crashed in the full run");
}

Test(check_command, reports_a_game_that_exits_with_success_as_failed) {
    require_reproduced("exit", "", "tick 70, system 'suspect': the game exited in the straight run");
}

Test(check_command, reports_a_hang_and_goes_on) {
    require_reproduced("hang", "--timeout 2", "tick 70, system 'suspect': the game hung in the straight run");
}

Test(check_command, leaves_a_replay_that_has_the_tick_whose_step_failed) {
    require_reproduced("failed_step", "", "the straight run failed: tick 70, system 'suspect': pushed too far");
}

Test(check_command, reports_a_crash_before_the_first_state) {
    link_planted("crash_in_start");
    json_t *report = require_report("check --game crash_in_start.so --json", 1);
    require_members(first_run(report), "{\"tick\": 0, \"system\": \"(start)\", \"replay\": null}");
    json_decref(report);
}

Test(check_command, leaves_no_passing_report_if_it_does_not_finish) {
    const char *const lines[] = {"\"$TREERING\" check --game crash_in_entry.so --junit j.xml; test $? != 0",
                                 "\"$TREERING\" check --junit=j.xml --game absent.so; test $? = 2"};
    link_planted("crash_in_entry");
    link_planted("none");
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        require_command("check --game none.so --ticks 1 --junit j.xml", 0, "1 of 1");
        require_equal(run_shell(lines[i]).status, 0);
        require_in_file("j.xml", "failures=\"1\"");
        require_in_file("j.xml", "did not finish");
    }
    require_equal(run_shell("echo mine > other; \"$TREERING\" check --junit other --game absent.so").status, 2);
    require_in_file("other", "mine");
}

Test(check_command, reads_a_long_replay_and_hash_file_alike_for_each_seed) {
    require_command("demo --ticks 130 --record a", 0, "agrees");
    require_command("check --replay a --seeds 3 --write-hashes h", 0, "3 of 3");
    require_command("check --replay a --seeds 3 --compare-hashes h", 0, "3 of 3");
}

Test(check_command, does_not_pass_a_game_that_it_could_not_relocate) {
    link_planted("static_address");
    const command_result result = run_shell("TMPDIR=absent \"$TREERING\" check --game static_address.so");
    require(result.status == 2 && strstr(result.err, "TMPDIR"), "%s%s", result.out, result.err);
}

Test(check_command, gives_a_shard_every_nth_seed) {
    json_t *report = require_report("check --json --ticks 2 --seed 10 --seeds 8 --shard 2/3", 0);
    const json_t *runs = json_object_get(report, "runs");
    require_equal(json_array_size(runs), 3);
    for (size_t i = 0; i < 3; i++) {
        require_equal(json_integer_value(json_object_get(json_array_get(runs, i), "seed")), 11 + 3 * i);
    }
    require_members(report, "{\"passed\": true, \"failures\": 0}");
    json_decref(report);
}

Test(check_command, warns_of_a_shard_that_gets_no_seed) {
    cr_assert_not_null(
        strstr(require_command("check --seeds 2 --shard 3/3", 0, "0 of 0").err, "shard 3/3 gets no seed"));
    cr_assert_str_empty(require_command("check --ticks 1 --seeds 3 --shard 3/3", 0, "1 of 1").err);
}

Test(check_command, does_not_ignore_seats_or_ticks_that_a_replay_lacks) {
    require_command("demo --ticks 10 --record a", 0, "agrees");
    require_command("check --replay a --seats 9", 2, "give --replay or --seats, not both");
    cr_assert_not_null(
        strstr(require_command("check --replay a --ticks 11", 0, "1 of 1").err, "--ticks is 11, but a has only 10"));
    cr_assert_str_empty(require_command("check --replay a --ticks 10", 0, "1 of 1").err);
}

Test(check_command, refuses_a_place_for_its_results_before_it_runs) {
    link_planted("static");
    require_command("check --game static.so --failures nope", 2, "cannot write into 'nope': No such file");
    require_command("check --game static.so --failures static.so", 2, "Not a directory");
    require_command("check --game static.so --junit nope/x.xml", 2, "cannot write 'nope/x.xml': No such file");
    require_command("check --game static.so --junit .", 2, "Is a directory");
    cr_assert_not(file_exists("check-seed-1.replay"));
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

Test(check_command, keeps_hostile_names_inert_on_the_terminal_and_in_junit) {
    link_planted("hostile_names");
    const command_result result =
        require_command("check --game hostile_names.so --seeds 2 --junit j.xml --touched", 1, "St?[2Jats<&>");
    memfile t = memfile_load("j.xml");
    const char *xml = (const char *)t.bytes;
    cr_assert(!strpbrk(result.out, "\033\a\x9b\xff") && !strpbrk(xml, "\033\a\x9b\xff"));
    cr_assert_not_null(strstr(xml, "<testsuite name=\"&#60;plan?[31mted&#62; &#38; &#34;co&#34;\" tests=\"2\" "
                                   "failures=\"2\">"));
    /* The declaration and the tags of two suites and two failed cases are all the markup that there is. */
    cr_assert(count_of(xml, "<") == 13 && count_of(xml, ">") == 13 && count_of(xml, "&") == count_of(xml, "&#"));
    memfile_free(&t);
}

Test(check_command, lists_what_each_system_touched) {
    link_planted("none");
    require_command("check --game none.so --touched", 0, "suspect:\n  reads  Unit\n  writes Stats\n");
    json_t *report = require_report("check --game none.so --touched --seeds 2 --json", 0);
    require_members(json_object_get(report, "touched"),
                    "{\"walk\": {\"reads_input\": true, \"reads\": [], \"writes\": [\"Unit\"]},"
                    " \"suspect\": {\"reads_input\": false, \"reads\": [\"Unit\"], \"writes\": [\"Stats\"]}}");
    json_decref(report);
}

Test(check_command, matches_any_part_of_a_hash_file_that_has_been_through_windows) {
    require_command("check --ticks 20 --seeds 3 --write-hashes h", 0, "3 of 3");
    require_equal(run_shell("{ printf '\\357\\273\\277'; awk '{ print $0 \"\\r\" }' h; echo; } > crlf").status, 0);
    require_command("check --ticks 10 --seed 2 --seeds 2 --compare-hashes crlf", 0, "2 of 2");
}

Test(check_command, names_the_system_whose_hash_differs_from_the_file) {
    link_planted("none");
    require_command("check --game none.so --ticks 80 --write-hashes h", 0, "1 of 1");
    require_equal(run_shell("sed '/^1 5 .*age/s/ [0-9a-f]\\{16\\} / 0123456789abcdef /' h > other").status, 0);
    json_t *report = require_report("check --game none.so --compare-hashes other --json", 1);
    require_members(first_run(report), "{\"run\": \"hashes\", \"tick\": 5, \"system\": \"age\", \"type\": \"Stats\"}");
    json_decref(report);
}

Test(check_command, names_a_write_that_only_the_hash_file_has) {
    link_planted("none");
    require_command("check --game none.so --ticks 9 --write-hashes h", 0, "1 of 1");
    require_equal(run_shell("sed '/^1 5 .*spread/{p;s/spread/extra/;}' h > other").status, 0);
    require_command("check --game none.so --ticks 9 --compare-hashes other", 1, "tick 5, system 'extra'");
}

Test(check_command, names_a_write_of_one_machine_alone_within_a_tick_or_at_the_very_end) {
    link_planted("none");
    require_command("check --game none.so --ticks 9 --write-hashes h", 0, "1 of 1");
    const char *const cases[][2] = {{"/^1 5 .*age/{h;s/age/extra/;G;}", "tick 5, system 'extra'"},
                                    {"/^1 5 .*age/d", "tick 5, system 'age'"},
                                    {"/^1 9 .*spread/{p;s/spread/extra/;}", "tick 9, system 'extra'"},
                                    {"/^1 9 .*spread/d", "tick 9, system 'spread'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char edit[128];
        (void)snprintf(edit, sizeof edit, "sed '%s' h > other", cases[i][0]);
        require_equal(run_shell(edit).status, 0);
        require_command("check --game none.so --ticks 9 --compare-hashes other", 1, cases[i][1]);
    }
}

Test(check_command, refuses_a_hash_file_that_is_short_cut_or_of_another_match) {
    require_command("check --ticks 3 --write-hashes h", 0, "1 of 1");
    require_command("check --ticks 4 --compare-hashes h", 2, "no hashes for tick 4 of seed 1");
    require_command("check --ticks 3 --seats 3 --compare-hashes h", 2, "should begin with");
    require_equal(run_shell("sed '3s/...$//' h > cut").status, 0);
    require_command("check --ticks 3 --compare-hashes cut", 2, "line 3 of 'cut'");
}

Test(check_command, reports_a_full_disk_in_place_of_a_pass) {
    require_command("check --ticks 1 --write-hashes /dev/full", 2, "No space");
    require_command("check --ticks 1 --json --junit /dev/full", 2, "No space");
}

Test(check_command, exits_with_2_and_names_the_cause_of_bad_usage) {
    recorded_match stateless =
        recorded_match_create(&(recorded_match_desc){load_planted("none"), .record.file.path = "one"});
    link_planted("none");
    const char *const cases[][2] = {{"check --shard 0/2", "--shard takes I/N"},
                                    {"check --shard 3/2", "not '3/2'"},
                                    {"check --shard 1", "not '1'"},
                                    {"check --shard 1/-2", "not '1/-2'"},
                                    {"check --seeds 0", "--seeds takes"},
                                    {"check --seed 18446744073709551615 --seeds 2", "past the last seed"},
                                    {"check --game absent.so", "No such file"},
                                    {"check --game one", "cannot load the game 'one'"},
                                    {"check --replay one", "name its game with --game"},
                                    {"check --replay one --game none.so", "no tick to run"},
                                    {"check --compare-hashes absent", "cannot open 'absent'"},
                                    {"check --write-hashes a --compare-hashes b", "not both"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_command(cases[i][0], 2, cases[i][1]);
    }
    recorded_match_free(&stateless);
}
