/* What `host`, `serve` and `join` do to files, and with their secrets, when their surroundings go wrong. */
#include "support/expect.h"
#include "support/live.h"
#include "support/sandbox.h"
#include "support/scratch.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define SERVE "\"$TREERING\" serve --port 0 --min-clients 0 --game none.so "

TestSuite(live_outputs, .init = live_set_up, .fini = live_tear_down);

static void require_whole(const char *path, const char *words) {
    char arguments[64];
    (void)snprintf(arguments, sizeof arguments, "verify %s --game none.so", path);
    cr_assert_str_empty(require_command(arguments, 0, words).err);
}

Test(live_outputs, a_match_that_never_starts_leaves_the_earlier_recording_alone) {
    require_equal(run_shell("echo mine >k.replay").status, 0);
    require_failure(start_listener("host", "--wait 0.2 --record k.replay"), 1, "did not start");
    require_failure(start_listener("serve", "--wait 0.2 --record k.replay"), 1, "did not start");
    cr_assert_str_eq(run_shell("ls; cat k.replay").out, "k.replay\nnone.so\nmine\n");
}

Test(live_outputs, the_ticks_before_a_crash_outlive_the_next_run) {
    const char *options = "--min-clients 0 --game none.so --record k.replay";
    process *server = start_listener("serve", options);
    await_ticks_in("k.replay");
    kill_command(server);
    require_equal(run_shell("cp k.replay copy").status, 0);
    await_words(start_listener("serve", options), "the earlier 'k.replay' is kept as 'k.1.replay'");
    require_equal(run_shell("cmp k.1.replay copy").status, 0);
}

Test(live_outputs, a_path_that_another_process_records_to_is_refused) {
    process *host = start_listener("host", "--ticks 120 --game none.so --record k.replay");
    process *spectator = start_joiner("--game none.so --spectate --record k.replay");
    require_failure(start_command("serve --port 0 --wait 1 --record k.replay"), 2, "another recording");
    require_failure(start_joiner("--game none.so --seat 2 --record k.replay"), 2, "another recording");
    start_joiner("--game none.so --seat 2 --wait 100");
    await_words(spectator, "another recording");
    json_decref(await_report(spectator, 2, "{\"finished\": true}"));
    json_decref(await_report(host, 0, "{\"finished\": true}"));
    require_whole("k.replay", "Ticks 0 to 120 ");
}

Test(live_outputs, a_spectator_that_gets_a_new_state_records_on_and_keeps_what_it_had) {
    process *host = start_listener("host", "--ticks 18000 --game none.so");
    start_joiner("--game none.so");
    await_words(host, "seats are connected");
    process *spectator = start_joiner("--game none.so --spectate --record k");
    await_ticks_in("k");
    kill(spectator->id, SIGSTOP);
    sleep_ms(7000);
    kill(spectator->id, SIGCONT);
    await_words(spectator, "is kept as 'k.1'");
    kill(spectator->id, SIGTERM);
    json_decref(await_report(spectator, 0, "{\"finished\": false}"));
    require_whole("k.1", "as recorded");
    require_whole("k", "as recorded");
}

Test(live_outputs, a_joiner_that_could_not_record_takes_no_seat) {
    require_command("join 127.0.0.1:1 --wait 1 --record nowhere/a --key "
                    "0000000000000000000000000000000000000000000000000000000000000000",
                    2, "nowhere/a");
}

static process *start_with_little_room(const char *command, const char *options) {
    struct rlimit usual;
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2048, usual.rlim_max});
    process *p = start_listener(command, options);
    setrlimit(RLIMIT_FSIZE, &usual);
    return p;
}

static void require_warning_and_report(process *p) {
    await_words(p, "File too large");
    kill(p->id, SIGTERM);
    json_decref(await_report(p, 2, "{\"finished\": false}"));
}

Test(live_outputs, a_server_warns_of_a_full_disk_at_once_and_still_reports) {
    require_warning_and_report(
        start_with_little_room("serve", "--min-clients 0 --ticks 900 --game none.so --record a"));
}

Test(live_outputs, a_peer_warns_of_a_full_disk_at_once_and_still_reports) {
    process *host = start_with_little_room("host", "--ticks 900 --game none.so --record a");
    start_joiner("--game none.so");
    require_warning_and_report(host);
}

