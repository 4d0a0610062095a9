/* Machines that fall silent, leave, join late and come back. */
#include "support/expect.h"
#include "support/join_log.h"
#include "support/peer_match.h"
#include "support/scratch.h"

enum { MS = 1000 };

static const tr_conditions fair = {.latency_us = 40 * MS, .jitter_us = 5 * MS};

static peer_match *start(peer_match_desc desc) {
    desc.join_log = true;
    peer_match *t = peer_match_open(&desc);
    peer_match_start(t);
    peer_match_play(t, 1000);
    return t;
}

static void finish(peer_match *t) {
    peer_match_require_agreement(t);
    peer_match_close(t);
}

static uint64_t ms_of(const peer_match *t) {
    return tr_network_clock(t->network, NULL) / 1000000;
}

Test(peer_seat, reports_a_leaver_and_plays_on_with_zero_for_its_input) {
    peer_match *t = peer_match_open(&(peer_match_desc){.window = 8});
    peer_match_play(t, 500);
    const tr_tick last = t->peers[2].asked;
    peer_match_leave(t, 2);
    peer_match_play(t, 2000);
    cr_assert_eq(peer_match_only_event(t, 1, TR_MATCH_DISCONNECTED)->seat, 2);
    cr_assert_eq(peer_match_only_event(t, 1, TR_MATCH_DISCONNECTED)->tick, last);
    peer_match_require_agreement(t);
    peer_match_close(t);
}

Test(peer_seat, a_guest_catches_up_though_a_frame_is_longer_than_the_window) {
    peer_match *t = start((peer_match_desc){.late_seats = 1, .window = 1, .ticks = 300});
    const uint32_t guest = peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true, .frame_rate = 30});
    peer_match_finish(t);
    cr_assert_gt(t->peers[guest].asked, 0);
    finish(t);
}

Test(peer_seat, one_who_comes_back_from_just_before_taking_its_seat_need_not_wait_for_the_timeout) {
    peer_match *t = start((peer_match_desc){.late_seats = 1, .ticks = 600, .conditions = fair});
    const uint32_t first = peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true});
    peer_match_await(t, 1, TR_MATCH_JOINED);
    peer_match_leave(t, first);
    const uint64_t left = ms_of(t);
    peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true, .knows = 1});
    peer_match_await(t, 1, TR_MATCH_DISCONNECTED);
    cr_assert_lt(ms_of(t) - left, 1500);
    finish(t);
}

Test(peer_seat, a_silence_is_reported_and_so_is_its_end) {
    peer_match *t = start((peer_match_desc){.seats = 3, .ticks = 300, .conditions = fair});
    peer_match_set_side(t, 3, 1);
    const uint64_t cut = ms_of(t);
    cr_assert_eq(peer_match_await(t, 1, TR_MATCH_INTERRUPTED).seat, 3);
    cr_assert_float_eq((double)(ms_of(t) - cut), 750, 35);
    peer_match_play(t, 3000);
    peer_match_set_side(t, 3, 0);
    peer_match_finish(t);
    cr_assert(peer_match_only_event(t, 1, TR_MATCH_RESUMED)->seat == 3 && t->peers[1].event_count == 3);
    cr_assert_eq(peer_match_count_events(t, 3, TR_MATCH_RESUMED), 2);
    finish(t);
}

static void be_impatient(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->interruption_ms = 200;
    desc->timeout_ms = 1000;
}

Test(peer_seat, a_killed_machine_is_given_up_after_the_timeout) {
    peer_match *t = start((peer_match_desc){.ticks = 300, .tweak = be_impatient});
    peer_match_kill(t, 2);
    const uint64_t killed = ms_of(t);
    peer_match_await(t, 1, TR_MATCH_INTERRUPTED);
    cr_assert_float_eq((double)(ms_of(t) - killed), 200, 35);
    cr_assert_eq(peer_match_await(t, 1, TR_MATCH_DISCONNECTED).tick, t->peers[2].asked);
    cr_assert_float_eq((double)(ms_of(t) - killed), 1000, 35);
    finish(t);
}

/* For a fifth of a second, only one other machine hears the one that is then killed. */
static void kill_seat_4_in_earshot_of(peer_match *t, uint32_t hearer) {
    peer_match_set_side(t, 4, 1);
    peer_match_set_side(t, hearer, 1);
    peer_match_play(t, 200);
    peer_match_kill(t, 4);
    peer_match_play(t, 100);
    peer_match_set_side(t, hearer, 0);
}

