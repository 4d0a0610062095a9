/* Spectators follow a match without troubling its players. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/table.h"
#include "support/tally.h"

#include <string.h>

enum { MS = 1000 };

static table *t;

static void tear_down(void) {
    table_close(t);
}

TestSuite(peer_spectator, .fini = tear_down);

static void start(table_desc desc) {
    desc.ticks = desc.ticks ? desc.ticks : 1200;
    desc.conditions.latency_us = 30 * MS;
    t = table_open(&desc);
    table_play(t, 1000);
}

static uint64_t lag_of(uint32_t number) {
    return tr_now(t->chairs[2].world) - tr_now(t->chairs[number].world);
}

static void require_players_untroubled(void) {
    table_require_agreement(t);
    for (uint32_t number = 1; number <= 2; number++) {
        cr_assert(table_stats(t, number).waits == 0 && table_count_events(t, number, TR_MATCH_INTERRUPTED) == 0);
    }
}

Test(peer_spectator, keeps_its_delay_runs_a_tick_in_each_frame_and_never_rolls_back) {
    start((table_desc){0});
    const uint32_t live = table_add(t, &(table_arrival){0});
    const uint32_t delayed = table_add(t, &(table_arrival){.spectator_delay = 300});
    table_play(t, 10000);
    uint32_t uneven = 0;
    for (int frame = 0; frame < 100; frame++) {
        const tr_tick before = tr_now(t->chairs[live].world);
        table_play(t, 50);
        uneven += tr_now(t->chairs[live].world) != before + 3;
        require(lag_of(live) < 20 && lag_of(delayed) >= 300 && lag_of(delayed) < 320, "it lags by %d",
                (int)lag_of(delayed));
    }
    cr_assert_leq(uneven, 2);
    require_players_untroubled();
    cr_assert(table_stats(t, live).rollbacks == 0 && table_stats(t, live).checksums_compared > 200);
    cr_assert_eq(t->chairs[live].asked, 0);
}

Test(peer_spectator, that_comes_before_the_start_sees_every_tick) {
    t = table_open(&(table_desc){.conditions = {.latency_us = 30 * MS}});
    const uint32_t spectator = table_add(t, &(table_arrival){0});
    require_players_untroubled();
    cr_assert_eq(table_only_event(t, spectator, TR_MATCH_STARTED)->tick, 0);
}

Test(peer_spectator, that_falls_behind_catches_up_at_no_more_than_four_times_the_speed) {
    start((table_desc){0});
    const uint32_t spectator = table_add(t, &(table_arrival){0});
    table_play(t, 1000);
    table_set_side(t, spectator, 1);
    table_play(t, 4500);
    table_set_side(t, spectator, 0);
    cr_assert_gt(lag_of(spectator), 250);
    for (int frame = 0; frame < 120; frame++) {
        const tr_tick before = tr_now(t->chairs[spectator].world);
        table_play(t, 50);
        require(tr_now(t->chairs[spectator].world) <= before + 13, "it jumps");
    }
    cr_assert_lt(lag_of(spectator), 20);
    require_players_untroubled();
    table_only_event(t, spectator, TR_MATCH_STARTED);
    table_only_event(t, spectator, TR_MATCH_INTERRUPTED);
    table_only_event(t, spectator, TR_MATCH_RESUMED);
}

Test(peer_spectator, that_goes_silent_is_dropped_with_the_reason_and_comes_back_from_a_new_state) {
    start((table_desc){0});
    const uint32_t spectator = table_add(t, &(table_arrival){.knows = 1});
    table_play(t, 1000);
    t->chairs[spectator].paused = true;
    cr_assert_str_eq(table_await(t, 1, TR_MATCH_DROPPED).message, "a guest has gone: it was silent for too long");
    table_play(t, 2000);
    t->chairs[spectator].paused = false;
    cr_assert_str_eq(table_await(t, spectator, TR_MATCH_DROPPED).message,
                     "no longer following seat 1: it was silent for too long");
    require_players_untroubled();
    cr_assert_eq(table_count_events(t, spectator, TR_MATCH_STARTED), 2);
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
    start((table_desc){.tweak = choke_seat_1});
    const uint32_t spectator = table_add(t, &(table_arrival){.knows = 1});
    table_play(t, 2000);
    const size_t before = choke.memory.bytes;
    choke.full = true;
    table_play(t, 4000);
    cr_assert_eq(choke.memory.bytes, before);
    cr_assert_str_eq(table_await(t, spectator, TR_MATCH_DROPPED).message,
                     "no longer following seat 1: it fell too far behind");
    choke.full = false;
    require_players_untroubled();
}

Test(peer_spectator, follows_another_player_when_its_own_leaves) {
    start((table_desc){.guestbook = true, .seats = 3});
    const uint32_t spectator = table_add(t, &(table_arrival){.knows = 1});
    table_play(t, 1000);
    table_leave(t, 1);
    cr_assert_not_null(strstr(table_await(t, spectator, TR_MATCH_STARTED).message, "following seat 2"));
    table_require_agreement(t);
}

Test(peer_spectator, hears_of_a_leave_even_if_the_seat_is_given_away_at_once) {
    start((table_desc){.guestbook = true, .ticks = 400});
    const uint32_t spectator = table_add(t, &(table_arrival){.knows = 1});
    table_add(t, &(table_arrival){.seat = 2, .rejoin = true, .knows = 1});
    table_play(t, 2000);
    table_leave(t, 2);
    table_require_agreement(t);
    cr_assert_eq(table_only_event(t, spectator, TR_MATCH_DISCONNECTED)->tick, t->chairs[2].asked);
    table_only_event(t, spectator, TR_MATCH_JOINED);
}

Test(peer_spectator, plays_out_its_delay_after_the_players_have_finished_and_left) {
    start((table_desc){.ticks = 300});
    const uint32_t spectator = table_add(t, &(table_arrival){.spectator_delay = 180});
    for (int frame = 0; t->chairs[1].peer || t->chairs[2].peer; frame++) {
        require(frame < 1000, "the players do not finish");
        table_play(t, 10);
        for (uint32_t number = 1; number <= 2; number++) {
            if (t->chairs[number].peer && tr_peer_finished(t->chairs[number].peer)) {
                table_leave(t, number);
            }
        }
    }
    cr_assert_lt(tr_now(t->chairs[spectator].world), 130);
    table_require_agreement(t);
    cr_assert_eq(t->chairs[spectator].event_count, 1);
}

Test(peer_spectator, keeps_its_sponsor_from_finishing_until_it_has_the_end) {
    start((table_desc){.ticks = 300});
    const uint32_t spectator = table_add(t, &(table_arrival){.knows = 1});
    while (tr_now(t->chairs[1].world) < 290) {
        table_play(t, 10);
    }
    table_set_side(t, spectator, 1);
    table_play(t, 500);
    cr_assert(tr_peer_finished(t->chairs[2].peer) && !tr_peer_finished(t->chairs[1].peer));
    table_set_side(t, spectator, 0);
    table_require_agreement(t);
}

static void take_one_spectator(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->max_spectators = 1;
}

Test(peer_spectator, one_too_many_is_refused) {
    start((table_desc){.ticks = 300, .tweak = take_one_spectator});
    table_add(t, &(table_arrival){.knows = 1});
    table_play(t, 500);
    const uint32_t second = table_add(t, &(table_arrival){.knows = 1});
    table_play(t, 2000);
    cr_assert_str_eq(table_only_event(t, second, TR_MATCH_REFUSED)->message, "seat 1: there is no room");
    cr_assert_str_eq(table_only_event(t, 1, TR_MATCH_REFUSED)->message, "a spectator: there is no room");
    table_leave(t, second);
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
    start((table_desc){.game = &game, .ticks = 600});
    const uint32_t spectator = table_add(t, &(table_arrival){0});
    table_play(t, 7000);
    cr_assert(table_stats(t, spectator).bytes_received > 4 << 20 && lag_of(spectator) < 20);
    require_players_untroubled();
}
