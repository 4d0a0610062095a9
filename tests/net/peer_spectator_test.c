/* Spectators follow a match without troubling its players. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/peer_match.h"
#include "support/tally.h"

#include <string.h>

enum { MS = 1000 };

static peer_match *t;

static void tear_down(void) {
    peer_match_close(t);
}

TestSuite(peer_spectator, .fini = tear_down);

static void start(peer_match_desc desc) {
    desc.ticks = desc.ticks ? desc.ticks : 1200;
    desc.conditions.latency_us = 30 * MS;
    t = peer_match_open(&desc);
    peer_match_play(t, 1000);
}

static uint64_t lag_of(uint32_t number) {
    return tr_now(t->peers[2].world) - tr_now(t->peers[number].world);
}

static void require_players_untroubled(void) {
    peer_match_require_agreement(t);
    for (uint32_t number = 1; number <= 2; number++) {
        cr_assert(peer_match_stats(t, number).waits == 0 &&
                  peer_match_count_events(t, number, TR_MATCH_INTERRUPTED) == 0);
    }
}

Test(peer_spectator, keeps_its_delay_runs_a_tick_in_each_frame_and_never_rolls_back) {
    start((peer_match_desc){0});
    const uint32_t live = peer_match_add(t, &(peer_match_arrival){0});
    const uint32_t delayed = peer_match_add(t, &(peer_match_arrival){.spectator_delay = 300});
    peer_match_play(t, 10000);
    uint32_t uneven = 0;
    for (int frame = 0; frame < 100; frame++) {
        const tr_tick before = tr_now(t->peers[live].world);
        peer_match_play(t, 50);
        uneven += tr_now(t->peers[live].world) != before + 3;
        require(lag_of(live) < 20 && lag_of(delayed) >= 300 && lag_of(delayed) < 320, "it lags by %d",
                (int)lag_of(delayed));
    }
    cr_assert_leq(uneven, 2);
    require_players_untroubled();
    cr_assert(peer_match_stats(t, live).rollbacks == 0 && peer_match_stats(t, live).checksums_compared > 200);
    cr_assert_eq(t->peers[live].asked, 0);
}

Test(peer_spectator, that_comes_before_the_start_sees_every_tick) {
    t = peer_match_open(&(peer_match_desc){.conditions = {.latency_us = 30 * MS}});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
    require_players_untroubled();
    cr_assert_eq(peer_match_only_event(t, spectator, TR_MATCH_STARTED)->tick, 0);
}

Test(peer_spectator, that_falls_behind_catches_up_at_no_more_than_four_times_the_speed) {
    start((peer_match_desc){0});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
    peer_match_play(t, 1000);
    peer_match_set_side(t, spectator, 1);
    peer_match_play(t, 4500);
    peer_match_set_side(t, spectator, 0);
    cr_assert_gt(lag_of(spectator), 250);
    for (int frame = 0; frame < 120; frame++) {
        const tr_tick before = tr_now(t->peers[spectator].world);
        peer_match_play(t, 50);
        require(tr_now(t->peers[spectator].world) <= before + 13, "it jumps");
    }
    cr_assert_lt(lag_of(spectator), 20);
    require_players_untroubled();
    peer_match_only_event(t, spectator, TR_MATCH_STARTED);
    peer_match_only_event(t, spectator, TR_MATCH_INTERRUPTED);
    peer_match_only_event(t, spectator, TR_MATCH_RESUMED);
}

Test(peer_spectator, that_goes_silent_is_dropped_with_the_reason_and_comes_back_from_a_new_state) {
    start((peer_match_desc){0});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_play(t, 1000);
    t->peers[spectator].paused = true;
    cr_assert_str_eq(peer_match_await(t, 1, TR_MATCH_DROPPED).message, "a guest has gone: it was silent for too long");
    peer_match_play(t, 2000);
    t->peers[spectator].paused = false;
    cr_assert_str_eq(peer_match_await(t, spectator, TR_MATCH_DROPPED).message,
                     "no longer following seat 1: it was silent for too long");
    require_players_untroubled();
    cr_assert_eq(peer_match_count_events(t, spectator, TR_MATCH_STARTED), 2);
}

static struct {
    tr_transport real;
    bool full;
    heap memory;
} choke;

/* Only a guest is sent relays. */
static tr_status send_unless_choked(void *user, tr_connection connection, const void *data, size_t size) {
    return choke.full && *(const uint8_t *)data == 7 ? TR_ERR_LIMIT
                                                     : choke.real.send_reliable(user, connection, data, size);
}