Test(peer_seat, survivors_and_spectators_agree_on_the_last_input_that_any_survivor_had) {
    peer_match *t = start((peer_match_desc){.seats = 4, .ticks = 400, .conditions = fair});
    const uint32_t watchers[] = {1, 2, 3, peer_match_add(t, &(peer_match_arrival){.knows = 1}),
                                 peer_match_add(t, &(peer_match_arrival){.knows = 4})};
    peer_match_play(t, 1000);
    kill_seat_4_in_earshot_of(t, 2);
    peer_match_play(t, 1000);
    cr_assert_lt(tr_final_tick(t->peers[1].world) + 10, t->peers[4].asked);
    peer_match_finish(t);
    for (size_t i = 0; i < COUNT_OF(watchers); i++) {
        const tr_match_event *event = peer_match_only_event(t, watchers[i], TR_MATCH_DISCONNECTED);
        cr_assert(event->seat == 4 && event->tick == t->peers[4].asked);
    }
    finish(t);
}

Test(peer_seat, survivors_agree_whenever_the_one_that_had_the_most_is_killed_too) {
    uint32_t passed_on = 0;
    uint32_t lost = 0;
    for (uint64_t ms = 4700; ms < 5300; ms += 10) {
        peer_match *t = start((peer_match_desc){
            .seats = 4, .ticks = 200, .seed = ms, .conditions = {.latency_us = 40 * MS, .jitter_us = 39 * MS}});
        kill_seat_4_in_earshot_of(t, 2);
        peer_match_play(t, ms);
        peer_match_kill(t, 2);
        peer_match_finish(t);
        for (const tr_match_event *e = t->peers[1].events; e < t->peers[1].events + t->peers[1].event_count; e++) {
            if (e->kind == TR_MATCH_DISCONNECTED && e->seat == 4) {
                *(e->tick == t->peers[4].asked ? &passed_on : &lost) += 1;
            }
        }
        finish(t);
    }
    cr_assert(passed_on > 0 && lost > 0 && passed_on + lost == 60);
}

Test(peer_seat, each_side_of_a_lasting_partition_reports_the_other_and_plays_on) {
    peer_match *t = start((peer_match_desc){.seats = 4, .ticks = 400, .conditions = fair});
    peer_match_set_side(t, 3, 1);
    peer_match_set_side(t, 4, 1);
    peer_match_finish(t);
    for (uint32_t number = 1; number <= 4; number++) {
        cr_assert_eq(peer_match_count_events(t, number, TR_MATCH_DISCONNECTED), 2);
        cr_assert_eq(checksum_now(t->peers[number].world),
                     peer_match_straight_checksum_for(t, number <= 2 ? 1 : 3, 400));
    }
    peer_match_close(t);
}

Test(peer_seat, a_late_seat_is_taken_in_the_same_tick_everywhere_and_nobody_waits) {
    peer_match *t = start((peer_match_desc){.seats = 5, .late_seats = 2, .ticks = 600, .conditions = fair});
    const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4, .seat_count = 2, .knows = 2});
    const tr_tick joined = peer_match_await(t, late, TR_MATCH_JOINED).tick;
    cr_assert_gt(peer_match_only_event(t, late, TR_MATCH_STARTED)->tick, 50);
    peer_match_finish(t);
    cr_assert_eq(t->peers[late].asked, 2 * (600 - joined));
    for (uint32_t number = 1; number <= 3; number++) {
        const tr_match_event *events = t->peers[number].events;
        cr_assert(t->peers[number].event_count == 3 && peer_match_stats(t, number).waits == 0);
        cr_assert(events[1].seat == 4 && events[1].tick == joined && events[2].seat == 5 && events[2].tick == joined);
    }
    finish(t);
}

Test(peer_seat, fourteen_join_at_once) {
    peer_match *t =
        start((peer_match_desc){.seats = 16, .late_seats = 14, .ticks = 600, .conditions = peer_match_lossy});
    for (tr_seat seat = 3; seat <= 16; seat++) {
        peer_match_add(t, &(peer_match_arrival){.seat = seat, .knows = seat % 3 ? 1 + seat % 2U : 0});
    }
    peer_match_finish(t);
    cr_assert(peer_match_count_events(t, 1, TR_MATCH_JOINED) == 14 &&
              peer_match_count_events(t, 1, TR_MATCH_DISCONNECTED) == 0);
    finish(t);
}

Test(peer_seat, of_two_who_want_one_seat_one_gets_it_and_the_other_watches_until_it_is_empty) {
    peer_match *t = start((peer_match_desc){.seats = 3, .late_seats = 1, .ticks = 900, .conditions = fair});
    const uint32_t a = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 1});
    const uint32_t b = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 2});
    peer_match_play(t, 5000);
    cr_assert_neq(t->peers[a].asked > 0, t->peers[b].asked > 0);
    peer_match_leave(t, t->peers[a].asked ? a : b);
    peer_match_finish(t);
    cr_assert(t->peers[a].asked > 0 && t->peers[b].asked > 0);
    finish(t);
}

