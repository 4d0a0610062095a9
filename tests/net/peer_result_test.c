/* The result of a match among peers, and who keeps a seat when a link fails. */
#include "support/expect.h"
#include "support/peer_match.h"
#include "support/tally.h"

enum { MS = 1000 };

static const tr_conditions fair = {.latency_us = 40 * MS, .jitter_us = 10 * MS};

static peer_match *start(peer_match_desc desc) {
    desc.join_log = !desc.tweak || desc.tweak != peer_match_give_seat_2_the_game;
    desc.conditions = fair;
    peer_match *t = peer_match_open(&desc);
    peer_match_start(t);
    peer_match_play(t, 500);
    return t;
}

static void play_to_tick(peer_match *t, uint32_t number, tr_tick tick) {
    while (tr_now(t->peers[number].world) < tick) {
        peer_match_play(t, 10);
    }
}

static tr_match_result result_of(const peer_match *t, uint32_t number) {
    return tr_peer_get_result(t->peers[number].peer);
}

static void cut(peer_match *t, uint32_t from, uint32_t to, bool is_cut) {
    cr_assert_eq(tr_network_set_cut(t->network, t->peers[from].address, t->peers[to].address, is_cut), TR_OK);
}

static void require_confirmed(const peer_match *t, uint32_t number) {
    const tr_match_result result = result_of(t, number);
    require(result.state == TR_RESULT_CONFIRMED && !result.reason && result.tick == t->desc.ticks &&
                result.checksum == peer_match_straight_checksum_for(t, number, t->desc.ticks),
            "seed %d: peer %d is not confirmed: %s", (int)t->desc.seed, (int)number, result.message);
}

static void require_unconfirmed(const peer_match *t, uint32_t number, tr_result_reason reason) {
    const tr_match_result result = result_of(t, number);
    require(result.state == TR_RESULT_UNCONFIRMED && result.reason == reason && result.message[0],
            "seed %d: peer %d has state %d and reason %d", (int)t->desc.seed, (int)number, result.state, result.reason);
}

static void finish_confirmed(peer_match *t) {
    peer_match_require_agreement(t);
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        if (t->peers[number].peer) {
            require_confirmed(t, number);
        }
    }
    peer_match_close(t);
}

Test(peer_result, is_pending_during_the_match_and_then_confirmed_for_players_and_spectators) {
    peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 1, .ticks = 300, .seat_counts = {2}});
    peer_match_add(t, &(peer_match_arrival){0});
    peer_match_add(t, &(peer_match_arrival){.seat = 4});
    play_to_tick(t, 1, 290);
    cr_assert_eq(result_of(t, 1).state, TR_RESULT_PENDING);
    finish_confirmed(t);
}

static void press_nothing(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

Test(peer_result, of_local_play_is_confirmed) {
    tr_peer *peer = tr_peer_create(
        &(tr_peer_desc){.match = {&tally_game, 2}, .seat = 1, .seat_count = 2, .input = press_nothing, .ticks = 10},
        NULL);
    for (uint64_t now_ns = 0; !tr_peer_finished(peer); now_ns += 10000000) {
        cr_assert(tr_peer_get_result(peer).state == TR_RESULT_PENDING && !tr_peer_update(peer, now_ns));
    }
    const tr_match_result result = tr_peer_get_result(peer);
    cr_assert(result.state == TR_RESULT_CONFIRMED && result.tick == 10);
    cr_assert_eq(result.checksum, checksum_now(tr_peer_world(peer)));
    tr_peer_destroy(peer);
}

Test(peer_result, two_who_lose_each_other_just_before_the_end_never_confirm_different_checksums) {
    uint32_t splits = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        peer_match *t = start((peer_match_desc){.ticks = 120, .seed = seed});
        play_to_tick(t, 1, 100 + seed / 3);
        t->peers[2].paused = seed % 3 == 0;
        cut(t, 1, 2, seed % 3 == 1);
        cut(t, 2, 1, seed % 3 == 2);
        peer_match_play(t, 7000);
        t->peers[2].paused = false;
        peer_match_finish(t);
        const tr_match_result results[] = {result_of(t, 1), result_of(t, 2)};
        splits += results[0].checksum != results[1].checksum;
        if (results[0].checksum != results[1].checksum) {
            require_unconfirmed(t, 1, TR_NO_MAJORITY);
            require_unconfirmed(t, 2, TR_NO_MAJORITY);
        }
        peer_match_close(t);
    }
    cr_assert_gt(splits, 30);
}

