/* `treering serve --relay`, and `join` as its player or spectator, as real processes on loopback. */
#include "support/expect.h"
#include "support/live.h"
#include "support/packet_tap.h"
#include "support/scratch.h"

#include "examples/arena/arena.h"
#include "net/src/session/channel.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define STARTED "following the server"
/* So that a machine which is busy with other tests does not pass for a player who holds the others up. The timeout,
 * for which peers would all stand still, is five seconds. */
#define ROOMY "--window 120"

TestSuite(relay_command, .init = live_set_up, .fini = live_tear_down);

static process *serve(const char *options) {
    char all[256];
    (void)snprintf(all, sizeof all, "--relay %s", options);
    return start_listener("serve", all);
}

static void require_same_result(json_t *served, process *joiner, const char *members) {
    json_t *own = await_report(joiner, 0, members);
    require_members(own, "{\"finished\": true, \"confirmed\": true}");
    require(json_equal(json_object_get(own, "checksum"), json_object_get(served, "checksum")), "the checksums differ");
    json_decref(own);
}

static void no_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

/* Takes seat 5 from this process, and then sends far more than the relay allows, until it is dropped. */
static void flood(void) {
    char address[32];
    tr_key key;
    (void)snprintf(address, sizeof address, "127.0.0.1:%d", live_port);
    require(!tr_key_parse(live_key, &key, NULL), "no key");
    tr_udp *udp = tr_udp_create(&(tr_udp_desc){.key = &key}, NULL);
    packet_tap *tap = calloc(1, sizeof *tap);
    require(udp && tap, "no socket");
    tap->below = tr_udp_transport(udp);
    uint64_t now_ns = 0;
    tr_enquiry *enquiry = tr_enquiry_create(&(tr_enquiry_desc){tap->below, address}, NULL);
    for (; !tr_enquiry_answer(enquiry); sleep_ms(1)) {
        require(!tr_enquiry_update(enquiry, now_ns += 1000000), "no answer");
    }
    tr_peer_desc desc = {tr_enquiry_answer(enquiry)->match,          5,
                         .transport = packet_tap_transport(tap),     .input = no_input,
                         .ticks = tr_enquiry_answer(enquiry)->ticks, .relay = address};
    desc.match.game = &arena_game;
    tr_peer *peer = tr_peer_create(&desc, NULL);
    bool joined = false;
    for (int frame = 0; tr_peer_get_result(peer).state == TR_RESULT_PENDING; frame++, sleep_ms(1)) {
        require(frame < 20000 && !tr_peer_update(peer, now_ns += 1000000), "the flood is not stopped");
        for (tr_match_event event; tr_peer_poll(peer, &event);) {
            joined |= event.kind == TR_MATCH_JOINED && event.seat == 5;
        }
        for (int i = 0; i < 50 && joined; i++) {
            packet_tap_send(tap, (const uint8_t[]){TR_PACKET_PROGRESS, 1, 2, 3}, 4);
        }
    }
    tr_peer_destroy(peer);
    tr_enquiry_destroy(enquiry);
    tr_udp_destroy(udp);
    free(tap);
}

Test(relay_command, players_who_crash_freeze_or_flood_cost_the_others_not_one_wait) {
    process *relay = serve("--seats 5 --min-clients 4 --ticks 600 --record a.replay");
    process *players[4];
    for (int seat = 1; seat <= 4; seat++) {
        char options[64];
        (void)snprintf(options, sizeof options, "--seat %d --latency 20 " ROOMY, seat);
        players[seat - 1] = start_joiner(options);
    }
    await_words(players[2], "seat 3 has joined");
    await_words(players[3], "seat 4 has joined");
    kill_command(players[2]);
    kill(players[3]->id, SIGSTOP);
    flood();
    await_words(relay, "seat 5 has left: it sent too much");
    await_words(relay, "seat 4 has left: it was silent");
    kill(players[3]->id, SIGCONT);
    json_t *report = await_report(relay, 0, "{\"finished\": true}");
    require_same_result(report, players[0], "{\"waits\": 0, \"absent\": [3, 5]}");
    require_same_result(report, players[1], "{\"waits\": 0, \"desync\": false}");
    require_same_result(report, players[3], "{\"seat\": 4}");
    require_command("verify a.replay", 0, json_string_value(json_object_get(report, "checksum")));
    json_decref(report);
}

/* The relay's invitation after that heading, as options for `join`. */
static void read_invitation(process *relay, const char *heading, char hex[65]) {
    const command_result printed = await_words(relay, "--spectate");
    const char *line = strstr(printed.err, heading);
    require(line && sscanf(strchr(line, '=') + 1, "%64s", hex) == 1, "%s", printed.err);
}

Test(relay_command, the_invitations_let_a_player_record_and_a_delayed_spectator_only_watch) {
    process *relay = serve("--seats 1 --ticks 150 --spectator-delay 0.5");
    char seat_key[65], watch_key[65];
    read_invitation(relay, "To join", seat_key);
    read_invitation(relay, "To watch", watch_key);
    require_failure(start_command("join 127.0.0.1:%d --key %s --seat 1", live_port, watch_key), 1, "key");
    process *watcher = start_command("join 127.0.0.1:%d --json --key %s --spectate", live_port, watch_key);
    process *player =
        start_command("join 127.0.0.1:%d --json --key %s --seat 1 --record a.replay", live_port, seat_key);
    json_t *report = await_report(relay, 0, "{\"finished\": true}");
    require_same_result(report, watcher, "{\"seat\": null, \"rollbacks\": 0}");
    require_same_result(report, player, "{\"seat\": 1}");
    require_command("verify a.replay", 0, json_string_value(json_object_get(report, "checksum")));
    json_decref(report);
}

Test(relay_command, options_for_a_relay_are_refused_elsewhere) {
    require_command("serve --spectator-delay 1", 2, "need --relay");
    require_command("serve --relay --seats 129", 2, "at most 128 seats");
    require_command("demo --mode relay --peers 129", 2, "from 1 to 128");
    start_listener("serve", "--ticks 18000");
    require_failure(start_joiner("--window 8"), 2, "--window is for the players of a relay");
}

Test(relay_command, the_demo_plays_more_than_peers_can) {
    json_t *report = require_report("demo --mode relay --peers 20 --ticks 120 --window 6 --json", 0);
    require_members(report, "{\"mode\": \"relay\", \"agreed\": true, \"confirmed\": true}");
    const json_t *last = json_array_get(json_object_get(report, "peers"), 19);
    cr_assert(json_equal(json_object_get(last, "checksum"), json_object_get(report, "reference")));
    cr_assert_leq(json_integer_value(json_object_get(last, "max_depth")), 6);
    cr_assert_gt(json_integer_value(json_object_get(last, "input_delay")), 0);
    json_decref(report);
}

Test(relay_command, a_player_that_desyncs_is_told_the_field_and_still_ends_on_the_relays_result) {
    link_planted("clock");
    process *relay = serve("--seats 1 --ticks 150 --game clock.so");
    process *player = start_joiner("--game clock.so");
    await_words(player, "of the server differs in");
    json_t *report = await_report(relay, 0, "{\"finished\": true}");
    require_same_result(report, player, "{\"desync\": true}");
    require_command("diff desync-1-relay-ours.snapshot desync-1-relay-theirs.snapshot", 1, ".Stats luck");
    json_decref(report);
}
