/* `treering serve`, and `join` as its client, as real processes on loopback. */
#include "support/expect.h"
#include "support/live.h"
#include "support/scratch.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define POOR "--latency 40 --jitter 10 --loss 10"
#define PLAYING "playing seat"
/* Longer than any test that stops it. */
#define LONG_MATCH "--ticks 18000"

TestSuite(serve, .init = live_set_up, .fini = live_tear_down);

static process *serve(const char *options) {
    return start_listener("serve", options);
}

static process *join_with_key_of(tr_seat seat, const char *options) {
    tr_key secret;
    tr_key key;
    char hex[65];
    require(!tr_key_parse(live_key, &secret, NULL) && !tr_key_for_seat(&secret, seat, &key, NULL), "no key");
    tr_key_format(&key, hex);
    return start_command("join 127.0.0.1:%d --json --key %s %s", live_port, hex, options);
}

/* All converge, each on the view that the server lists for its seat. Gives the server's report. */
static json_t *require_convergence(process *server, process *const *clients, size_t count) {
    json_t *report = await_report(server, 0, "{\"finished\": true}");
    const json_t *views = json_object_get(report, "clients");
    uint32_t matched = 0;
    require(json_array_size(views) == count, "the server lists %zu clients", json_array_size(views));
    for (size_t i = 0; i < count; i++) {
        json_t *own = await_report(clients[i], 0, "{\"finished\": true, \"converged\": true}");
        require(json_equal(json_object_get(own, "tick"), json_object_get(report, "tick")), "the last ticks differ");
        require(json_is_integer(json_object_get(own, "rollbacks")), "a client has not counted its rollbacks");
        for (size_t j = 0; j < count; j++) {
            const json_t *view = json_array_get(views, j);
            if (json_equal(json_object_get(view, "seat"), json_object_get(own, "seat"))) {
                char *members = json_dumps(view, 0);
                require_members(own, members);
                free(members);
                matched |= 1U << j;
            }
        }
        json_decref(own);
    }
    require(matched == (1U << count) - 1, "the views that a client had are %#x, as bits", matched);
    return report;
}

static void require_replay(json_t *report) {
    const char *checksum = json_string_value(json_object_get(report, "checksum"));
    require(checksum && strlen(checksum) == 16, "the report has no checksum");
    require(!require_command("verify a.replay", 0, checksum).err[0], "the replay is not whole");
    json_decref(report);
}

Test(serve, clients_with_either_kind_of_key_converge_under_loss_and_delay) {
    process *server = serve("--peers 4 --min-clients 4 --ticks 240 --seed 5 --record a.replay " POOR);
    process *clients[4] = {join_with_key_of(3, "--seat 3 " POOR), start_joiner("--seat 4 " POOR), start_joiner(POOR),
                           start_joiner(POOR)};
    require_replay(require_convergence(server, clients, 4));
}

Test(serve, a_killed_client_comes_back_to_its_seat) {
    process *server = serve("--peers 3 --min-clients 3 --ticks 480 --record a.replay");
    process *clients[3] = {start_joiner("--seat 1"), join_with_key_of(2, "--seat 2"), start_joiner("--seat 3")};
    for (size_t i = 1; i < 3; i++) {
        await_words(clients[i], PLAYING);
        kill_command(clients[i]);
    }
    clients[1] = join_with_key_of(2, "--seat 2");
    clients[2] = start_joiner("--seat 3");
    await_words(clients[1], PLAYING " 2");
    await_words(clients[2], PLAYING " 3");
    require_replay(require_convergence(server, clients, 3));
}