Test(live_outputs, closed_standard_descriptors_leave_a_whole_replay_with_no_key) {
    require_equal(run_shell(SERVE "--ticks 10 --record s <&- >&- 2>&-").status, 0);
    require_whole("s", "Ticks 0 to 10 ");
    require_equal(run_shell("grep -q join s").status, 1);
}

Test(live_outputs, a_server_outlives_the_reader_of_its_output) {
    cr_assert(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    run_shell("{ sleep 0.3; " SERVE "--ticks 30 --record s 2>&1; } | true");
    require_whole("s", "Ticks 0 to 30 ");
}

Test(live_outputs, a_hangup_stops_a_server_cleanly_unless_it_is_under_nohup) {
    cr_assert(signal(SIGHUP, SIG_DFL) != SIG_ERR);
    process *server = start_listener("serve", "--min-clients 0 --game none.so --record s");
    await_words(server, "has started");
    sleep_ms(300);
    kill(server->id, SIGHUP);
    json_decref(await_report(server, 0, "{\"finished\": false}"));
    require_whole("s", "as recorded");
    cr_assert(signal(SIGHUP, SIG_IGN) != SIG_ERR);
    server = start_listener("serve", "--min-clients 0 --game none.so --ticks 60");
    kill(server->id, SIGHUP);
    json_decref(await_report(server, 0, "{\"finished\": true}"));
}

Test(live_outputs, an_invitation_keeps_the_key_out_of_the_arguments) {
    const char *const commands[] = {"host", "serve --seats 1"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const command_result invited = await_words(start_command("%s --port 0 --game none.so", commands[i]), ".so\n");
        const char *line = strstr(invited.out, "\n  TREERING_KEY=");
        cr_assert(line && !strstr(invited.out, "--key"), "%s", invited.out);
        char key[65];
        (void)snprintf(key, sizeof key, "%.64s", strchr(line, '=') + 1);
        cr_assert_null(strstr(strstr(line, " join "), key));
    }
}

Test(live_outputs, only_a_joiner_takes_its_key_from_the_environment) {
    cr_assert(setenv("TREERING_KEY", "12", 1) == 0);
    require_command("join 127.0.0.1:1", 2, "TREERING_KEY: a key is 64 hexadecimal digits, not 2");
    require_command("host --port 0 --wait 0", 1, "To join");
    start_listener("host", "--ticks 5");
    json_decref(await_report(start_joiner(""), 0, "{\"finished\": true}"));
}

Test(live_outputs, each_server_has_a_fresh_seed_that_it_prints_and_that_repeats_the_match) {
    json_t *reports[3];
    char options[96] = "--min-clients 0 --ticks 1";
    for (size_t i = 0; i < 3; i++) {
        process *server = start_listener("serve", options);
        const command_result printed = await_words(server, "}");
        reports[i] = await_report(server, 0, "{\"finished\": true}");
        const json_int_t seed = json_integer_value(json_object_get(reports[i], "seed"));
        if (i == 1) {
            (void)snprintf(options + strlen(options), 40, " --seed %" JSON_INTEGER_FORMAT, seed);
            cr_assert_not_null(strstr(printed.err, strstr(options, "--seed")));
        }
    }
    cr_assert_not(json_equal(json_object_get(reports[0], "checksum"), json_object_get(reports[1], "checksum")));
    cr_assert(json_equal(reports[1], reports[2]));
    for (size_t i = 0; i < 3; i++) {
        json_decref(reports[i]);
    }
}

Test(live_outputs, each_host_has_a_fresh_seed) {
    const command_result first = run_command("host --port 0 --wait 0");
    const command_result second = run_command("host --port 0 --wait 0");
    cr_assert(strstr(first.err, "--seed ") && strstr(second.err, "--seed "));
    cr_assert_str_neq(strstr(first.err, "--seed "), strstr(second.err, "--seed "));
}

Test(live_outputs, a_desync_keeps_the_states_of_an_earlier_one) {
    link_planted("clock");
    require_equal(run_shell("echo mine >desync-1-2-ours.snapshot").status, 0);
    process *host = start_listener("host", "--ticks 18000 --game clock.so");
    start_joiner("--game clock.so");
    await_words(host, "saved both states");
    cr_assert_str_eq(run_shell("cat desync-1-2-ours.1.snapshot").out, "mine\n");
}
