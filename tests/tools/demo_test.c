#include "support/command.h"
#include "support/expect.h"

#include <jansson.h>
#include <string.h>

static json_int_t rewinds_of(json_t *types, const char *wanted) {
    for (size_t i = 0; i < json_array_size(types); i++) {
        const char *name = "";
        json_int_t rewinds = 0;
        cr_assert_eq(json_unpack(json_array_get(types, i), "{s:s, s:I}", "name", &name, "rewinds", &rewinds), 0);
        if (strcmp(name, wanted) == 0) {
            return rewinds;
        }
    }
    return -1;
}

static void require_agreement(const char *arguments, size_t peer_count) {
    const command_result result = run_command(arguments);
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_empty(result.err);
    json_t *report = json_loads(result.out, 0, NULL);
    json_t *peers = NULL;
    json_t *types = NULL;
    const char *reference = "";
    cr_assert_eq(json_unpack(report, "{s:s, s:o, s:o}", "reference", &reference, "peers", &peers, "types", &types), 0);
    cr_assert_eq(strspn(reference, "0123456789abcdef"), 16);
    cr_assert_eq(json_array_size(peers), peer_count);
    for (size_t i = 0; i < peer_count; i++) {
        const char *checksum = "";
        json_int_t rollbacks = 0;
        cr_assert_eq(
            json_unpack(json_array_get(peers, i), "{s:s, s:I}", "checksum", &checksum, "rollbacks", &rollbacks), 0);
        cr_assert_str_eq(checksum, reference);
        cr_assert_gt(rollbacks, 0);
    }
    cr_assert_gt(rewinds_of(types, "Position"), 0);
    cr_assert_eq(rewinds_of(types, "Mote"), 0);
    cr_assert_eq(rewinds_of(types, "Drift"), 0);
    cr_assert_eq(rewinds_of(types, "Wind"), 0);
    json_decref(report);
}

Test(demo, agrees_for_2_peers_at_250_ms_and_30_percent_loss_without_rewinding_the_weather) {
    require_agreement("demo --json --peers 2 --ticks 300 --latency 250 --loss 30", 2);
}

Test(demo, agrees_for_16_peers_at_250_ms_and_30_percent_loss_without_rewinding_the_weather) {
    require_agreement("demo --json --peers 16 --ticks 60 --latency 250 --loss 30", 16);
}

Test(demo, converges_with_a_server_at_250_ms_and_30_percent_loss_without_rewinding_the_weather) {
    json_t *report = require_report("demo --mode server --json --peers 6 --ticks 300 --latency 250 --loss 30", 0);
    json_t *clients = json_object_get(report, "peers");
    json_t *types = json_object_get(report, "types");
    json_int_t rollbacks = 0;
    cr_assert_eq(strspn(json_string_value(json_object_get(report, "reference")), "0123456789abcdef"), 16);
    cr_assert_eq(json_array_size(clients), 6);
    for (size_t i = 0; i < 6; i++) {
        require_members(json_array_get(clients, i), "{\"converged\": true}");
        rollbacks += json_integer_value(json_object_get(json_array_get(clients, i), "rollbacks"));
    }
    cr_assert(rollbacks > 0 && rewinds_of(types, "Position") > 0 && rewinds_of(types, "Drift") == 0);
    json_decref(report);
}

Test(demo, never_rolls_back_a_lone_client_and_repeats_itself_with_a_server) {
    const char *arguments = "demo --mode server --json --peers 1 --ticks 200 --latency 100 --jitter 0 --loss 0";
    json_t *report = require_report(arguments, 0);
    json_t *again = require_report(arguments, 0);
    require_members(json_array_get(json_object_get(report, "peers"), 0), "{\"converged\": true, \"rollbacks\": 0}");
    cr_assert(json_equal(report, again));
    json_decref(report);
    json_decref(again);
}

Test(demo, exits_with_1_when_no_client_reaches_the_server) {
    const command_result result = run_command("demo --mode server --json --peers 2 --ticks 60 --loss 100");
    cr_assert(result.status == 1 && !strstr(result.out, "\"converged\": true"), "%d: %s", result.status, result.out);
}

