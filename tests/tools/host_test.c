/* `treering host` and `join`, as real processes on loopback. A test waits for what they print, and a sleep only makes
 * the case that it is after more likely. */
#include "support/expect.h"
#include "support/live.h"
#include "support/scratch.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define POOR "--latency 80 --jitter 10 --loss 10"
#define STARTED "seats are connected"
/* Longer than any test that stops it. */
#define LONG_MATCH "--ticks 18000"

TestSuite(host, .init = live_set_up, .fini = live_tear_down);

static process *host(const char *options) {
    return start_listener("host", options);
}

/* A socket that answers nothing. */
static int hold_a_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int held = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    require(held >= 0 && bind(held, (struct sockaddr *)&address, size) == 0 &&
                getsockname(held, (struct sockaddr *)&address, &size) == 0,
            "cannot bind to a port");
    live_port = ntohs(address.sin_port);
    return held;
}

typedef struct ending {
    char checksum[17];
    json_int_t seat, tick, max_depth;
} ending;

static ending require_ending(process *p, int status, const char *members) {
    json_t *report = await_report(p, status, members);
    ending end = {.seat = json_integer_value(json_object_get(report, "seat")),
                  .tick = json_integer_value(json_object_get(report, "tick")),
                  .max_depth = json_integer_value(json_object_get(report, "max_depth"))};
    const char *checksum = json_string_value(json_object_get(report, "checksum"));
    (void)snprintf(end.checksum, sizeof end.checksum, "%s", checksum ? checksum : "");
    json_decref(report);
    return end;
}

/* All finish with one checksum, and between them hold the seats from 1 on. Gives the first's ending, with the
 * deepest rollback of all: one that starts late hears the others early. */