static void choke_seat_1(tr_peer_desc *desc, void *user) {
    (void)user;
    if (desc->seat == 1) {
        choke.real = desc->transport;
        desc->transport.send_reliable = send_unless_choked;
        desc->allocator = heap_allocator(&choke.memory);
    }
}

Test(peer_spectator, whose_line_cannot_keep_up_is_dropped_with_the_reason_and_costs_no_memory) {
    start((peer_match_desc){.tweak = choke_seat_1});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_play(t, 2000);
    const size_t before = choke.memory.bytes;
    choke.full = true;
    peer_match_play(t, 4000);
    cr_assert_eq(choke.memory.bytes, before);
    cr_assert_str_eq(peer_match_await(t, spectator, TR_MATCH_DROPPED).message,
                     "no longer following seat 1: it fell too far behind");
    choke.full = false;
    require_players_untroubled();
}

Test(peer_spectator, follows_another_player_when_its_own_leaves) {
    start((peer_match_desc){.join_log = true, .seats = 3});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_play(t, 1000);
    peer_match_leave(t, 1);
    cr_assert_not_null(strstr(peer_match_await(t, spectator, TR_MATCH_STARTED).message, "following seat 2"));
    peer_match_require_agreement(t);
}

Test(peer_spectator, hears_of_a_leave_even_if_the_seat_is_given_away_at_once) {
    start((peer_match_desc){.join_log = true, .ticks = 400});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true, .knows = 1});
    peer_match_play(t, 2000);
    peer_match_leave(t, 2);
    peer_match_require_agreement(t);
    cr_assert_eq(peer_match_only_event(t, spectator, TR_MATCH_DISCONNECTED)->tick, t->peers[2].asked);
    peer_match_only_event(t, spectator, TR_MATCH_JOINED);
}

Test(peer_spectator, plays_out_its_delay_after_the_players_have_finished_and_left) {
    start((peer_match_desc){.ticks = 300});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.spectator_delay = 180});
    for (int frame = 0; t->peers[1].peer || t->peers[2].peer; frame++) {
        require(frame < 1000, "the players do not finish");
        peer_match_play(t, 10);
        for (uint32_t number = 1; number <= 2; number++) {
            if (t->peers[number].peer && tr_peer_finished(t->peers[number].peer)) {
                peer_match_leave(t, number);
            }
        }
    }
    cr_assert_lt(tr_now(t->peers[spectator].world), 130);
    peer_match_require_agreement(t);
    cr_assert_eq(t->peers[spectator].event_count, 1);
}

Test(peer_spectator, keeps_its_source_from_finishing_until_it_has_the_end) {
    start((peer_match_desc){.ticks = 300});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    while (tr_now(t->peers[1].world) < 290) {
        peer_match_play(t, 10);
    }
    peer_match_set_side(t, spectator, 1);
    peer_match_play(t, 500);
    cr_assert(tr_peer_finished(t->peers[2].peer) && !tr_peer_finished(t->peers[1].peer));
    peer_match_set_side(t, spectator, 0);
    peer_match_require_agreement(t);
}

static void take_one_spectator(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->max_spectators = 1;
}

Test(peer_spectator, one_too_many_is_refused) {
    start((peer_match_desc){.ticks = 300, .tweak = take_one_spectator});
    peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_play(t, 500);
    const uint32_t second = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_play(t, 2000);
    cr_assert_str_eq(peer_match_only_event(t, second, TR_MATCH_REFUSED)->message, "seat 1: there is no room");
    cr_assert_str_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->message, "a spectator: there is no room");
    peer_match_leave(t, second);
    require_players_untroubled();
}

typedef struct Ballast {
    uint64_t words[4096];
} Ballast;

static const tr_type BALLAST = {2};

static void define_ballast(tr_world *world, void *context) {
    tally_game.define(world, context);
    tr_register(world, &(tr_type_desc){TR_STRUCT(Ballast), .fields = {TR_ARRAY(Ballast, words)}, .handle = BALLAST});
}