Test(demo, prints_the_same_for_the_same_seed_only) {
    const command_result first = run_command("demo --json --ticks 40 --seed 7");
    const command_result again = run_command("demo --json --ticks 40 --seed 7");
    const command_result other = run_command("demo --json --ticks 40 --seed 18446744073709551615");
    cr_assert(first.status == 0 && other.status == 0);
    cr_assert_str_eq(first.out, again.out);
    cr_assert_str_neq(first.out, other.out);
}

Test(demo, reports_in_words_on_even_the_shortest_match) {
    const command_result result = run_command("demo --peers 2 --ticks 1 --latency 0 --jitter 0 --loss 0");
    cr_assert_eq(result.status, 0);
    cr_assert_not_null(strstr(result.out, "Every peer agrees with the straight run"));
}

Test(demo, exits_with_1_when_the_match_cannot_finish) {
    const command_result result = run_command("demo --json --peers 2 --ticks 60 --loss 100");
    cr_assert_eq(result.status, 1);
    cr_assert_str_empty(result.out);
    cr_assert_str_eq(result.err, "treering: the match is stuck after tick 0: too few packets get through\n");
}

Test(demo, exits_with_2_and_names_the_cause_of_bad_usage) {
    const char *const cases[][2] = {{"", "no command"},
                                    {"dance", "no command 'dance'"},
                                    {"demo --peers 1", "--peers takes a whole number from 2 to 16, not '1'"},
                                    {"demo --peers 17", "not '17'"},
                                    {"demo --mode both", "not 'both'"},
                                    {"demo --ticks 0", "--ticks takes"},
                                    {"demo --ticks 1.5", "not '1.5'"},
                                    {"demo --seed -1", "not '-1'"},
                                    {"demo --seed 18446744073709551616", "--seed takes"},
                                    {"demo --loss 101", "--loss takes a number from 0 to 100"},
                                    {"demo --loss nan", "not 'nan'"},
                                    {"demo --latency 50ms", "not '50ms'"},
                                    {"demo --jitter=", "--jitter takes"},
                                    {"demo --json --ticks", "--ticks needs a value"},
                                    {"demo --json=yes", "--json takes no value"},
                                    {"demo --help=me", "--help takes no value"},
                                    {"demo --json --fast", "no option '--fast'"},
                                    {"demo -x", "no option '-x'"},
                                    {"demo extra", "no argument 'extra'"},
                                    {"demo \033[2J", "no argument '?[2J'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const command_result result = run_command(cases[i][0]);
        cr_expect(result.status == 2 && !result.out[0] && strstr(result.err, cases[i][1]), "'%s' gave %d: %s",
                  cases[i][0], result.status, result.err);
    }
}

Test(demo, prints_help_on_standard_output) {
    const char *const cases[][2] = {{"--help", "demo"}, {"demo --help", "--loss PERCENT"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const command_result result = run_command(cases[i][0]);
        cr_assert_eq(result.status, 0);
        cr_assert_not_null(strstr(result.out, cases[i][1]));
        cr_assert_str_empty(result.err);
    }
}

Test(demo, reports_its_game_mode_and_seed) {
    json_t *peers = require_report("demo --json --ticks 5 --seed 7", 0);
    json_t *served = require_report("demo --json --ticks 5 --mode server --seed 18446744073709551615", 0);
    require_members(peers, "{\"game\": \"arena\", \"mode\": \"peer\", \"seed\": 7, \"confirmed\": true}");
    require_members(served, "{\"mode\": \"server\", \"seed\": \"18446744073709551615\", \"confirmed\": true}");
    const char *const keys[] = {"rollbacks",
                                "mean_depth",
                                "max_depth",
                                "waits",
                                "bytes_per_second",
                                "packets_per_second",
                                "bytes_received_per_second",
                                "late_inputs"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cr_expect(json_is_number(json_object_get(json_array_get(json_object_get(served, "peers"), 0), keys[i])), "%s",
                  keys[i]);
    }
    json_decref(peers);
    json_decref(served);
}