Test(peer_result, the_rest_of_three_are_confirmed_whenever_one_crashes) {
    for (uint64_t ms = 0; ms < 1400; ms += 10) {
        peer_match *t = peer_match_open(
            &(peer_match_desc){.join_log = true, .seats = 3, .ticks = 40, .seed = ms, .conditions = fair});
        const uint32_t crashed = 1 + ms / 10 % 3;
        peer_match_play(t, ms);
        peer_match_kill(t, crashed);
        peer_match_play(t, 1000);
        /* Before the start, the others wait for it to come back. */
        if (t->peers[crashed % 3 + 1].asked || t->peers[(crashed + 1) % 3 + 1].asked) {
            finish_confirmed(t);
        } else {
            cr_assert_lt(ms, 700);
            peer_match_close(t);
        }
    }
}

Test(peer_result, a_founder_starts_if_another_has_though_a_third_is_lost_to_it) {
    uint32_t started = 0;
    for (uint64_t ms = 0; ms < 700; ms += 10) {
        peer_match *t = peer_match_open(
            &(peer_match_desc){.join_log = true, .seats = 3, .ticks = 40, .seed = ms, .conditions = fair});
        peer_match_play(t, ms);
        cut(t, 3, 2, true);
        peer_match_play(t, 200);
        peer_match_kill(t, 3);
        peer_match_play(t, 1000);
        if (t->peers[1].asked) {
            started++;
            finish_confirmed(t);
        } else {
            peer_match_close(t);
        }
    }
    cr_assert_gt(started, 0);
}

Test(peer_result, the_last_player_is_confirmed_if_the_others_left_on_purpose) {
    for (uint64_t ms = 0; ms < 200; ms += 20) {
        peer_match *t = start((peer_match_desc){.seats = 4, .seed = ms});
        peer_match_leave(t, 2);
        peer_match_leave(t, 4);
        peer_match_play(t, ms);
        peer_match_leave(t, 1);
        finish_confirmed(t);
    }
}

Test(peer_result, the_last_of_two_is_unconfirmed_if_the_other_crashed_even_after_it_has_come_back) {
    peer_match *t = start((peer_match_desc){.ticks = 400});
    peer_match_kill(t, 2);
    const uint32_t again = peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
    peer_match_require_agreement(t);
    cr_assert_gt(t->peers[again].asked, 0);
    require_unconfirmed(t, 1, TR_NO_MAJORITY);
    require_unconfirmed(t, again, TR_NO_MAJORITY);
    require_unconfirmed(t, spectator, TR_NO_MAJORITY);
    peer_match_close(t);
}

Test(peer_result, two_halves_that_each_seat_a_guest_are_no_majority) {
    peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 2, .ticks = 600});
    peer_match_set_side(t, 2, 1);
    peer_match_play(t, 6000);
    const uint32_t guests[] = {peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 1}),
                               peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 2})};
    peer_match_set_side(t, guests[1], 1);
    peer_match_finish(t);
    for (uint32_t i = 0; i < 2; i++) {
        cr_assert_gt(t->peers[guests[i]].asked, 0);
        require_unconfirmed(t, guests[i], TR_NO_MAJORITY);
        require_unconfirmed(t, 1 + i, TR_NO_MAJORITY);
    }
    peer_match_close(t);
}

Test(peer_result, counts_machines_and_not_seats) {
    peer_match *t = start((peer_match_desc){.seats = 6, .seat_counts = {4}});
    peer_match_set_side(t, 1, 1);
    peer_match_finish(t);
    require_unconfirmed(t, 1, TR_NO_MAJORITY);
    require_confirmed(t, 5);
    require_confirmed(t, 6);
    peer_match_close(t);
}