Test(peer_seat, any_killed_machine_can_be_started_again_and_the_others_need_not_wait_out_the_timeout) {
    for (tr_seat seat = 1; seat <= 4; seat++) {
        peer_match *t = start((peer_match_desc){.seats = 4, .ticks = 600, .conditions = fair});
        const uint32_t other = seat == 1 ? 2 : 1;
        peer_match_kill(t, seat);
        const uint64_t killed = ms_of(t);
        const uint32_t again = peer_match_add(
            t, &(peer_match_arrival){
                   .seat = seat, .rejoin = seat == 1, .knows = other, .in_place_of = seat % 2 ? seat : 0});
        cr_assert_eq(peer_match_await(t, other, TR_MATCH_DISCONNECTED).seat, seat);
        cr_assert_lt(ms_of(t) - killed, 1000);
        peer_match_finish(t);
        cr_assert_eq(peer_match_only_event(t, other, TR_MATCH_JOINED)->tick, 600 - t->peers[again].asked);
        finish(t);
    }
}

Test(peer_seat, a_match_outlives_all_its_founders) {
    peer_match *t = start((peer_match_desc){.ticks = 1500, .conditions = fair});
    for (uint32_t turn = 0; turn < 4; turn++) {
        peer_match_leave(t, turn + 1);
        const uint32_t heir = peer_match_add(t, &(peer_match_arrival){.seat = (tr_seat)(1 + turn % 2), .rejoin = true});
        while (!t->peers[heir].joined) {
            peer_match_await(t, heir, TR_MATCH_JOINED);
        }
        peer_match_play(t, 1000);
    }
    finish(t);
}

Test(peer_seat, a_join_comes_through_whenever_its_source_or_another_player_leaves) {
    for (uint64_t ms = 0; ms < 2000; ms += 10) {
        peer_match *t =
            start((peer_match_desc){.seats = 4,
                                    .late_seats = 1,
                                    .ticks = 600,
                                    .seed = ms,
                                    .window = 16,
                                    .conditions = {.latency_us = 40 * MS, .jitter_us = 30 * MS, .loss_ppm = 100000}});
        const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4});
        peer_match_play(t, ms);
        (ms % 20 ? peer_match_kill : peer_match_leave)(t, 1 + ms / 10 % 3);
        peer_match_finish(t);
        require(t->peers[late].asked > 0, "after %d ms it gets no seat", (int)ms);
        finish(t);
    }
}

Test(peer_seat, a_guest_is_recorded_from_its_start_through_its_join, .init = scratch_enter, .fini = scratch_leave) {
    peer_match *t = start((peer_match_desc){.seats = 3, .late_seats = 1, .ticks = 400, .conditions = fair});
    const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 3});
    tr_world *world = t->peers[late].world;
    const tr_record_desc record = {.file.path = "guest.replay"};
    require_refusal(world, tr_record_start(world, &record), TR_ERR_BUSY, "TR_MATCH_STARTED");
    peer_match_await(t, late, TR_MATCH_STARTED);
    require_ok(world, tr_record_start(world, &record));
    peer_match_await(t, late, TR_MATCH_JOINED);
    peer_match_leave(t, 2);
    peer_match_finish(t);
    require_ok(world, tr_record_stop(world));
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file = record.file, .game = t->desc.game}, NULL);
    cr_assert(replay && !tr_replay_seek(replay, 400));
    cr_assert_eq(checksum_now(tr_replay_world(replay)), peer_match_straight_checksum(t, 400));
    tr_replay_close(replay);
    finish(t);
}

/* The delays let a source propose the second admission before it has completed the first. */
static void stagger(tr_peer_desc *desc, void *user) {
    static const uint32_t delays[] = {0, 16, 0, 24, 0};
    (void)user;
    desc->input_delay = desc->rejoin ? 0 : delays[desc->seat];
}

Test(peer_seat, a_newcomer_gets_the_last_ticks_of_a_leaver_who_is_replaced_at_once) {
    for (uint64_t ms = 800; ms <= 1050; ms += 25) {
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .seats = 4,
                                                           .late_seats = 1,
                                                           .ticks = 600,
                                                           .conditions.latency_us = 50 * MS,
                                                           .tweak = stagger});
        peer_match_start(t);
        peer_match_add(t, &(peer_match_arrival){.seat = 3, .rejoin = true, .knows = 1});
        peer_match_play(t, 2000);
        peer_match_add(t, &(peer_match_arrival){.seat = 4, .knows = 1});
        peer_match_play(t, ms);
        peer_match_leave(t, 3);
        finish(t);
    }
}