static ending require_agreement(process *const *players, size_t count) {
    ending first = {0};
    uint32_t seats = 0;
    for (size_t i = 0; i < count; i++) {
        const ending end = require_ending(
            players[i], 0, "{\"confirmed\": true, \"finished\": true, \"desync\": false, \"absent\": []}");
        first = i ? first : end;
        require(strspn(end.checksum, "0123456789abcdef") == 16 && strcmp(end.checksum, first.checksum) == 0,
                "one ends on '%s' and another on '%s'", first.checksum, end.checksum);
        first.max_depth = end.max_depth > first.max_depth ? end.max_depth : first.max_depth;
        seats |= 1U << end.seat;
    }
    require(seats == (2U << count) - 2, "the seats taken are %#x, as bits", seats);
    return first;
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

Test(host, four_processes_agree_under_loss_and_delay) {
    process *players[4] = {host("--peers 4 --ticks 180 --seed 5 --record a.replay " POOR)};
    for (size_t i = 1; i < 4; i++) {
        players[i] = start_joiner(POOR);
    }
    const ending end = require_agreement(players, 4);
    cr_assert_eq(end.tick, 180);
    cr_assert_geq(end.max_depth, 4, "80 ms should take more than four ticks");
    require_command("verify a.replay", 0, end.checksum);
}

Test(host, a_killed_process_rejoins_with_the_same_command_and_all_agree) {
    process *players[4] = {host("--peers 4 --ticks 720 " POOR), start_joiner(POOR), start_joiner(POOR),
                           start_joiner("--record a.replay " POOR)};
    await_words(players[3], STARTED);
    sleep_ms(1000);
    kill_command(players[3]);
    players[3] = start_joiner("--record a.replay " POOR);
    await_words(players[0], "has disconnected after tick");
    await_words(players[0], "joins at tick");
    require_command("verify a.replay", 0, require_agreement(players, 4).checksum);
}

Test(host, a_process_killed_before_the_start_gets_its_seat_again) {
    const char *options = "--game none.so --seat 2 --wait 100";
    process *players[3] = {host("--peers 3 --ticks 240 --game none.so"), start_joiner(options)};
    sleep_ms(1000);
    kill_command(players[1]);
    players[1] = start_joiner(options);
    players[2] = start_joiner("--game none.so --seat 3 --wait 100");
    require_agreement(players, 3);
}

Test(host, joiners_may_start_before_the_host) {
    const int held = hold_a_port();
    process *players[3] = {NULL, start_joiner("--wait 100"), start_joiner("--wait 100")};
    sleep_ms(700);
    close(held);
    players[0] = start_command("host --json --peers 3 --ticks 30 --port %d --key %s", live_port, live_key);
    require_agreement(players, 3);
}

Test(host, a_spectator_ends_on_the_players_checksum) {
    process *players[2] = {host("--ticks 300")};
    process *spectator = start_joiner("--spectate --record a.replay");
    sleep_ms(500);
    players[1] = start_joiner("--seat 2");
    const ending played = require_agreement(players, 2);
    const ending watched = require_ending(spectator, 0, "{\"finished\": true, \"seat\": null}");
    cr_assert_str_eq(watched.checksum, played.checksum);
    require_command("verify a.replay", 0, played.checksum);
}

Test(host, without_a_key_it_prints_a_command_that_joins) {
    require(rename("none.so", "Bo's.so") == 0, "cannot rename the game");
    process *first = start_command("host --port 0 --ticks 30 --game Bo's.so");
    const command_result invitation = await_words(first, ".so'\n");
    const command_result joined = run_shell(strchr(invitation.out, '\n'));
    const command_result hosted = await_exit(first);
    require(joined.status == 0 && hosted.status == 0, "%s%s", joined.err, hosted.err);
    cr_assert_not_null(strstr(joined.out, "planted, seat 2: finished at tick 30, confirmed;"));
    cr_assert_str_eq(strstr(joined.out, "\nchecksum "), strstr(hosted.out, "\nchecksum "));
}

Test(host, a_key_file_may_be_saved_as_editors_and_tools_save_it) {
    char texts[3][128];
    process *players[4] = {host("--peers 4 --ticks 30 --game none.so")};
    (void)snprintf(texts[0], sizeof texts[0], "\xef\xbb\xbf%s\r\n", live_key);
    (void)snprintf(texts[1], sizeof texts[1], "\n  %.60s\n%s \t\n\n", live_key, live_key + 60);
    for (size_t i = 0; i < sizeof live_key; i++) {
        texts[2][i] = (char)toupper(live_key[i]);
    }
    for (size_t i = 0; i < 3; i++) {
        const char path[] = {(char)('a' + i), '\0'};
        write_file(path, texts[i]);
        players[i + 1] = start_command("join 127.0.0.1:%d --json --game none.so --key-file %s", live_port, path);
    }
    require_agreement(players, 4);
}

Test(host, a_wrong_key_or_game_is_named_and_takes_no_seat) {
    char wrong[65];
    make_key(wrong);
    link_planted("seconds");
    process *players[2] = {host("--ticks 30 --game none.so")};
    require_failure(start_command("join 127.0.0.1:%d --game none.so --key %s", live_port, wrong), 1, "wrong key");
    require_failure(start_joiner(""), 1, "plays a different game, 'planted' and not 'arena'");
    require_failure(start_joiner("--game seconds.so --seat 2"), 1, "cannot join: seat 1 has a different first state");
    require_failure(start_joiner("--game none.so --seat 3"), 1, "the match has no seat 3");
    require_failure(start_joiner("--game none.so --seat 1"), 1, "seat 1 is taken");
    const command_result so_far = await_words(players[0], "refused: seat 2 has a different first state");
    cr_assert_null(strstr(so_far.err, STARTED));
    players[1] = start_joiner("--game none.so");
    require_agreement(players, 2);
}

Test(host, a_full_match_turns_a_player_away) {
    host(LONG_MATCH " --game none.so");
    await_words(start_joiner("--game none.so"), STARTED);
    process *named = start_joiner("--game none.so --seat 2 --wait 4");
    require_failure(start_joiner("--game none.so --wait 4"), 1, "is full");
    require_failure(named, 1, "seat 2 did not come free within 4 s");
}

Test(host, waiting_is_bounded) {
    const int held = hold_a_port();
    require_failure(start_joiner("--wait 0.5"), 1, "nobody answered at 127.0.0.1:");
    close(held);
    require_failure(host("--peers 3 --wait 0.5"), 1, "did not start within 0.5 s; still waiting for seats 2, 3");
}

Test(host, a_joiner_on_loopback_says_why_a_third_player_may_not_reach_it) {
    process *first = host("--peers 3 --game none.so");
    require_failure(start_joiner("--game none.so --wait 3"), 1, "add --bind 0.0.0.0 here too");
    kill(first->id, SIGINT);
}

Test(host, a_port_in_use_is_named) {
    const int held = hold_a_port();
    require_failure(start_command("host --port %d", live_port), 2, "the port is taken");
    close(held);
}

Test(host, a_signal_stops_it_with_a_report_and_a_whole_replay) {
    process *first = host(LONG_MATCH " --game none.so --record a.replay");
    process *second = start_joiner("--game none.so");
    await_words(first, STARTED);
    await_words(second, STARTED);
    sleep_ms(300);
    kill(second->id, SIGINT);
    require_ending(second, 0, "{\"finished\": false, \"seat\": 2}");
    await_words(first, "seat 2 has disconnected");
    kill(first->id, SIGTERM);
    const ending end = require_ending(first, 0, "{\"finished\": false, \"absent\": [2]}");
    cr_assert_str_empty(require_command("verify a.replay --game none.so", 0, end.checksum).err);
}

Test(host, a_signal_stops_it_while_it_waits) {
    process *alone = host("--ticks 0");
    kill(alone->id, SIGTERM);
    require_ending(alone, 0, "{\"finished\": false, \"confirmed\": false, \"checksum\": null}");
}

Test(host, a_desync_fails_both_and_leaves_states_to_compare) {
    link_planted("clock");
    process *players[2] = {host(LONG_MATCH " --game clock.so"), start_joiner("--game clock.so")};
    for (size_t i = 0; i < 2; i++) {
        await_words(players[i], "differs in Unit, Stats");
        await_words(players[i], i ? "treering view ./desync-2-1-ours.snapshot ./desync-2-1-theirs.snapshot\n"
                                  : "treering view ./desync-1-2-ours.snapshot ./desync-1-2-theirs.snapshot\n");
        require_ending(players[i], 1, "{\"desync\": true, \"finished\": false}");
    }
    require_command("diff desync-1-2-ours.snapshot desync-1-2-theirs.snapshot", 1, "/Unit[1002].Stats luck");
    cr_assert_eq(run_command("diff desync-1-2-ours.snapshot desync-2-1-theirs.snapshot").status, 0);
}

Test(host, bad_usage_exits_with_2_and_never_repeats_the_key) {
    char text[5000] = "";
    write_file("empty", text);
    write_file("wide", "\xff\xfe");
    write_file("long", memset(text, 'a', sizeof text - 1));
    require_failure(start_command("host --key %s0", live_key), 2, "--key: a key is 64 hexadecimal digits, not 65");
    require_failure(start_command("host --key %sg", live_key), 2, "byte 65 is not one");
    require_failure(start_command("host --key %s --key-file empty", live_key), 2, "not both");
    require_failure(start_command("join 127.0.0.1 --key %s", live_key), 2, "is not HOST:PORT");
    require_failure(start_command("join 127.0.0.1 --key %s --seat 2 --spectate", live_key), 2, "not both");
    require_failure(host("--record nowhere/a.replay"), 2, "nowhere/a.replay");
    const char *const cases[][2] = {{"host --key-file empty", "empty: a key is 64 hexadecimal digits, not 0"},
                                    {"host --key-file wide", "in ASCII or UTF-8"},
                                    {"host --key-file long", "too long to be a key"},
                                    {"host --key-file missing", "cannot read the key from 'missing'"},
                                    {"host --key-file .", "Is a directory"},
                                    {"host --failures nowhere", "cannot write into 'nowhere'"},
                                    {"host --port 65536", "--port takes"},
                                    {"host --peers 1", "--peers takes"},
                                    {"join", "join needs HOST:PORT"},
                                    {"join 127.0.0.1", "needs the match's key"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_command(cases[i][0], 2, cases[i][1]);
    }
}

Test(host, the_invitation_passes_the_games_argument_on) {
    require(symlink(TUNED_GAME, "tuned.so") == 0, "cannot link to the game");
    const command_result result =
        run_shell("\"$TREERING\" host --game tuned.so --game-arg \"it's 7\" --port 0 --ticks 5 --wait 30 > said & "
                  "while kill -0 $! && ! grep -qs ' join 127.0.0.1:' said; do sleep 0.1; done; "
                  "eval \"$(grep TREERING_KEY said)\" && wait $!");
    cr_assert(result.status == 0 && strstr(result.out, "seat 2: finished at tick 5"), "%s%s", result.out, result.err);
}