Test(peer_result, a_machine_that_desyncs_is_outvoted) {
    tr_game game = tally_game;
    game.context = &(tally_faults){.diverge_at = 50};
    peer_match *t = start((peer_match_desc){.seats = 3, .tweak = peer_match_give_seat_2_the_game, .user = &game});
    peer_match_finish(t);
    require_confirmed(t, 1);
    require_confirmed(t, 3);
    require_unconfirmed(t, 2, TR_OTHER_CHECKSUM);
    cr_assert_eq(result_of(t, 2).checksum, checksum_now(t->peers[2].world));
    peer_match_close(t);
}

Test(peer_result, stays_confirmed_through_more_joins_and_leaves_than_a_peer_remembers) {
    peer_match *t = start((peer_match_desc){.seats = 3, .late_seats = 1, .ticks = 2400, .window = 8});
    for (int visit = 0; visit < 25; visit++) {
        const uint32_t visitor = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 1 + visit % 2U});
        while (t->peers[visitor].asked < 10) {
            peer_match_play(t, 50);
        }
        peer_match_leave(t, visitor);
    }
    finish_confirmed(t);
}

static void seek_majority(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->seek_majority = true;
}

Test(peer_result, a_minority_that_seeks_the_majority_takes_its_seats_there_after_the_partition) {
    peer_match *t = start((peer_match_desc){.seats = 5, .ticks = 900, .tweak = seek_majority});
    peer_match_set_side(t, 1, 1);
    peer_match_set_side(t, 4, 1);
    peer_match_play(t, 9000);
    cr_assert_eq(peer_match_count_events(t, 1, TR_MATCH_DISCONNECTED), 3);
    peer_match_set_side(t, 1, 0);
    peer_match_set_side(t, 4, 0);
    peer_match_finish(t);
    cr_assert(peer_match_count_events(t, 1, TR_MATCH_STARTED) == 2 &&
              peer_match_count_events(t, 2, TR_MATCH_STARTED) == 1);
    cr_assert_eq(peer_match_count_events(t, 2, TR_MATCH_JOINED), 2);
    for (uint32_t number = 1; number <= 5; number++) {
        cr_assert(result_of(t, number).state == TR_RESULT_CONFIRMED &&
                  result_of(t, number).checksum == checksum_now(t->peers[2].world));
    }
    peer_match_close(t);
}

Test(peer_result, two_halves_that_seek_a_majority_stay_apart) {
    peer_match *t = start((peer_match_desc){.seats = 4, .ticks = 600, .tweak = seek_majority});
    peer_match_set_side(t, 1, 1);
    peer_match_set_side(t, 4, 1);
    peer_match_play(t, 7000);
    peer_match_set_side(t, 1, 0);
    peer_match_set_side(t, 4, 0);
    peer_match_finish(t);
    for (uint32_t number = 1; number <= 4; number++) {
        require_unconfirmed(t, number, TR_NO_MAJORITY);
        peer_match_only_event(t, number, TR_MATCH_STARTED);
        cr_assert_eq(peer_match_count_events(t, number, TR_MATCH_DISCONNECTED), 2);
    }
    peer_match_close(t);
}

static void require_kept_by_the_rest(const peer_match *t, uint32_t number, uint32_t other) {
    for (const tr_match_event *e = t->peers[number].events; e < t->peers[number].events + t->peers[number].event_count;
         e++) {
        require(e->kind != TR_MATCH_DISCONNECTED || e->seat == other, "seed %d: peer %d has lost seat %d",
                (int)t->desc.seed, (int)number, e->seat);
    }
    require_confirmed(t, number);
}

Test(peer_seat, only_the_one_whose_link_is_out_for_about_the_timeout_loses_its_seat) {
    uint32_t thrown_out = 0;
    for (uint64_t seed = 0; seed < 96; seed++) {
        peer_match *t = start((peer_match_desc){.seats = 4, .ticks = 100, .seed = seed});
        const uint32_t bad = 1 + seed % 4;
        for (int is_cut = 1; is_cut >= 0; is_cut--) {
            for (uint32_t other = 1; other <= 4; other++) {
                cut(t, bad, other, is_cut && seed % 3 != 1);
                cut(t, other, bad, is_cut && seed % 3 != 2);
            }
            peer_match_play(t, is_cut ? 4930 + seed : 0);
        }
        peer_match_finish(t);
        for (uint32_t number = bad % 4 + 1; number != bad; number = number % 4 + 1) {
            require_kept_by_the_rest(t, number, bad);
        }
        thrown_out += peer_match_count_events(t, bad % 4 + 1, TR_MATCH_DISCONNECTED);
        peer_match_close(t);
    }
    cr_assert(thrown_out > 0 && thrown_out < 96);
}

