/* --threads, --trace and --full-rollbacks, and the calls in a report. */
#include "support/command.h"
#include "support/sandbox.h"
#include "support/scratch.h"

#include <string.h>
#include <unistd.h>

#define DEMO "demo --game herd.so --ticks 40 "
#define SYSTEM_NAME "w\"a\\l?k? é"
enum { COWS = 2000 };

static void set_up(void) {
    scratch_enter();
    require(symlink(HERD_GAME, "herd.so") == 0, "the game cannot be linked");
}

static void tear_down(void) {
    kill_commands();
    scratch_leave();
}

TestSuite(engine, .init = set_up, .fini = tear_down);

static json_int_t number_at(const json_t *object, const char *key) {
    require(json_is_integer(json_object_get(object, key)), "there is no number '%s'", key);
    return json_integer_value(json_object_get(object, key));
}

static bool has_text(const json_t *object, const char *key, const char *text) {
    const char *found = json_string_value(json_object_get(object, key));
    return found && strcmp(found, text) == 0;
}

static const json_t *only_system(const json_t *report) {
    const json_t *systems = json_object_get(report, "systems");
    require_equal(json_array_size(systems), 1);
    require(has_text(json_array_get(systems, 0), "name", SYSTEM_NAME), "the system has another name");
    return json_array_get(systems, 0);
}

typedef struct trace_totals {
    json_int_t new_ticks, rerun_ticks, rollbacks, rerun_calls, reused_calls;
} trace_totals;

/* In nanoseconds. */
static long long time_of(const json_t *event, const char *key) {
    require(json_is_number(json_object_get(event, key)), "an event has no '%s'", key);
    return (long long)(json_number_value(json_object_get(event, key)) * 1000 + 0.25);
}

/* An event is written when it ends, so the one around it is the next of that category. */
static void require_within(const json_t *events, size_t index, const char *category) {
    const json_t *inner = json_array_get(events, index);
    const json_t *outer = inner;
    while (outer && !has_text(outer, "cat", category)) {
        outer = json_array_get(events, ++index);
    }
    require(outer && number_at(outer, "tid") == number_at(inner, "tid") &&
                time_of(outer, "ts") <= time_of(inner, "ts") &&
                time_of(inner, "ts") + time_of(inner, "dur") <= time_of(outer, "ts") + time_of(outer, "dur"),
            "an event lies in no %s", category);
}

/* Adds up the events on the track of that name. */
static trace_totals read_trace(const char *path, const char *track) {
    json_error_t error;
    json_t *trace = json_load_file(path, 0, &error);
    require(trace, "%s: %s", path, error.text);
    const json_t *events = json_object_get(trace, "traceEvents");
    trace_totals totals = {0};
    json_int_t tid = -1;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const json_t *args = json_object_get(event, "args");
        const bool rerun = json_is_true(json_object_get(args, "rerun"));
        if (has_text(event, "name", "thread_name") && has_text(args, "name", track)) {
            tid = number_at(event, "tid");
        } else if (!has_text(event, "ph", "X") || number_at(event, "tid") != tid) {
            continue;
        } else if (has_text(event, "cat", "system")) {
            require(has_text(event, "name", SYSTEM_NAME), "the system has another name");
            require_within(events, i, "tick");
            totals.rerun_calls += rerun ? number_at(args, "calls") : 0;
            totals.reused_calls += number_at(args, "reused");
        } else if (has_text(event, "cat", "rollback")) {
            totals.rollbacks++;
        } else if (rerun) {
            require_within(events, i, "rollback");
            totals.rerun_ticks++;
        } else {
            require_equal(number_at(args, "tick"), ++totals.new_ticks);
        }
    }
    json_decref(trace);
    return totals;
}

