/* `host --from` and `serve --from`, as real processes on loopback. */
#include "arena.h"
#include "support/expect.h"
#include "support/live.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"

#include <signal.h>
#include <string.h>

TestSuite(resume, .init = live_set_up, .fini = live_tear_down);

static uint64_t number_in(const json_t *report, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(report, key));
}

static tr_id arena_player_of(const tr_replay *replay, tr_seat seat) {
    tr_world *world = tr_replay_world(replay);
    return tr_find_child(world, tr_scene(world), PLAYER, seat);
}

/* The later replay starts from exactly the state at which the earlier file ends, and plays as recorded. */
static void require_sequel(const char *earlier, const char *later, uint64_t ticks) {
    tr_replay *before = must_open(&(tr_replay_desc){.file.path = earlier, .game = &arena_game});
    tr_replay *after = must_open(&(tr_replay_desc){.file.path = later, .game = &arena_game});
    const tr_replay_info a = tr_replay_get_info(before);
    const tr_replay_info b = tr_replay_get_info(after);
    require(a.last_tick > 0 && b.first_tick == a.last_tick && b.last_tick == a.last_tick + ticks && !b.cut,
            "%s ends at %d, and %s has %d to %d", earlier, (int)a.last_tick, later, (int)b.first_tick,
            (int)b.last_tick);
    require(a.seats == b.seats && a.setup_size == b.setup_size && memcmp(a.setup, b.setup, a.setup_size) == 0,
            "the matches differ");
    require_equal(seek_to(after, b.first_tick), seek_to(before, a.last_tick));
    verify_all(after);
    for (tr_seat seat = 1; seat <= a.seats; seat++) {
        const tr_id was = arena_player_of(before, seat);
        require(!was.bits || was.bits == arena_player_of(after, seat).bits, "seat %d has another player", seat);
    }
    tr_replay_close(before);
    tr_replay_close(after);
}

Test(resume, a_stopped_match_of_peers_goes_on_from_its_replay) {
    process *host = start_listener("host", "--seats 3 --ticks 18000 --record a");
    start_joiner("");
    start_joiner("");
    await_ticks_in("a");
    kill(host->id, SIGINT);
    json_t *stopped = await_report(host, 0, "{\"finished\": false}");
    kill_commands();
    host = start_listener("host", "--from a --ticks 240 --record b");
    process *joiners[] = {start_joiner("--record c --loss 10"), start_joiner("--latency 40")};
    json_t *resumed = await_report(host, 0, "{\"finished\": true, \"desync\": false, \"absent\": []}");
    require_equal(number_in(resumed, "tick"), number_in(stopped, "tick") + 240);
    cr_assert_null(json_object_get(resumed, "seed"));
    for (size_t i = 0; i < COUNT_OF(joiners); i++) {
        json_t *own = await_report(joiners[i], 0, "{\"finished\": true, \"desync\": false}");
        cr_assert(json_equal(json_object_get(own, "checksum"), json_object_get(resumed, "checksum")));
        json_decref(own);
    }
    require_sequel("a", "b", 240);
    require_sequel("a", "c", 240);
    json_decref(stopped);
    json_decref(resumed);
}

Test(resume, a_spectator_follows_a_resumed_match) {
    require_command("demo --seats 2 --ticks 50 --record a", 0, "50 ticks");
    process *host = start_listener("host", "--from a --ticks 300");
    process *spectator = start_joiner("--spectate");
    start_joiner("");
    json_t *played = await_report(host, 0, "{\"finished\": true, \"tick\": 350}");
    json_t *watched = await_report(spectator, 0, "{\"finished\": true, \"tick\": 350}");
    cr_assert(json_equal(json_object_get(played, "checksum"), json_object_get(watched, "checksum")));
    json_decref(played);
    json_decref(watched);
}

Test(resume, a_server_goes_on_from_the_last_tick_of_a_replay_that_a_crash_cut_short) {
    process *server = start_listener("serve", "--seats 2 --min-clients 2 --record a");
    start_joiner("--seat 1");
    start_joiner("--seat 2");
    await_ticks_in("a");
    kill_command(server);
    kill_commands();
    server = start_listener("serve", "--from a --min-clients 2 --ticks 90 --record b");
    process *clients[] = {start_joiner("--seat 2"), start_joiner("")};
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        json_decref(await_report(clients[i], 0, "{\"finished\": true, \"converged\": true}"));
    }
    json_decref(await_report(server, 0, "{\"finished\": true}"));
    require_sequel("a", "b", 90);
}

Test(resume, a_snapshot_gives_its_seats_setup_location_and_tick) {
    const uint8_t setup[8] = {7};
    const tr_match_desc match = {
        .game = &arena_game, .seats = 5, .location = 9, .first_tick = 1000, .setup = setup, .setup_size = sizeof setup};
    tr_world *world = tr_game_start(&match, 0, NULL, NULL);
    play_bots(world, &arena_game, 1, 40);
    tr_snapshot *snapshot = must_snapshot(world);
    require_equal(tr_snapshot_save(snapshot, &(tr_file){.path = "s"}, NULL), TR_OK);
    process *server = start_listener("serve", "--from s --ticks 30 --record b");
    await_words(server, "resuming s at tick 1040, with 5 seats");
    json_decref(await_report(start_joiner("--seat 5"), 0, "{\"converged\": true, \"seat\": 5, \"tick\": 1070}"));
    json_decref(await_report(server, 0, "{\"finished\": true, \"tick\": 1070}"));
    require_sequel("s", "b", 30);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
}

Test(resume, a_file_that_does_not_fit_is_refused_with_the_cause) {
    require_command("demo --seats 2 --ticks 5 --record two", 0, "5 ticks");
    require_command("demo --seats 1 --mode server --ticks 5 --record one", 0, "5 ticks");
    const char *const cases[][2] = {{"host --port 0 --from absent", "cannot open 'absent'"},
                                    {"host --port 0 --from two --seats 3", "has 2 seats, not 3"},
                                    {"host --port 0 --from one", "`serve` can resume it"},
                                    {"host --port 0 --from two --game none.so", "two: "},
                                    {"serve --port 0 --from two --min-clients 3", "only 2 seats"},
                                    {"serve --port 0 --from two --record two", "are the same file"},
                                    {"serve --port 0 --from none.so", "not a treering snapshot or replay"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_command(cases[i][0], 2, cases[i][1]);
    }
}
