/* Coming and going at a relay: late joins, reconnection, several seats, keys, spectators and messages. */
#include "support/relay_match.h"
#include "support/sandbox.h"

static const tr_conditions steady = {.latency_us = 40000};

static bool was_refused(const follower *f, tr_bye why) {
    return has_event(&f->events, TR_MATCH_REFUSED, why, "") && tr_peer_get_result(f->peer).reason == TR_CUT_OFF &&
           !tr_peer_finished(f->peer);
}

static bool has_last_input(const relay_match *m, tr_seat seat) {
    return m->context.inputs[(m->desc.ticks - 1) * m->desc.seats + seat - 1].keys ==
           roll_turn(m->desc.seed, seat, m->desc.ticks).keys;
}

Test(relay_seats, a_late_player_joins_and_one_that_leaves_is_gone_at_once) {
    relay_match *m = relay_match_open(
        &(relay_match_desc){.seats = 3, .empty_seats = 1, .ticks = 500, .conditions = steady, .watched = true});
    relay_match_play(m, 3000);
    const follower *late = relay_match_add(m, &(relay_arrival){3});
    relay_match_play(m, 500);
    cr_assert(roll_entry(m->world, 3)->joins == 1 && late->asks > 0);
    relay_match_leave(m->followers[2]);
    relay_match_play(m, 100);
    cr_assert_eq(roll_entry(m->world, 2)->leaves, 1);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(has_last_input(m, 3) && follower_stats(late).late_inputs == 0);
    cr_assert(has_event(&late->events, TR_MATCH_JOINED, TR_BYE_QUIETLY, "seat 1 has joined"));
    cr_assert(has_event(&late->events, TR_MATCH_DISCONNECTED, TR_BYE_QUIETLY, "seat 2 has left"));
    cr_assert(has_event(&m->followers[1]->events, TR_MATCH_JOINED, TR_BYE_QUIETLY, "seat 3 has joined"));
    relay_match_close(m);
}

Test(relay_seats, a_restarted_player_gets_its_seat_back_once_its_old_connection_has_timed_out) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 600, .conditions = steady});
    relay_match_play(m, 1000);
    relay_match_kill(m->followers[2]);
    const follower *stranger = relay_match_add(m, &(relay_arrival){2});
    relay_match_add(m, &(relay_arrival){2, .rejoin = true});
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(was_refused(stranger, TR_BYE_SEAT) && roll_entry(m->world, 2)->joins == 2 && has_last_input(m, 2));
    relay_match_close(m);
}

Test(relay_seats, a_draining_relay_takes_a_player_back_and_nobody_new) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 3, .empty_seats = 1, .conditions = steady});
    relay_match_play(m, 1000);
    tr_server_drain(m->server);
    relay_match_leave(m->followers[2]);
    relay_match_play(m, 500);
    const follower *newcomer = relay_match_add(m, &(relay_arrival){3});
    const follower *watcher = relay_match_add(m, &(relay_arrival){0});
    relay_match_add(m, &(relay_arrival){2});
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(was_refused(newcomer, TR_BYE_ENDED) && was_refused(watcher, TR_BYE_ENDED));
    cr_assert(roll_entry(m->world, 2)->joins == 2 && has_last_input(m, 2));
    relay_match_close(m);
}

Test(relay_seats, a_machine_plays_several_seats) {
    relay_match *m =
        relay_match_open(&(relay_match_desc){.seats = 20, .empty_seats = 19, .conditions = steady, .note_period = 30});
    follower *couch = relay_match_add(m, &(relay_arrival){3, TR_MAX_PEERS});
    relay_match_play(m, 500);
    const follower *overlapping = relay_match_add(m, &(relay_arrival){2, 2});
    cr_assert_eq(tr_peer_submit(couch->peer, &(tr_command){ROLL_NOTE, .seat = 2}), TR_ERR_INVALID);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(was_refused(overlapping, TR_BYE_SEAT) && follower_stats(couch).late_inputs == 0);
    for (tr_seat seat = 3; seat < (tr_seat)(3 + TR_MAX_PEERS); seat++) {
        cr_assert(has_last_input(m, seat) && roll_entry(m->world, seat)->notes == m->notes_sent[seat]);
    }
    relay_match_close(m);
}