Test(peer_seat, a_broken_link_between_two_players_costs_only_one_of_them_its_seat) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        peer_match *t = start((peer_match_desc){.seats = (tr_seat)(3 + seed / 12), .ticks = 100, .seed = seed});
        const uint32_t a = 1 + seed % 3;
        const uint32_t b = 1 + (a + seed / 3 % 2) % 3;
        cut(t, a, b, true);
        cut(t, b, a, seed / 6 % 2);
        peer_match_finish(t);
        const tr_seat lost = peer_match_only_event(t, 6 - a - b, TR_MATCH_DISCONNECTED)->seat;
        require_kept_by_the_rest(t, 6 - a - b, lost);
        require_kept_by_the_rest(t, a + b - lost, lost);
        peer_match_close(t);
    }
}

Test(peer_seat, nobody_waits_for_a_player_who_leaves_as_it_is_being_seated) {
    for (uint64_t ms = 0; ms < 500; ms += 10) {
        const uint32_t founders = 1 + ms / 10 % 3;
        peer_match *t = start((peer_match_desc){.seats = (tr_seat)(founders + 1), .late_seats = 1, .ticks = 300});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = (tr_seat)(founders + 1)});
        /* A guest is proposed two windows after its state. */
        play_to_tick(t, 1, peer_match_await(t, late, TR_MATCH_STARTED).tick + 55);
        peer_match_play(t, ms);
        peer_match_leave(t, late);
        peer_match_finish(t);
        for (uint32_t number = 1; number <= founders; number++) {
            require(peer_match_stats(t, number).waits == 0, "after %d ms, peer %d waits", (int)ms, (int)number);
        }
        finish_confirmed(t);
    }
}

/* The newcomer is seated by a player that has the crashed one's last inputs, while another still lacks them. */
Test(peer_seat, a_crash_during_a_join_costs_nobody_else_a_seat) {
    for (uint64_t ms = 0; ms < 400; ms += 10) {
        peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 1, .ticks = 200, .seed = ms});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, late, TR_MATCH_STARTED).tick + 50);
        peer_match_play(t, ms);
        cut(t, 3, 2, true);
        peer_match_play(t, 300);
        peer_match_set_side(t, 3, 1);
        t->peers[3].paused = true;
        peer_match_play(t, 1000);
        peer_match_kill(t, 3);
        peer_match_finish(t);
        cr_assert_gt(t->peers[late].asked, 0);
        require_kept_by_the_rest(t, 1, 3);
        finish_confirmed(t);
    }
}

Test(peer_seat, players_who_all_sleep_past_the_timeout_play_on_together) {
    peer_match *t = start((peer_match_desc){.seats = 3});
    for (uint32_t number = 1; number <= 3; number++) {
        peer_match_set_side(t, number, number);
        t->peers[number].paused = true;
    }
    peer_match_play(t, 40000);
    for (uint32_t number = 1; number <= 3; number++) {
        peer_match_set_side(t, number, 0);
        t->peers[number].paused = false;
    }
    finish_confirmed(t);
}

/* Peer 3 has the admission's tick at once, but the source lacks it until peer 2 has been given up. */
Test(peer_seat, a_newcomer_keeps_its_seat_while_its_source_is_held_up_by_a_third) {
    for (uint64_t ms = 0; ms < 400; ms += 10) {
        peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 1, .ticks = 300, .seed = ms});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, late, TR_MATCH_STARTED).tick + 50);
        peer_match_play(t, ms);
        cut(t, 2, 1, true);
        peer_match_play(t, 50);
        peer_match_kill(t, 2);
        peer_match_finish(t);
        require_kept_by_the_rest(t, 1, 2);
        require_kept_by_the_rest(t, 3, 2);
        peer_match_close(t);
    }
}