Test(engine, a_trace_has_the_ticks_rollbacks_and_calls_that_the_report_counts) {
    json_t *report = require_report(DEMO "--json --trace t.json", 0);
    const json_t *system = only_system(report);
    const trace_totals seats[] = {read_trace("t.json", "seat 1"), read_trace("t.json", "seat 2")};
    for (size_t i = 0; i < COUNT_OF(seats); i++) {
        require_equal(seats[i].new_ticks, 40);
        require_equal(seats[i].rollbacks, number_at(json_array_get(json_object_get(report, "peers"), i), "rollbacks"));
        require_equal(seats[i].rerun_calls + seats[i].reused_calls, seats[i].rerun_ticks * COWS);
    }
    require_equal(seats[0].rerun_calls + seats[1].rerun_calls, number_at(system, "rerun"));
    require_equal(seats[0].reused_calls + seats[1].reused_calls, number_at(system, "reused"));
    const json_t *causes = json_object_get(system, "causes");
    require_equal(json_object_size(causes), TR_RERUN_CAUSES);
    require_equal(number_at(causes, "input") + number_at(causes, "own_terms"), number_at(system, "rerun"));
    require(number_at(causes, "input") > 0 && number_at(system, "reused") > 100 * number_at(system, "rerun"),
            "too little was reused");
    json_decref(report);
}

Test(engine, full_rollbacks_reuse_nothing_and_give_the_same_result) {
    json_t *usual = require_report(DEMO "--json", 0);
    json_t *full = require_report(DEMO "--json --full-rollbacks", 0);
    const json_int_t calls = number_at(only_system(usual), "rerun") + number_at(only_system(usual), "reused");
    require(json_equal(json_object_get(usual, "peers"), json_object_get(full, "peers")), "the peers differ");
    require_equal(number_at(only_system(full), "reused"), 0);
    require_equal(number_at(json_object_get(only_system(full), "causes"), "all"), calls);
    char row[128];
    (void)snprintf(row, sizeof row, SYSTEM_NAME "    %12d  %12lld  all %lld\n", 0, calls, calls);
    require_command(DEMO "--full-rollbacks", 0, row);
    json_decref(usual);
    json_decref(full);
}

Test(engine, a_game_without_entity_systems_reports_no_calls) {
    json_t *report = require_report("demo --ticks 40 --json", 0);
    require_members(report, "{\"systems\": []}");
    json_decref(report);
    require(!strstr(require_command("demo --ticks 40", 0, "agrees").out, "calls"), "there is a table of calls");
}

Test(engine, a_server_and_a_replay_have_tracks_of_their_own) {
    require_command(DEMO "--mode server --trace t.json --record k", 0, "has converged");
    require_equal(read_trace("t.json", "server").new_ticks, 40);
    require_command("verify k --game herd.so --trace v.json", 0, "Ticks 0 to 40 ");
    require_equal(read_trace("v.json", "replay").new_ticks, 40);
}

Test(engine, an_earlier_trace_is_kept_even_behind_a_link) {
    require_equal(run_shell("echo mine >t.json && echo too >u.json && ln -s u.json link").status, 0);
    cr_assert_str_eq(require_command(DEMO "--trace t.json", 0, "agrees").err,
                     "treering: the earlier 't.json' is kept as 't.1.json'\n");
    require_command(DEMO "--trace link", 0, "agrees");
    cr_assert_str_eq(run_shell("test -L link && cat t.1.json u.1.json").out, "mine\ntoo\n");
    require_equal(read_trace("u.json", "seat 1").new_ticks, 40);
}

Test(engine, a_trace_can_be_piped_but_may_not_be_another_file_of_the_command) {
    require_equal(run_shell("\"$TREERING\" " DEMO "--trace /dev/fd/3 3>&1 >/dev/null | cat >p").status, 0);
    require_equal(read_trace("p", "seat 2").new_ticks, 40);
    require_command(DEMO "--record k --trace ./k", 2, "are the same file");
    require_command(DEMO "--trace herd.so", 2, "are the same file");
    require_command(DEMO "--trace /dev/stderr", 2, "standard error");
    require_command(DEMO "--trace -", 2, "./-");
    require_command(DEMO "--trace missing/t.json", 2, "cannot write 'missing/t.json'");
}

