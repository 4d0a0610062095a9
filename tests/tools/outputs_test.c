/* No command destroys a file that the user had, or passes off a damaged or inexact output as whole. */
#include "support/command.h"
#include "support/expect.h"
#include "support/scratch.h"

#include <stdio.h>
#include <string.h>

TestSuite(outputs, .init = scratch_enter, .fini = scratch_leave);

static void require_shell(const char *line, int status, const char *words) {
    const command_result result = run_shell(line);
    require(result.status == status && strstr(result.err, words), "'%s' gave %d:\n%s", line, result.status, result.err);
}

Test(outputs, a_second_recording_keeps_the_first_and_says_where) {
    require_command("demo --ticks 5 --record k.replay", 0, "5 ticks");
    const command_result second = require_command("demo --ticks 7 --mode server --record k.replay", 0, "7 ticks");
    cr_assert_str_eq(second.err, "treering: the earlier 'k.replay' is kept as 'k.1.replay'\n");
    require_command("verify k.1.replay", 0, "Ticks 0 to 5 ");
    require_command("verify k.replay", 0, "Ticks 0 to 7 ");
}

Test(outputs, an_output_that_is_also_an_input_is_refused_by_any_name) {
    require_command("demo --ticks 5 --record k", 0, "5 ticks");
    require_command("check --ticks 1 --write-hashes h", 0, "1 of 1");
    link_planted("none");
    require_shell("cp none.so g.so && ln k hard && ln -s k soft && printf %064d 0 >key && cksum k h g.so key >sums", 0,
                  "");
    const char *const cases[] = {"check --replay k --junit k",
                                 "check --replay k --write-hashes ./k",
                                 "check --replay soft --junit hard",
                                 "check --ticks 1 --compare-hashes h --junit h",
                                 "check --ticks 1 --game g.so --junit g.so",
                                 "demo --ticks 1 --game g.so --record g.so",
                                 "host --port 0 --wait 0 --key-file key --record key",
                                 "serve --port 0 --wait 0 --key-file key --record key",
                                 "join 127.0.0.1:1 --wait 0 --key-file key --record key"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_command(cases[i], 2, "are the same file");
    }
    require_shell("\"$TREERING\" info k >>k", 2, "are the same file");
    require_shell("cksum k h g.so key | cmp - sums", 0, "");
}

Test(outputs, two_outputs_may_not_be_one_file_even_if_it_is_new) {
    require_shell("ln -s x dangling", 0, "");
    require_command("check --ticks 1 --junit x --write-hashes ./x", 2, "are the same file");
    require_command("check --ticks 1 --junit x --write-hashes dangling", 2, "are the same file");
    cr_assert_not(file_exists("x"));
    require_command("check --ticks 1 --junit /dev/null --write-hashes /dev/null", 0, "1 of 1");
    require_command("check --ticks 1 --junit x --write-hashes y", 0, "1 of 1");
}

Test(outputs, a_recording_is_not_mixed_with_the_report) {
    require_shell("\"$TREERING\" demo --ticks 5 --record /dev/stdout | cat >p; test ! -s p", 0, "standard output");
    require_shell("\"$TREERING\" demo --ticks 5 --record p >p", 2, "standard output");
    require_command("demo --ticks 5 --record /dev/stderr", 2, "standard error");
    require_command("demo --ticks 5 --record -", 2, "./-");
    require_shell("\"$TREERING\" demo --ticks 5 --record /dev/fd/3 3>&1 >/dev/null | cat >p", 0, "");
    cr_assert_str_empty(require_command("verify p", 0, "Ticks 0 to 5 ").err);
}

Test(outputs, an_option_is_not_taken_for_a_value) {
    require_command("demo --ticks 1 --record --json", 2, "--record needs a value");
    require_command("check --ticks 1 --junit --touched", 2, "--junit needs a value");
    cr_assert_not(file_exists("--json") || file_exists("--touched"));
    require_command("demo --ticks 1 --record=--json", 0, "1 ticks");
    cr_assert(file_exists("--json"));
}

Test(outputs, a_number_that_a_double_could_round_is_a_string) {
    const char *const cases[][2] = {{"9007199254740991", "{\"seed\": 9007199254740991}"},
                                    {"9007199254740992", "{\"seed\": \"9007199254740992\"}"},
                                    {"9007199254740993", "{\"seed\": \"9007199254740993\"}"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char arguments[64];
        (void)snprintf(arguments, sizeof arguments, "demo --json --ticks 1 --seed %s", cases[i][0]);
        json_t *report = require_report(arguments, 0);
        require_members(report, cases[i][1]);
        json_decref(report);
    }
}

Test(outputs, a_demo_reports_although_its_recording_has_failed) {
    link_planted("none");
    const command_result result = run_shell("ulimit -f 4 && \"$TREERING\" demo --game none.so --ticks 600 --record a");
    cr_assert(result.status == 2 && strstr(result.out, "Every peer agrees") && strstr(result.err, "too large"));
}

Test(outputs, a_failed_check_keeps_the_replay_of_an_earlier_failure) {
    link_planted("static");
    require_shell("echo mine >precious && ln -s precious check-seed-1.replay", 0, "");
    require_shell("\"$TREERING\" check --game static.so --ticks 80", 1, "is kept as './check-seed-1.1.replay'");
    require_shell("test \"$(cat precious check-seed-1.1.replay)\" = \"$(echo mine; echo mine)\"", 0, "");
    require_command("info check-seed-1.replay", 0, "replay, format");
}

Test(outputs, a_hash_file_that_cannot_be_written_ends_the_check_at_once) {
    require_shell("timeout 60 \"$TREERING\" check --ticks 4000000000 --write-hashes /dev/full", 2, "No space");
}