/* Both are guests at once, so they may meet only after both have been seated. */
Test(peer_seat, two_newcomers_play_on_together_whenever_their_source_leaves) {
    static const uint32_t latencies_ms[] = {20, 40, 200, 250};
    for (uint64_t seed = 0; seed < 240; seed++) {
        peer_match *t = start((peer_match_desc){.seats = 3, .late_seats = 2, .ticks = 400, .seed = seed});
        const uint32_t latency_ms = latencies_ms[seed % 4];
        cr_assert(!tr_network_set_conditions(
            t->network, &(tr_conditions){.latency_us = latency_ms * MS, .jitter_us = latency_ms * MS / 4}));
        const uint32_t first = peer_match_add(t, &(peer_match_arrival){.seat = 2, .knows = 1});
        peer_match_play(t, seed / 4 % 10 * latency_ms / 3);
        const uint32_t second = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 1});
        while (peer_match_count_events(t, 1, TR_MATCH_JOINED) < 2) {
            peer_match_play(t, 10);
        }
        peer_match_play(t, 20 + seed / 40 * latency_ms / 2);
        peer_match_leave(t, 1);
        peer_match_finish(t);
        require(result_of(t, first).checksum == result_of(t, second).checksum, "seed %d: they split", (int)seed);
        peer_match_close(t);
    }
}

/* The list with the newcomer takes effect on peer 1 alone, since its own ballot is lost. */
Test(peer_result, the_rest_do_not_follow_a_lone_player_that_has_only_counted_a_vote_before_them) {
    for (uint64_t ms = 0; ms < 300; ms += 10) {
        peer_match *t =
            start((peer_match_desc){.seats = 3, .late_seats = 1, .ticks = 600, .seed = ms, .tweak = seek_majority});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 2});
        play_to_tick(t, 1, peer_match_await(t, 1, TR_MATCH_JOINED).tick - 6);
        for (int is_cut = 1; is_cut >= 0; is_cut--) {
            peer_match_play(t, is_cut ? ms : 7000);
            cut(t, 1, 2, is_cut);
            cut(t, 1, late, is_cut);
        }
        peer_match_finish(t);
        require(!peer_match_count_events(t, 2, TR_MATCH_REJOINING), "after %d ms, peer 2 follows peer 1", (int)ms);
        peer_match_close(t);
    }
}

/* It must neither give the founder up for that, nor take the answer to its new call for a restarted founder. */
Test(peer_seat, a_newcomer_calls_a_founder_again_that_has_timed_it_out_as_a_guest) {
    for (uint64_t ms = 0; ms < 400; ms += 10) {
        peer_match *t = start((peer_match_desc){.seats = 3, .late_seats = 1, .ticks = 700, .seed = ms});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 2});
        peer_match_await(t, late, TR_MATCH_STARTED);
        peer_match_play(t, 200);
        cut(t, late, 1, true);
        t->peers[2].paused = true;
        peer_match_play(t, 4000 + ms);
        t->peers[2].paused = false;
        peer_match_play(t, 2000);
        cut(t, late, 1, false);
        peer_match_finish(t);
        require(!peer_match_count_events(t, 2, TR_MATCH_DISCONNECTED), "after %d ms, a seat is lost", (int)ms);
        finish_confirmed(t);
    }
}

/* The second newcomer starts with inputs of peer 2 that the first can get only from the source. */
Test(peer_seat, two_newcomers_play_on_together_if_a_founder_crashes_and_then_their_source_leaves) {
    uint32_t both_seated = 0;
    for (uint64_t ms = 0; ms < 400; ms += 10) {
        peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 2, .ticks = 300, .seed = ms});
        const uint32_t first = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 1});
        const uint32_t second = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, first, TR_MATCH_STARTED).tick + 55);
        peer_match_play(t, ms);
        peer_match_kill(t, 2);
        peer_match_play(t, 1000);
        peer_match_leave(t, 1);
        if (peer_match_count_events(t, 1, TR_MATCH_JOINED) == 2) {
            both_seated++;
            peer_match_finish(t);
            require(result_of(t, first).checksum == result_of(t, second).checksum, "after %d ms, they split", (int)ms);
        }
        peer_match_close(t);
    }
    cr_assert_gt(both_seated, 0);
}

