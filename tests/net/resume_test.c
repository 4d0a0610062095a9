/* Matches that start from a snapshot. */
#include "support/heap.h"
#include "support/join_log.h"
#include "support/memfile.h"
#include "support/peer_match.h"
#include "support/served_match.h"

#include <string.h>

enum { SAVED_AT = 333 };

/* A join log match without a network, in which the last `late` seats never join. It has been through a file. */
static tr_snapshot *save_join_log(tr_seat seats, uint32_t late, uint64_t seed, tr_tick first_tick) {
    const tr_game game = join_log_game();
    tr_world *world =
        tr_game_start(&(tr_match_desc){&game, seats, .first_tick = first_tick, .late_seats = late}, 0, NULL, NULL);
    for (tr_rng rng = tr_rng_seed(seed, 1); tr_now(world) < first_tick + SAVED_AT;) {
        TallyInput inputs[TR_MAX_PEERS];
        for (tr_seat i = 0; i < seats; i++) {
            inputs[i] = (TallyInput){(uint8_t)tr_rng_next(&rng), tr_rng_below(&rng, 2)};
        }
        require_ok(world, tr_step(world, inputs));
    }
    memfile file = {0};
    const tr_file handle = memfile_io(&file);
    tr_snapshot *taken = tr_snapshot_take(world, tr_now(world), NULL, 0);
    require(!tr_snapshot_save(taken, &handle, NULL), "it cannot be saved");
    const tr_file written = memfile_io(&file);
    tr_snapshot *opened = tr_snapshot_open(&written, NULL, NULL);
    require(opened, "it cannot be opened");
    tr_snapshot_destroy(taken);
    tr_world_destroy(world);
    memfile_free(&file);
    return opened;
}

static uint32_t signatures(tr_world *world, tr_seat seat, bool joined) {
    uint32_t count = 0;
    tr_id node = {0};
    for (const JoinLogEntry *s; (s = join_log_next(world, &node));) {
        count += s->seat == seat && s->joined == joined;
    }
    return count;
}

Test(resume, peers_end_where_a_straight_run_from_the_snapshot_does_whoever_brings_it) {
    const tr_conditions conditions[] = {{0}, peer_match_lossy, peer_match_awful};
    for (uint64_t seed = 1; seed <= seed_count(24); seed++) {
        tr_rng rng = tr_rng_seed(seed, 2);
        const tr_seat seats = (tr_seat)(2 + tr_rng_below(&rng, 3));
        const tr_tick first_tick = seed % 2 * 1000;
        tr_snapshot *saved = save_join_log(seats, 0, seed, first_tick);
        uint32_t snapshot_holders = 2U << tr_rng_below(&rng, seats);
        snapshot_holders |= 2U << tr_rng_below(&rng, seats);
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .seats = seats,
                                                           .ticks = SAVED_AT + 150,
                                                           .first_tick = first_tick,
                                                           .seed = seed,
                                                           .conditions = conditions[seed % 3],
                                                           .from = saved,
                                                           .snapshot_holders = snapshot_holders,
                                                           .input_delay = tr_rng_below(&rng, 4)});
        peer_match_require_agreement(t);
        for (tr_seat seat = 1; seat <= seats; seat++) {
            cr_assert_eq(peer_match_only_event(t, seat, TR_MATCH_STARTED)->tick, first_tick + SAVED_AT);
            cr_assert_eq(t->peers[seat].asked, 150 - t->desc.input_delay);
            cr_assert_eq(signatures(t->peers[1].world, seat, true), 1);
        }
        peer_match_close(t);
        tr_snapshot_destroy(saved);
    }
}

Test(resume, guests_come_and_players_leave_as_in_any_match) {
    tr_snapshot *saved = save_join_log(3, 1, 1, 0);
    peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                       .seats = 3,
                                                       .late_seats = 1,
                                                       .ticks = SAVED_AT + 900,
                                                       .conditions = peer_match_lossy,
                                                       .from = saved,
                                                       .snapshot_holders = 1 << 2});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 3});
    peer_match_await(t, late, TR_MATCH_JOINED);
    peer_match_play(t, 1500);
    peer_match_leave(t, 2);
    peer_match_require_agreement(t);
    tr_world *world = t->peers[spectator].world;
    cr_assert(signatures(world, 3, true) == 1 && signatures(world, 2, false) == 1);
    peer_match_close(t);
    tr_snapshot_destroy(saved);
}