Test(engine, a_trace_that_fails_is_reported_once_and_the_match_goes_on) {
    const command_result result = run_command(DEMO "--trace /dev/full");
    require(result.status == 2 && strstr(result.out, "Every peer agrees"), "%d: %s", result.status, result.out);
    cr_assert_str_eq(result.err, "treering: cannot write the trace '/dev/full': No space left on device\n");
}

Test(engine, a_count_of_threads_outside_the_limits_is_refused) {
    require_command(DEMO "--threads 0", 2, "from 1 to 256");
    require_command(DEMO "--threads 257", 2, "from 1 to 256");
}

#if HAS_THREADS
static void require_threads(const command_result *result) {
    require(result->status == 0 && strstr(result->err, "two calls ran at once"), "%d: %s", result->status, result->err);
}

Test(engine, threads_run_calls_at_once_and_change_no_output) {
    require_command(DEMO "--record k", 0, "agrees");
    static const char *const commands[] = {DEMO, DEMO "--mode server", "verify k --game herd.so",
                                           "dump k --game herd.so --tick 5"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char line[256];
        (void)snprintf(line, sizeof line,
                       "\"$TREERING\" %s >1 && \"$TREERING\" %s --threads %d --game-arg w >n && cmp 1 n", commands[i],
                       commands[i], i % 2 ? 7 : 2);
        const command_result result = run_shell(line);
        require_threads(&result);
    }
}

Test(engine, the_check_takes_threads_and_finds_a_system_that_depends_on_them) {
    require_command("check --game herd.so --ticks 20 --threads 2", 0, "passed");
    require_command("check --game herd.so --ticks 20 --game-arg t", 0, "passed");
    require_command("check --game herd.so --ticks 100000 --game-arg t --threads 2", 1, "--threads 2");
}
#endif

#if HAS_THREADS && HAS_UDP
#define LIVE "--game herd.so --game-arg w --threads 2 --key " KEY " "
#define KEY "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

Test(engine, a_server_takes_threads_and_a_trace) {
    const command_result result = run_command("serve " LIVE "--port 0 --min-clients 0 --ticks 10 --trace t.json");
    require_threads(&result);
    require_equal(read_trace("t.json", "server").new_ticks, 10);
}

Test(engine, a_host_and_a_joiner_take_all_the_options_and_report_their_calls) {
    process *peers[2] = {start_command("host " LIVE "--port 0 --ticks 60 --latency 80 --json --trace t.json")};
    const command_result listening = await_words(peers[0], "listening on ");
    char address[32];
    require_equal(sscanf(strstr(listening.err, "listening on "), "listening on %31s", address), 1);
    peers[1] = start_command("join %s " LIVE "--latency 80 --full-rollbacks --trace u.json", address);
    const command_result results[] = {await_exit(peers[0]), await_exit(peers[1])};
    require_threads(&results[0]);
    require_threads(&results[1]);
    json_t *report = json_loads(results[0].out, 0, NULL);
    require_equal(number_at(only_system(report), "reused"), read_trace("t.json", "seat 1").reused_calls);
    json_decref(report);
    const trace_totals joiner = read_trace("u.json", "seat 2");
    require(joiner.rerun_calls > 0 && joiner.reused_calls == 0 && strstr(results[1].out, "  all "), "%s",
            results[1].out);
}

Test(engine, a_match_that_never_starts_leaves_an_earlier_trace_alone) {
    require_equal(run_shell("echo mine >t.json").status, 0);
    require_equal(run_command("host " LIVE "--port 0 --wait 0.1 --trace t.json").status, 1);
    cr_assert_str_eq(run_shell("ls; cat t.json").out, "herd.so\nt.json\nmine\n");
}
#endif