static bool has_keys(void) {
    tr_key key;
    return tr_key_generate(&key, NULL) == TR_OK;
}

Test(relay_seats, a_key_opens_only_its_own_seats) {
    if (!has_keys()) {
        cr_skip_test("there is no libsodium");
    }
    relay_match *m = relay_match_open(&(relay_match_desc){
        .seats = 6, .empty_seats = 6, .conditions = steady, .secure = true, .server.seats_per_key = 2});
    const relay_arrival wrong[] = {{2, .key_of = 3}, {2, 2}, {3, 3}, {0, .key_of = 5}, {5, .key_of = TR_MAX_SEATS}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        relay_match_add(m, &wrong[i]);
    }
    relay_match_add(m, &(relay_arrival){1, 2});
    relay_match_add(m, &(relay_arrival){4});
    relay_match_add(m, &(relay_arrival){0});
    relay_match_add(m, &(relay_arrival){0});
    cr_assert_eq(relay_match_require_agreement(m), 4);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        cr_assert(was_refused(m->followers[i + 1], TR_BYE_SEAT), "arrival %zu", i);
    }
    cr_assert(has_last_input(m, 2) && has_last_input(m, 4) && roll_entry(m->world, 3)->joins == 0);
    relay_match_close(m);
}

Test(relay_seats, with_its_key_a_new_connection_takes_a_seat_over_and_the_world_never_notices) {
    if (!has_keys()) {
        cr_skip_test("there is no libsodium");
    }
    relay_match *m = relay_match_open(&(relay_match_desc){
        .seats = 2, .empty_seats = 2, .conditions = steady, .secure = true, .server.seats_per_key = 2});
    const follower *old = relay_match_add(m, &(relay_arrival){1, 2});
    relay_match_play(m, 1500);
    relay_match_add(m, &(relay_arrival){1});
    cr_assert_eq(relay_match_require_agreement(m), 1);
    cr_assert(has_event(&old->events, TR_MATCH_DISCONNECTED, TR_BYE_REPLACED, ""));
    cr_assert(roll_entry(m->world, 1)->joins == 1 && roll_entry(m->world, 1)->leaves == 0 && has_last_input(m, 1));
    cr_assert_eq(roll_entry(m->world, 2)->leaves, 1, "the seat that was not taken over leaves");
    relay_match_close(m);
}

Test(relay_seats, whoever_fails_a_step_is_dropped_and_the_tick_is_relayed_without_it) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 3, .conditions = steady});
    m->context.refused_seat = 3;
    relay_match_play(m, 1500);
    const tr_command bad = {ROLL_NOTE, .payload = &(RollNote){ROLL_BAD_NOTE}};
    cr_assert(!tr_peer_submit(m->followers[2]->peer, &bad) && !tr_server_submit(m->server, &bad));
    cr_assert_eq(relay_match_require_agreement(m), 1);
    cr_assert(was_refused(m->followers[3], TR_BYE_HARMFUL));
    cr_assert(has_event(&m->followers[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_HARMFUL, ""));
    cr_assert(has_event(&m->events, TR_MATCH_REFUSED, TR_BYE_HARMFUL, "the server's own RollNote"));
    cr_assert(roll_entry(m->world, 2)->leaves == 1 && follower_stats(m->followers[1]).waits == 0);
    relay_match_close(m);
}

Test(relay_seats, a_relay_resumes_from_a_snapshot) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady});
    relay_match_play(m, 2000);
    tr_snapshot *saved = must_snapshot(m->world);
    relay_match_close(m);
    m = relay_match_open(&(relay_match_desc){.conditions = steady, .server = {.from = saved, .spectator_delay = 30}});
    relay_match_add(m, &(relay_arrival){0});
    cr_assert_eq(relay_match_require_agreement(m), 3);
    cr_assert(roll_entry(m->world, 1)->joins == 1 && has_last_input(m, 1));
    tr_snapshot_destroy(saved);
    relay_match_close(m);
}