Test(serve, a_signal_tells_the_clients_and_leaves_a_whole_replay) {
    process *server = serve("--record a.replay --latency 30");
    process *clients[2] = {start_joiner(""), start_joiner("")};
    await_words(clients[0], PLAYING);
    await_words(clients[1], PLAYING);
    kill(clients[0]->id, SIGINT);
    json_decref(await_report(clients[0], 0, "{\"finished\": false, \"converged\": false}"));
    await_words(server, "has left");
    kill(server->id, SIGTERM);
    await_words(clients[1], "the match has ended");
    json_decref(await_report(clients[1], 0, "{\"finished\": false, \"converged\": false}"));
    json_t *report = await_report(server, 0, "{\"finished\": false}");
    cr_assert_eq(json_array_size(json_object_get(report, "clients")), 1);
    cr_assert_gt(json_integer_value(json_object_get(report, "tick")), 0);
    require_replay(report);
}

Test(serve, a_signal_stops_it_while_it_waits) {
    process *server = serve("");
    kill(server->id, SIGINT);
    json_decref(await_report(server, 0, "{\"finished\": false, \"tick\": 0, \"clients\": []}"));
}

Test(serve, a_seats_key_takes_no_other_seat) {
    process *server = serve("--peers 2 --ticks 60 --game none.so");
    require_failure(join_with_key_of(1, "--game none.so --seat 2"), 1, "wrong key, or wrong seat for it");
    require_failure(join_with_key_of(1, "--game none.so"), 1, "a key for one seat of a server needs --seat");
    require_failure(join_with_key_of(3, "--game none.so --seat 3"), 1, "the match has no seat 3");
    cr_assert_null(strstr(await_words(server, "listening").err, "has joined"));
    process *client = join_with_key_of(1, "--game none.so --seat 1");
    json_decref(require_convergence(server, &client, 1));
}

Test(serve, without_a_key_it_prints_commands_that_join) {
    process *server = start_command("serve --port 0 --peers 2 --ticks 60");
    const command_result invitation = await_words(server, "--seat 2\n");
    const command_result joined = run_shell(strstr(invitation.out, "--seat 1\n") + strlen("--seat 1\n"));
    const command_result served = await_exit(server);
    const char *view = strstr(served.out, "seat 2: view ");
    require(joined.status == 0 && served.status == 0 && view, "%s%s%s", joined.err, served.out, served.err);
    char expected[64];
    (void)snprintf(expected, sizeof expected, "\n%.21s, ", view + strlen("seat 2: "));
    cr_assert_not_null(strstr(joined.out, expected));
    cr_assert_not_null(strstr(joined.out, "nodes, converged\n"));
    cr_assert_not_null(strstr(served.out, "\nchecksum "));
}

Test(serve, what_it_cannot_give_is_named) {
    link_planted("seconds");
    serve(LONG_MATCH " --peers 1 --game none.so");
    require_failure(start_joiner(""), 1, "plays a different game");
    require_failure(start_joiner("--game seconds.so"), 1, "cannot join: the server has a different first state");
    require_failure(start_joiner("--game none.so --spectate"), 2, "has no spectators");
    require_failure(start_joiner("--game none.so --record a.replay"), 2, "give that to `serve`");
    process *first = start_joiner("--game none.so");
    await_words(first, PLAYING);
    require_failure(start_joiner("--game none.so --wait 2"), 1, "is full\n");
    start_joiner("--game none.so --seat 1");
    require_failure(first, 1, "another connection has taken the seat");
}

Test(serve, waiting_is_bounded) {
    require_failure(serve("--wait 0.5"), 1, "did not start within 0.5 s; --min-clients is 1");
    process *server = serve("--min-clients 2 --game none.so");
    require_failure(start_joiner("--game none.so --wait 2"), 1, "did not start within 2 s");
    kill_command(server);
    server = serve("--game none.so");
    process *client = start_joiner("--game none.so --wait 3");
    await_words(client, PLAYING);
    kill(server->id, SIGSTOP);
    require_failure(client, 1, "the server has sent no new state for 3 s");
}

Test(serve, bad_usage_exits_with_2) {
    require_command("serve --peers 257", 2, "--peers takes");
    require_command("serve --peers 2 --min-clients 3", 2, "only 2 seats");
    require_command("serve --port 0 --key 12", 2, "a key is 64 hexadecimal digits");
    require_command("serve --port 0 --record nowhere/a.replay", 2, "nowhere/a.replay");
}
