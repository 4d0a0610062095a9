/* What `treering host`, `join` and `serve` make of a match that goes wrong, as real processes on loopback. A process
 * that is suspended for longer than the timeout is cut off from the rest. */
#include "support/expect.h"
#include "support/live.h"

#include <signal.h>
#include <string.h>

#define GAME "--game none.so"
#define STARTED "seats are connected"
#define CONFIRMED "{\"finished\": true, \"confirmed\": true}"

TestSuite(result_command, .init = live_set_up, .fini = live_tear_down);

static void require_unconfirmed(process *p, const char *reason, const char *members) {
    await_words(p, "the result is unconfirmed: ");
    await_words(p, reason);
    json_t *report = await_report(p, 1, members);
    require_members(report, "{\"confirmed\": false}");
    json_decref(report);
}

Test(result_command, two_players_who_lose_each_other_both_exit_with_1) {
    process *host = start_listener("host", "--ticks 180 " GAME);
    process *joiner = start_joiner(GAME);
    await_words(host, STARTED);
    await_words(joiner, STARTED);
    kill(joiner->id, SIGSTOP);
    require_unconfirmed(host, "no majority", "{\"finished\": true, \"absent\": [2]}");
    kill(joiner->id, SIGCONT);
    require_unconfirmed(joiner, "no majority", "{\"finished\": true, \"absent\": [1]}");
}

Test(result_command, a_host_and_a_joiner_that_were_cut_off_find_their_way_back_to_the_majority) {
    process *players[5] = {start_listener("host", "--seats 5 --ticks 720 " GAME)};
    for (size_t i = 1; i < 5; i++) {
        players[i] = start_joiner(i == 1 ? "--record a.replay " GAME : GAME);
    }
    for (size_t i = 0; i < 5; i++) {
        await_words(players[i], STARTED);
    }
    kill(players[0]->id, SIGSTOP);
    kill(players[1]->id, SIGSTOP);
    await_words(players[2], "seat 1 has disconnected");
    for (size_t i = 0; i < 2; i++) {
        kill(players[i]->id, SIGCONT);
    }
    await_words(players[0], "has gone on with a majority");
    await_words(players[1], "has gone on with a majority");
    json_t *first = await_report(players[0], 0, "{\"confirmed\": true, \"absent\": [], \"seat\": 1}");
    for (size_t i = 1; i < 5; i++) {
        json_t *report = await_report(players[i], 0, "{\"confirmed\": true, \"absent\": []}");
        cr_assert(json_equal(json_object_get(report, "checksum"), json_object_get(first, "checksum")));
        json_decref(report);
    }
    require_command("verify a.replay " GAME, 0, json_string_value(json_object_get(first, "checksum")));
    json_decref(first);
}

Test(result_command, a_spectator_is_told_when_the_players_have_left_before_the_end) {
    process *host = start_listener("host", "--ticks 18000 " GAME);
    process *joiner = start_joiner(GAME);
    process *spectator = start_joiner("--spectate " GAME);
    await_words(spectator, "following seat");
    kill(joiner->id, SIGINT);
    await_words(host, "seat 2 has disconnected");
    kill(host->id, SIGINT);
    require_unconfirmed(spectator, "every player has left", "{\"finished\": false}");
    json_decref(await_report(host, 0, "{\"finished\": false, \"confirmed\": false}"));
}

Test(result_command, a_server_that_stops_early_leaves_its_players_unconfirmed_unless_the_match_is_endless) {
    const char *const options[] = {"--ticks 18000 " GAME, "--ticks 18000 --relay " GAME, GAME, "--relay " GAME};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        process *server = start_listener("serve", options[i]);
        process *joiner = start_joiner(GAME);
        await_words(joiner, i % 2 ? "following the server" : "playing seat");
        kill(server->id, SIGINT);
        json_decref(await_report(server, 0, "{\"confirmed\": false}"));
        json_decref(await_report(joiner, i < 2, "{\"finished\": false, \"confirmed\": false}"));
    }
}

Test(result_command, a_player_that_a_relay_turns_out_of_an_endless_match_exits_with_1) {
    start_listener("serve", "--relay " GAME);
    process *first = start_joiner("--seat 1 " GAME);
    await_words(first, "seat 1 has joined");
    start_joiner("--seat 1 " GAME);
    require_unconfirmed(first, "another connection has taken the seat", "{\"finished\": false}");
}

Test(result_command, a_client_that_sleeps_with_its_server_for_longer_than_it_would_wait_calls_again) {
    process *server = start_listener("serve", "--ticks 900 " GAME);
    process *client = start_joiner("--wait 7 " GAME);
    await_words(client, "playing seat");
    kill(client->id, SIGSTOP);
    kill(server->id, SIGSTOP);
    sleep_ms(8000);
    kill(client->id, SIGCONT);
    await_words(client, "the server is lost");
    kill(server->id, SIGCONT);
    json_decref(await_report(client, 0, CONFIRMED));
    json_decref(await_report(server, 0, CONFIRMED));
}