Test(relay_seats, followers_are_cut_off_when_the_relay_stops_early) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady});
    relay_match_add(m, &(relay_arrival){0});
    relay_match_play(m, 2000);
    relay_match_stop_server(m);
    relay_match_finish(m);
    for (uint32_t i = 1; i <= 3; i++) {
        cr_assert(tr_peer_get_result(m->followers[i]->peer).reason == TR_CUT_OFF &&
                  !tr_peer_finished(m->followers[i]->peer));
        cr_assert(has_event(&m->followers[i]->events, TR_MATCH_DISCONNECTED, TR_BYE_ENDED, ""));
    }
    cr_assert_eq(tr_peer_submit(m->followers[1]->peer, &(tr_command){ROLL_NOTE}), TR_ERR_FINAL);
    relay_match_close(m);
}

Test(relay_seats, a_player_finds_a_relay_that_has_crashed_and_started_again) {
    relay_match *m =
        relay_match_open(&(relay_match_desc){.conditions = steady, .watched = true, .server.min_clients = 2});
    const follower *f = m->followers[1];
    relay_match_play(m, 4000);
    const uint32_t chimes = presenter_total(&f->presenter, ROLL_CHIME).confirmed;
    cr_assert_eq(tr_network_kill(m->network, "relay"), TR_OK);
    relay_match_stop_server(m);
    relay_match_start_server(m);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_eq(m->context.inputs[(size_t)60 * 2].keys, roll_turn(0, 1, 61).keys,
                 "it gives input for the early ticks again");
    cr_assert_geq(presenter_total(&f->presenter, ROLL_CHIME).confirmed, chimes + 300 / ROLL_CHIME_PERIOD);
    relay_match_close(m);
}

Test(relay_spectators, the_relay_holds_back_all_that_they_get_and_a_late_one_starts_at_once) {
    enum { DELAY = 300 };
    relay_match *m =
        relay_match_open(&(relay_match_desc){.ticks = 1200, .conditions = steady, .server.spectator_delay = DELAY});
    follower *early = relay_match_add(m, &(relay_arrival){0});
    early->tap.keeps = true;
    relay_match_play(m, 11000);
    const follower *late = relay_match_add(m, &(relay_arrival){0});
    relay_match_play(m, 300);
    cr_assert_geq(tr_now(late->world) + DELAY + DELAY / 4 + 20, tr_now(m->world));
    relay_match_play(m, 5000);
    for (uint32_t i = 3; i <= 4; i++) {
        const uint64_t behind = tr_now(m->world) - tr_now(m->followers[i]->world);
        cr_assert(behind >= DELAY && behind <= DELAY + 15, "%d", (int)behind);
    }
    /* Whatever a changed spectator might do with its bytes, the recent inputs are not among them. */
    for (uint64_t ago = 0; ago < DELAY + 50; ago += 10) {
        const RollInput input = roll_turn(0, 1, tr_now(m->world) - ago);
        const uint8_t packed[] = {input.keys, input.keys >> 8, input.keys >> 16, input.keys >> 24};
        bool found = false;
        for (size_t at = 0; at + sizeof packed <= early->tap.heard.size; at++) {
            found |= memcmp(early->tap.heard.bytes + at, packed, sizeof packed) == 0;
        }
        cr_assert(found == (ago > DELAY) || (ago >= DELAY - 10 && ago <= DELAY + 10), "%d ticks ago", (int)ago);
    }
    cr_assert_eq(relay_match_require_agreement(m), 4);
    cr_assert_eq(follower_stats(late).rollbacks, 0);
    relay_match_close(m);
}

Test(relay_spectators, one_that_is_far_behind_plays_out_the_end_after_the_relay_has_gone) {
    relay_match *m =
        relay_match_open(&(relay_match_desc){.ticks = 700, .conditions = steady, .server.spectator_delay = 600});
    const follower *watcher = relay_match_add(m, &(relay_arrival){0});
    while (!tr_server_finished(m->server)) {
        relay_match_play(m, 10);
    }
    const uint64_t truth = checksum_now(m->world);
    cr_assert_lt(tr_now(watcher->world), 300);
    relay_match_stop_server(m);
    relay_match_finish(m);
    cr_assert(tr_peer_finished(watcher->peer) && tr_peer_get_result(watcher->peer).checksum == truth);
    cr_assert_eq(tr_peer_get_result(watcher->peer).state, TR_RESULT_CONFIRMED);
    relay_match_close(m);
}

