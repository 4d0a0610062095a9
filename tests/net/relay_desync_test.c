/* A relay's follower that desyncs is told the field, is put right, and plays on. */
#include "support/heap.h"
#include "support/peer_match.h"
#include "support/relay_match.h"

static const tr_conditions steady = {.latency_us = 50000};

static void require_put_right(const follower *f, const char *words) {
    require(count_events(&f->events, TR_MATCH_DESYNC) == 1 &&
                has_event(&f->events, TR_MATCH_DESYNC_EXPLAINED, TR_BYE_QUIETLY, words) &&
                has_event(&f->events, TR_MATCH_DESYNC_EXPLAINED, TR_BYE_QUIETLY, "flaw is 1 here and 0 there") &&
                count_events(&f->events, TR_MATCH_STARTED) == 2,
            "seed %d: %s was not told, or not put right", (int)f->match->desc.seed, f->address);
}

Test(relay_desync, the_player_is_told_the_field_of_that_very_tick_and_keeps_its_seat) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady, .watched = true, .note_period = 3});
    follower *f = m->followers[2];
    f->context.flaw_at = 100;
    cr_assert_eq(relay_match_require_agreement(m), 2);
    require_put_right(f, "tick 104 of the server differs in Entry");
    const tr_snapshot *ours, *theirs;
    cr_assert_eq(tr_peer_get_desync(f->peer, TR_SERVER, &ours, &theirs), TR_OK);
    cr_assert(tr_snapshot_tick(ours) == 104 && tr_snapshot_checksum(ours) != tr_snapshot_checksum(theirs));
    cr_assert_eq(tr_peer_get_desync(m->followers[1]->peer, TR_SERVER, &ours, &theirs), TR_ERR_ABSENT);
    cr_assert(has_event(&m->events, TR_MATCH_DESYNC, TR_BYE_QUIETLY, "seat 2 has desynced by tick 104"));
    cr_assert(roll_entry(m->world, 2)->joins == 1 && roll_entry(m->world, 2)->notes == m->notes_sent[2]);
    cr_assert(follower_stats(f).late_inputs == 0 && follower_stats(f).waits == 0 && f->skipped == 0);
    cr_assert_eq(presenter_total(&f->presenter, ROLL_CHIME).confirmed,
                 presenter_total(&m->followers[1]->presenter, ROLL_CHIME).confirmed, "no effect is played twice");
    cr_assert_eq(count_events(&f->events, TR_MATCH_JOINED), 2);
    relay_match_close(m);
}

Test(relay_desync, the_world_does_not_go_back_in_time_and_no_tick_is_asked_for_twice) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady, .peer.window = 4});
    follower *f = m->followers[2];
    f->context.flaw_at = 100;
    for (tr_tick shown = 0, asked = 0; tr_now(f->world) < 200; shown = tr_now(f->world), asked = f->asked) {
        const uint64_t asks = f->asks;
        relay_match_play(m, 1);
        require(tr_now(f->world) >= shown, "the world went from %d to %d", (int)shown, (int)tr_now(f->world));
        require(!asked || f->asks - asks == f->asked - asked, "a tick was asked for again");
    }
    require_put_right(f, "tick 104");
    relay_match_close(m);
}

Test(relay_desync, it_is_cured_at_any_tick_up_to_the_last_on_any_network) {
    for (uint64_t seed = 0; seed < seed_count(30); seed++) {
        relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 203,
                                                              .seed = seed,
                                                              .conditions = seed % 2 ? peer_match_awful : steady,
                                                              .peer.window = seed % 3 ? 0 : 3,
                                                              .server.min_clients = 2});
        m->followers[1]->context.flaw_at = seed < 10 ? 203 - seed : 1 + (seed - 10) * 37 % 200;
        cr_assert_eq(relay_match_require_agreement(m), 2);
        require_put_right(m->followers[1], "differs in Entry");
        relay_match_close(m);
    }
}

Test(relay_desync, a_tick_that_has_left_the_relays_history_is_explained_by_a_later_one) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 500, .conditions = steady});
    follower *f = m->followers[1];
    f->context.flaw_at = 100;
    relay_match_play(m, 1400);
    f->paused = true;
    relay_match_play(m, 3000);
    f->paused = false;
    cr_assert_eq(relay_match_require_agreement(m), 2);
    require_put_right(f, "differs in Entry");
    cr_assert(!has_event(&f->events, TR_MATCH_DESYNC_EXPLAINED, TR_BYE_QUIETLY, "tick 104 "));
    relay_match_close(m);
}