Test(resume, each_seat_has_joined_once_whether_or_not_the_snapshot_had_it) {
    for (uint32_t was_late = 0; was_late <= 1; was_late++) {
        tr_snapshot *saved = save_join_log(3, was_late, 1, 0);
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .seats = 3,
                                                           .late_seats = !was_late,
                                                           .ticks = SAVED_AT + 400,
                                                           .conditions.latency_us = 40000,
                                                           .from = saved,
                                                           .snapshot_holders = 1 << 1});
        const uint32_t third = was_late ? 3 : peer_match_add(t, &(peer_match_arrival){.seat = 3});
        peer_match_finish(t);
        cr_assert_gt(t->peers[third].asked, 0);
        cr_assert_eq(checksum_now(t->peers[third].world), checksum_now(t->peers[1].world));
        for (tr_seat seat = 1; seat <= 3; seat++) {
            cr_assert(signatures(t->peers[2].world, seat, true) == 1 &&
                      signatures(t->peers[2].world, seat, false) == 0);
        }
        peer_match_close(t);
        tr_snapshot_destroy(saved);
    }
}

/* It takes many fragments, since random numbers do not compress. */
static tr_snapshot *save_large_join_log(tr_seat seats) {
    const tr_game game = join_log_game();
    tr_world *world = tr_game_start(&(tr_match_desc){&game, seats}, 0, NULL, NULL);
    tr_rng rng = tr_rng_seed(1, 1);
    for (uint64_t key = 100; key < 20000; key++) {
        tr_create(world, &(tr_node_desc){.type = TALLY, .key = key, .value = &(Tally){tr_rng_next(&rng)}});
    }
    tr_snapshot *saved = tr_snapshot_take(world, 0, NULL, 0);
    tr_world_destroy(world);
    return saved;
}

Test(resume, the_state_comes_from_another_founder_if_its_sender_is_killed) {
    tr_snapshot *saved = save_large_join_log(3);
    peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                       .seats = 3,
                                                       .conditions.latency_us = 30000,
                                                       .from = saved,
                                                       .snapshot_holders = 1 << 1 | 1 << 2});
    while (peer_match_stats(t, 3).bytes_received < 100000) {
        peer_match_play(t, 10);
    }
    cr_assert_neq(checksum_now(t->peers[3].world), tr_snapshot_checksum(saved));
    const tr_peer *asker = t->peers[3].peer;
    const tr_seat sender = tr_peer_get_link_stats(asker, 1).bytes_received > 50000 ? 1 : 2;
    peer_match_kill(t, sender);
    peer_match_play(t, 8000);
    cr_assert_eq(checksum_now(t->peers[3].world), tr_snapshot_checksum(saved));
    cr_assert_eq(peer_match_count_events(t, 3, TR_MATCH_STARTED), 0);
    peer_match_close(t);
    tr_snapshot_destroy(saved);
}

Test(resume, a_sender_with_long_frames_sends_the_state_about_as_quickly) {
    tr_snapshot *saved = save_large_join_log(2);
    peer_match *t = peer_match_open(
        &(peer_match_desc){.join_log = true, .from = saved, .snapshot_holders = 1 << 1, .frame_rates = {5}});
    while (peer_match_stats(t, 2).bytes_received < 8000) {
        peer_match_play(t, 10);
    }
    peer_match_play(t, 250);
    cr_assert_gt(peer_match_stats(t, 2).bytes_received, 160000);
    peer_match_close(t);
    tr_snapshot_destroy(saved);
}

/* Each seat has a heap of its own. */
static void give_heaps(tr_peer_desc *desc, void *user) {
    desc->allocator = heap_allocator((heap *)user + desc->seat - 1);
}

Test(resume, peers_start_whichever_allocation_fails_in_the_sender_or_the_receiver) {
    tr_game idle = join_log_game();
    idle.bot = NULL;
    tr_snapshot *saved = save_join_log(2, 0, 1, 0);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        for (uint64_t n = 1, failed = true; failed; n++) {
            heap heaps[] = {{.recovers = true}, {.recovers = true}};
            heap *h = &heaps[seat - 1];
            peer_match *t = peer_match_open(&(peer_match_desc){.game = &idle,
                                                               .ticks = SAVED_AT + 8,
                                                               .from = saved,
                                                               .snapshot_holders = 1 << 1,

                                                               .tweak = give_heaps,
                                                               .user = heaps});
            t->peers[seat].may_fail = true;
            h->fail_from = h->allocations + n;
            peer_match_start(t);
            failed = h->allocations >= h->fail_from;
            require(failed || n > 1, "a start allocates nothing");
            h->fail_from = 0;
            peer_match_require_agreement(t);
            peer_match_close(t);
            require(h->bytes == 0, "%zu bytes leaked", h->bytes);
        }
    }
    tr_snapshot_destroy(saved);
}