static void start_with_ballast(tr_world *world, const void *setup, size_t setup_size, void *context) {
    static Ballast ballast;
    tr_rng rng = tr_rng_seed(1, 0);
    tally_game.start(world, setup, setup_size, context);
    for (int node = 0; node < 128; node++) {
        for (size_t i = 0; i < COUNT_OF(ballast.words); i++) {
            ballast.words[i] = tr_rng_next(&rng);
        }
        tr_add_child(world, tr_scene(world), BALLAST, &ballast);
    }
}

Test(peer_spectator, gets_a_state_of_four_mebibytes_while_the_players_play_on) {
    static tr_game game;
    game = tally_game;
    game.define = define_ballast;
    game.start = start_with_ballast;
    start((peer_match_desc){.game = &game, .ticks = 600});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
    peer_match_play(t, 7000);
    cr_assert(peer_match_stats(t, spectator).bytes_received > 4 << 20 && lag_of(spectator) < 20);
    require_players_untroubled();
}

static bool players_have_finished(void) {
    return tr_peer_finished(t->peers[1].peer) && tr_peer_finished(t->peers[2].peer);
}

Test(peer_spectator, that_is_still_loading_at_the_end_holds_up_no_player_and_is_told_that_it_has_no_result) {
    static tr_game game;
    game = tally_game;
    game.define = define_ballast;
    game.start = start_with_ballast;
    start((peer_match_desc){.game = &game, .ticks = 100});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
    while (tr_final_tick(t->peers[1].world) < 100 || tr_final_tick(t->peers[2].world) < 100) {
        peer_match_play(t, 10);
    }
    peer_match_play(t, 150);
    cr_assert(players_have_finished() && peer_match_count_events(t, spectator, TR_MATCH_STARTED) == 0);
    peer_match_leave(t, 1);
    peer_match_leave(t, 2);
    peer_match_play(t, 500);
    cr_assert_eq(tr_peer_get_result(t->peers[spectator].peer).reason, TR_CUT_OFF);
}

Test(peer_spectator, that_gets_no_ticks_delays_no_result_and_holds_its_source_for_under_a_second) {
    start((peer_match_desc){.ticks = 300, .tweak = choke_seat_1});
    peer_match_add(t, &(peer_match_arrival){.knows = 1});
    while (tr_final_tick(t->peers[1].world) < 300) {
        choke.full = tr_now(t->peers[1].world) > 280;
        peer_match_play(t, 10);
    }
    peer_match_play(t, 150);
    cr_assert_eq(tr_peer_get_result(t->peers[1].peer).state, TR_RESULT_CONFIRMED);
    peer_match_play(t, 750);
    cr_assert(players_have_finished());
}

Test(peer_spectator, whose_source_goes_near_the_end_finishes_or_is_told_why_not) {
    uint32_t counts[2] = {0};
    for (tr_tick tick = 200; tick <= 300; tick += 2) {
        if (t) {
            peer_match_close(t);
        }
        start((peer_match_desc){.join_log = true, .seats = 3, .ticks = 300});
        const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1, .spectator_delay = 30});
        while (tr_now(t->peers[1].world) < tick) {
            peer_match_play(t, 10);
        }
        void (*const stop)(peer_match *, uint32_t) = tick % 4 ? peer_match_kill : peer_match_leave;
        stop(t, 1);
        for (int frame = 0; frame < 3000 && !tr_peer_get_result(t->peers[spectator].peer).state; frame++) {
            peer_match_play(t, 10);
            for (uint32_t number = 2; number <= 3; number++) {
                if (t->peers[number].peer && tr_peer_finished(t->peers[number].peer)) {
                    stop(t, number);
                }
            }
        }
        const tr_match_result result = tr_peer_get_result(t->peers[spectator].peer);
        require(result.state == TR_RESULT_CONFIRMED || (result.reason == TR_CUT_OFF && result.message[0]),
                "after tick %d it is told nothing", (int)tick);
        counts[result.state == TR_RESULT_CONFIRMED]++;
    }
    cr_assert(counts[0] > 0 && counts[1] > 0);
}

static void take_no_spectators(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->max_spectators = TR_NO_SPECTATORS;
}

Test(peer_spectator, can_be_kept_out_altogether) {
    start((peer_match_desc){.ticks = 300, .tweak = take_no_spectators});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    cr_assert_eq(peer_match_await(t, spectator, TR_MATCH_REFUSED).why, TR_BYE_FULL);
    peer_match_leave(t, spectator);
    require_players_untroubled();
}