Test(relay_desync, spectators_are_put_right_too_and_never_see_past_the_delay) {
    relay_match *m =
        relay_match_open(&(relay_match_desc){.ticks = 900, .conditions = steady, .server.spectator_delay = 240});
    follower *watchers[] = {relay_match_add(m, &(relay_arrival){0}),
                            relay_match_add(m, &(relay_arrival){.spectator_delay = 90})};
    watchers[0]->context.flaw_at = watchers[1]->context.flaw_at = 100;
    while (tr_now(m->world) < 899) {
        require(tr_now(watchers[0]->world) + 240 <= TR_MAX(tr_now(m->world), 240), "the spectator sees too much");
        relay_match_play(m, 5);
    }
    cr_assert_eq(relay_match_require_agreement(m), 4);
    require_put_right(watchers[0], "differs in Entry");
    require_put_right(watchers[1], "differs in Entry");
    relay_match_close(m);
}

Test(relay_desync, a_state_that_fails_every_step_is_replaced_too) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady});
    follower *f = m->followers[1];
    f->context.flaw_at = 98;
    f->context.flaw_fails = true;
    cr_assert_eq(relay_match_require_agreement(m), 2);
    require_put_right(f, "tick 98 of the server");
    cr_assert(has_event(&f->events, TR_MATCH_DESYNC, TR_BYE_QUIETLY, "fails here"));
    relay_match_close(m);
}

Test(relay_desync, a_failure_that_no_state_cures_reaches_the_game) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady});
    follower *f = m->followers[1];
    f->context.fail_from = 60;
    f->may_fail = true;
    relay_match_play(m, 2500);
    cr_assert_gt(f->failures, 0);
    require_error(tr_peer_error(f->peer), TR_ERR_GAME, "an asset is missing");
    relay_match_leave(f);
    cr_assert_eq(relay_match_require_agreement(m), 1);
    relay_match_close(m);
}

Test(relay_desync, a_player_that_keeps_desyncing_gets_a_state_a_second_and_costs_nobody_a_wait) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 600, .conditions = steady});
    follower *f = m->followers[1];
    f->context.flaw_period = 2;
    cr_assert_eq(relay_match_require_agreement(m), 2);
    const uint32_t states = count_events(&f->events, TR_MATCH_STARTED);
    cr_assert(states >= 8 && states <= 14, "%d", states);
    cr_assert(follower_stats(m->followers[2]).waits == 0 && count_events(&m->events, TR_MATCH_DESYNC) == 1);
    relay_match_close(m);
}

Test(relay_desync, without_the_relay_a_wrong_last_tick_ends_unconfirmed) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady});
    m->followers[1]->context.flaw_at = 299;
    while (tr_now(m->world) < 300) {
        relay_match_play(m, 1);
    }
    const uint64_t truth = checksum_now(m->world);
    relay_match_play(m, 20);
    relay_match_stop_server(m);
    relay_match_finish(m);
    const tr_match_result wrong = tr_peer_get_result(m->followers[1]->peer);
    const tr_match_result right = tr_peer_get_result(m->followers[2]->peer);
    cr_assert(wrong.state == TR_RESULT_UNCONFIRMED && wrong.reason == TR_OTHER_CHECKSUM && wrong.checksum != truth);
    cr_assert(right.state == TR_RESULT_CONFIRMED && right.checksum == truth);
    relay_match_close(m);
}

/* Returns whether the exchange got as far as that allocation of the player's, or of the relay's. */
static bool survives_lack_of_memory(bool on_relay, uint64_t nth, bool lasting) {
    heap heaps[2] = {0};
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 1,
                                                          .empty_seats = 1,
                                                          .ticks = 90,
                                                          .conditions = {.latency_us = 20000},
                                                          .server.allocator = heap_allocator(&heaps[1])});
    follower *f = relay_match_add(m, &(relay_arrival){1, .allocator = heap_allocator(&heaps[0])});
    f->context.flaw_at = 39;
    f->may_fail = m->may_fail = true;
    relay_match_play(m, 600);
    heap *starving = &heaps[on_relay];
    starving->fail_from = starving->allocations + nth;
    starving->recovers = !lasting;
    relay_match_play(m, 300);
    const bool reached = starving->allocations >= starving->fail_from;
    starving->fail_from = 0;
    require(relay_match_require_agreement(m) == 1 && roll_entry(m->world, 1)->joins == 1 &&
                has_event(&f->events, TR_MATCH_DESYNC_EXPLAINED, TR_BYE_QUIETLY, "flaw is 1 here and 0 there"),
            "allocation %d: the player was not told, or lost its seat", (int)nth);
    relay_match_close(m);
    require(heaps[0].bytes == 0 && heaps[1].bytes == 0, "allocation %d: memory has leaked", (int)nth);
    return reached;
}

Test(relay_desync, it_is_cured_whichever_allocation_fails) {
    for (int way = 0; way < 4; way++) {
        uint64_t nth = 1;
        while (survives_lack_of_memory(way & 1, nth, way & 2)) {
            nth++;
        }
        cr_assert_gt(nth, 5);
    }
}