static void give_seat_2_the_snapshot(tr_peer_desc *desc, void *user) {
    desc->from = desc->seat == 2 ? *(const tr_snapshot **)user : desc->from;
}

Test(resume, two_different_snapshots_are_refused_on_both_sides) {
    tr_snapshot *saved[] = {save_join_log(2, 0, 1, 0), save_join_log(2, 0, 2, 0)};
    for (uint64_t seed = 1; seed <= 6; seed++) {
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .ticks = 500,
                                                           .seed = seed,
                                                           .conditions = peer_match_lossy,
                                                           .from = saved[0],
                                                           .snapshot_holders = 1 << 1,
                                                           .tweak = give_seat_2_the_snapshot,
                                                           .user = &saved[1]});
        peer_match_play(t, 8000);
        for (tr_seat seat = 1; seat <= 2; seat++) {
            const tr_match_event *event = peer_match_only_event(t, seat, TR_MATCH_REFUSED);
            cr_assert(event->why == TR_BYE_MISMATCH && strstr(event->message, "different snapshot"));
            cr_assert(t->peers[seat].event_count == 1 && t->peers[seat].asked == 0);
        }
        peer_match_close(t);
    }
    tr_snapshot_destroy(saved[0]);
    tr_snapshot_destroy(saved[1]);
}

Test(resume, a_founder_that_is_started_again_gets_back_in_only_with_the_snapshot_of_the_match) {
    tr_snapshot *saved = save_join_log(2, 0, 1, 0);
    for (int resumed = 0; resumed <= 1; resumed++) {
        const tr_snapshot *brought = resumed ? saved : NULL;
        peer_match *t = peer_match_open(&(peer_match_desc){
            .join_log = true, .ticks = 1000, .from = brought, .tweak = give_seat_2_the_snapshot, .user = &brought});
        peer_match_play(t, 1000);
        peer_match_kill(t, 2);
        brought = saved;
        const uint32_t again = peer_match_add(t, &(peer_match_arrival){.seat = 2});
        const tr_match_event event = peer_match_await(t, again, resumed ? TR_MATCH_JOINED : TR_MATCH_REFUSED);
        cr_assert(resumed || strstr(event.message, "without the snapshot"));
        if (!resumed) {
            peer_match_leave(t, again);
        }
        peer_match_require_agreement(t);
        peer_match_close(t);
    }
    tr_snapshot_destroy(saved);
}

Test(resume, a_recording_that_was_started_before_the_state_came_begins_with_it) {
    tr_snapshot *saved = save_join_log(2, 0, 1, 0);
    peer_match *t = peer_match_open(&(peer_match_desc){
        .join_log = true, .ticks = 500, .conditions = peer_match_lossy, .from = saved, .snapshot_holders = 1 << 1});
    memfile files[3] = {0};
    for (tr_seat seat = 1; seat <= 2; seat++) {
        tr_world *world = t->peers[seat].world;
        require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&files[seat])}));
    }
    peer_match_require_agreement(t);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        require_ok(t->peers[seat].world, tr_record_stop(t->peers[seat].world));
        tr_replay *replay =
            tr_replay_open(&(tr_replay_desc){.file = memfile_io(&files[seat]), .game = t->desc.game}, NULL);
        cr_assert(replay && tr_replay_get_info(replay).first_tick == SAVED_AT && !tr_replay_verify(replay, 500));
        cr_assert_eq(checksum_now(tr_replay_world(replay)), checksum_now(t->peers[1].world));
        tr_replay_close(replay);
        memfile_free(&files[seat]);
    }
    peer_match_close(t);
    tr_snapshot_destroy(saved);
}