/* Peer 1 seats the newcomer, and counts its vote, in ticks for which peers 3 and 4 lack the inputs of peer 2. */
Test(peer_result, the_rest_are_confirmed_if_a_player_leaves_with_the_last_inputs_of_one_that_has_crashed) {
    for (uint64_t ms = 0; ms < 1200; ms += 30) {
        peer_match *t = start((peer_match_desc){.seats = 5, .late_seats = 1, .ticks = 300, .seed = ms});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 5, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, late, TR_MATCH_STARTED).tick + 50);
        peer_match_play(t, ms);
        cut(t, 2, 3, true);
        cut(t, 2, 4, true);
        peer_match_play(t, 300);
        peer_match_kill(t, 2);
        peer_match_play(t, 500);
        peer_match_leave(t, 1);
        finish_confirmed(t);
    }
}

/* The source has proposed the guest, and leaves before it hears that the guest has. */
Test(peer_seat, nobody_waits_out_the_timeout_for_a_guest_that_has_left_together_with_its_source) {
    uint32_t admitted = 0;
    for (uint64_t ms = 0; ms < 400; ms += 10) {
        peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 1, .ticks = 300, .seed = ms});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, late, TR_MATCH_STARTED).tick + 55);
        peer_match_play(t, ms);
        peer_match_leave(t, late);
        peer_match_play(t, 25);
        peer_match_leave(t, 1);
        const tr_tick left = tr_now(t->peers[2].world);
        peer_match_play(t, 2500);
        require(tr_now(t->peers[2].world) > left + 100, "after %d ms, peer 2 stands still", (int)ms);
        admitted += peer_match_count_events(t, 2, TR_MATCH_JOINED);
        finish_confirmed(t);
    }
    cr_assert_gt(admitted, 0);
}

/* Peer 1 is not heard, so only it knows that it has seated the first guest. */
Test(peer_result, a_newcomer_has_its_vote_though_another_has_left_that_seat_in_a_minority) {
    uint32_t seated_apart = 0;
    for (uint64_t ms = 0; ms < 400; ms += 20) {
        peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 1, .ticks = 900, .seed = ms});
        const uint32_t first = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, first, TR_MATCH_STARTED).tick + 50);
        peer_match_play(t, ms);
        cut(t, 1, 2, true);
        cut(t, 1, 3, true);
        peer_match_play(t, 600);
        seated_apart += peer_match_count_events(t, 1, TR_MATCH_JOINED) > peer_match_count_events(t, 2, TR_MATCH_JOINED);
        peer_match_leave(t, first);
        peer_match_kill(t, 1);
        peer_match_play(t, 6000);
        const uint32_t second = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 2});
        while (t->peers[second].asked < 60) {
            peer_match_play(t, 50);
        }
        peer_match_kill(t, 3);
        finish_confirmed(t);
    }
    cr_assert_gt(seated_apart, 0);
}

/* Peer 2 hears nobody for nearly the timeout, which its connection to the newcomer just outlasts. */
Test(peer_seat, a_newcomer_has_the_time_to_call_a_deaf_founder_again) {
    for (uint64_t ms = 0; ms < 400; ms += 20) {
        peer_match *t = start((peer_match_desc){.seats = 4, .late_seats = 1, .ticks = 300, .seed = ms});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        play_to_tick(t, 1, peer_match_await(t, late, TR_MATCH_STARTED).tick + 45);
        peer_match_play(t, ms);
        for (int is_cut = 1; is_cut >= 0; is_cut--) {
            cut(t, late, 2, is_cut);
            peer_match_play(t, is_cut ? 150 : 0);
            cut(t, 1, 2, is_cut);
            cut(t, 3, 2, is_cut);
            peer_match_play(t, is_cut ? 4900 : 0);
        }
        peer_match_finish(t);
        require_kept_by_the_rest(t, 1, 2);
        peer_match_close(t);
    }
}