Test(relay_spectators, their_number_is_limited_and_can_be_none) {
    static const uint32_t limits[] = {TR_NO_SPECTATORS, 2, 0}, taken[] = {0, 2, 8};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 40, .server.max_spectators = limits[i]});
        uint32_t refused = 0;
        for (int n = 0; n < 9; n++) {
            relay_match_add(m, &(relay_arrival){0});
        }
        cr_assert_eq(relay_match_require_agreement(m), 2 + taken[i]);
        for (uint32_t n = 3; n <= m->follower_count; n++) {
            refused += was_refused(m->followers[n], TR_BYE_FULL);
        }
        cr_assert_eq(refused, 9 - taken[i]);
        relay_match_close(m);
    }
}

static tr_seat sender_of_only_message(const follower *f) {
    tr_match_message message, extra;
    return tr_peer_receive(f->peer, &message) && !tr_peer_receive(f->peer, &extra) ? message.from : 0;
}

Test(relay_spectators, messages_reach_seats_spectators_and_the_relay_before_the_start) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 4, .empty_seats = 3, .server.min_clients = 4});
    const follower *one = m->followers[1];
    const follower *couch = relay_match_add(m, &(relay_arrival){2, 2});
    const follower *watcher = relay_match_add(m, &(relay_arrival){0});
    cr_assert_eq(tr_peer_send(one->peer, TR_EVERYONE, "early", 5), TR_ERR_ABSENT);
    relay_match_play(m, 2000);
    cr_assert(one->events.count == 0 && tr_now(m->world) == 0);
    cr_assert_eq(tr_peer_send(watcher->peer, TR_EVERYONE, "hi", 2), TR_OK);
    relay_match_play(m, 100);
    tr_match_message message;
    cr_assert(tr_server_receive(m->server, &message) && message.from == TR_FIRST_SPECTATOR);
    cr_assert(sender_of_only_message(one) == message.from && sender_of_only_message(couch) == message.from);
    cr_assert(!tr_peer_send(one->peer, 3, "a", 1) && !tr_peer_send(couch->peer, message.from, "b", 1));
    cr_assert(!tr_server_send(m->server, 1, "c", 1) && tr_peer_send(couch->peer, 3, "d", 1) == TR_ERR_ABSENT);
    relay_match_play(m, 100);
    cr_assert(sender_of_only_message(couch) == 1 && sender_of_only_message(watcher) == 2);
    cr_assert(sender_of_only_message(one) == TR_SERVER && !tr_server_receive(m->server, &message));
    cr_assert_eq(tr_server_kick(m->server, TR_FIRST_SPECTATOR), TR_OK);
    relay_match_play(m, 100);
    cr_assert(has_event(&watcher->events, TR_MATCH_DISCONNECTED, TR_BYE_KICKED, ""));
    relay_match_close(m);
}

Test(relay_seats, an_enquiry_finds_the_mode_and_two_get_different_seats) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 100, .empty_seats = 99});
    relay_match_play(m, 100);
    for (tr_seat seat = 2; seat <= 3; seat++) {
        tr_enquiry_desc desc = {.address = "relay", .wants_seat = true};
        cr_assert_eq(tr_network_add(m->network, seat == 2 ? "a" : "b", &desc.transport), TR_OK);
        tr_enquiry *enquiry = tr_enquiry_create(&desc, NULL);
        while (!tr_enquiry_answer(enquiry)) {
            relay_match_play(m, 5);
            cr_assert_eq(tr_enquiry_update(enquiry, tr_network_clock(m->network, NULL)), TR_OK);
        }
        const tr_answer *answer = tr_enquiry_answer(enquiry);
        cr_assert(answer->is_relay && answer->is_server && answer->match.seats == 100 && answer->seat == seat);
        tr_enquiry_destroy(enquiry);
    }
    relay_match_close(m);
}