static void press_nothing(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

static void require_unfit(tr_peer_desc desc, tr_status status, const char *words) {
    tr_error error;
    cr_assert_null(tr_peer_create(&desc, &error));
    require_error(&error, status, words);
    cr_assert_null(
        tr_server_create(&(tr_server_desc){desc.match, desc.transport, desc.ticks, .from = desc.from}, &error));
    require_error(&error, status, words);
}

Test(resume, a_snapshot_that_does_not_fit_is_refused_at_creation) {
    const tr_game game = join_log_game();
    tr_snapshot *saved = save_join_log(2, 0, 1, 0);
    tr_network *network = tr_network_create(&(tr_network_desc){0}, NULL);
    tr_peer_desc good = {{&game, 2}, .seat = 1, .input = press_nothing, .from = saved};
    cr_assert_eq(tr_network_add(network, "here", &good.transport), TR_OK);
    tr_peer_desc bad = good;
    bad.match.game = &tally_game;
    require_unfit(bad, TR_ERR_MISMATCH, "'join_log'");
    bad = good;
    bad.match.seats = 3;
    require_unfit(bad, TR_ERR_MISMATCH, "seats");
    bad = good;
    bad.ticks = SAVED_AT;
    require_unfit(bad, TR_ERR_INVALID, "333 ticks into a match of 333");
    bad = good;
    bad.match.first_tick = SAVED_AT + 1;
    require_unfit(bad, TR_ERR_INVALID, "first_tick");
    tr_world *world = tr_game_start(&good.match, 0, NULL, NULL);
    tr_snapshot *partial = tr_snapshot_take(world, 0, &TALLY, 1);
    bad = good;
    bad.from = partial;
    require_unfit(bad, TR_ERR_INVALID, "only some types");
    bad = good;
    bad.rejoin = true;
    tr_error error;
    cr_assert_null(tr_peer_create(&bad, &error));
    require_error(&error, TR_ERR_INVALID, "only a seat that starts the match");
    tr_snapshot_destroy(partial);
    tr_snapshot_destroy(saved);
    tr_world_destroy(world);
    tr_network_destroy(network);
}

static uint32_t pawns(tr_world *world) {
    uint32_t count = 0;
    for (tr_id pawn = tr_first_child(world, tr_scene(world), PAWN); pawn.bits; pawn = tr_next_sibling(world, pawn)) {
        count++;
    }
    return count;
}

Test(resume, a_server_keeps_what_each_seat_had_until_its_client_returns) {
    const tr_conditions conditions[] = {{0}, peer_match_lossy, peer_match_awful};
    for (uint64_t seed = 0; seed < COUNT_OF(conditions); seed++) {
        served_match *v = served_match_open(&(served_match_desc){.seats = 3, .empty_seats = 1, .ticks = 900});
        v->clients[2]->held.scripted.buttons = SCRIPTED_PRESS;
        served_match_play(v, 2000);
        const tr_id pawn = scripted_find(v->world, PAWN, 2);
        const uint32_t presses = scripted_pawn(v->world, 2).presses;
        tr_snapshot *saved = tr_snapshot_take(v->world, tr_now(v->world), NULL, 0);
        served_match_close(v);

        v = served_match_open(&(served_match_desc){.seats = 3,
                                                   .empty_seats = 2,
                                                   .ticks = 900,
                                                   .seed = seed,
                                                   .conditions = conditions[seed],
                                                   .server = {.min_clients = 1, .from = saved}});
        cr_assert_eq(checksum_now(v->world), tr_snapshot_checksum(saved));
        memfile file = {0};
        require_ok(v->world, tr_record_start(v->world, &(tr_record_desc){.file = memfile_io(&file)}));
        served_match_play(v, 3000);
        cr_assert_eq(pawns(v->world), 2);
        const test_client *back = served_match_add(v, &(served_match_arrival){.seat = 2});
        served_match_add(v, &(served_match_arrival){.seat = 3});
        cr_assert_eq(served_match_require_convergence(v), 3);
        cr_assert(pawns(v->world) == 3 && count_events(&v->events, TR_MATCH_JOINED) == 3);
        cr_assert(tr_same(scripted_find(back->world, PAWN, 2), pawn));
        cr_assert(presses > 0 && scripted_pawn(back->world, 2).presses == presses);

        require_ok(v->world, tr_record_stop(v->world));
        tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file = memfile_io(&file), .game = &scripted_game}, NULL);
        cr_assert(replay && tr_replay_get_info(replay).first_tick == tr_snapshot_tick(saved) &&
                  !tr_replay_verify(replay, 900));
        tr_replay_close(replay);
        memfile_free(&file);
        served_match_close(v);
        tr_snapshot_destroy(saved);
    }
}
