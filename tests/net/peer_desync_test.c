/* Finding a desync, and explaining it. */
#include "support/command.h"
#include "support/expect.h"
#include "support/peer_match.h"
#include "support/scratch.h"
#include "support/tally.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

Test(peer_desync, reports_a_desync_once_with_the_first_compared_tick) {
    const struct { tr_tick diverges, reported; } cases[] = {{1040, 1040}, {1041, 1044}, {1062, 1062}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tr_game game = tally_game;
        game.context = &(tally_faults){.diverge_at = cases[i].diverges};
        peer_match *t = peer_match_open(&(peer_match_desc){
            .seats = 3, .first_tick = 1000, .ticks = 62, .tweak = peer_match_give_seat_2_the_game, .user = &game});
        peer_match_finish(t);
        for (tr_seat seat = 1; seat <= 3; seat += 2) {
            cr_assert_eq(peer_match_only_event(t, seat, TR_MATCH_DESYNC)->seat, 2);
            cr_assert_eq(peer_match_only_event(t, seat, TR_MATCH_DESYNC)->tick, cases[i].reported);
        }
        cr_assert_eq(peer_match_count_events(t, 2, TR_MATCH_DESYNC), 2);
        peer_match_close(t);
    }
}

static void require_explained(const peer_match *t, tr_seat seat, tr_seat other) {
    const tr_match_event *event = peer_match_only_event(t, seat, TR_MATCH_DESYNC_EXPLAINED);
    const tr_snapshot *ours;
    const tr_snapshot *theirs;
    char expected[128];
    (void)snprintf(expected, sizeof expected, "tick %" PRIu64 " of seat %d differs in Tally: /Tally[1] mix is ",
                   event->tick, other);
    require(strstr(event->message, expected) == event->message, "seed %" PRIu64 ": %s", t->desc.seed, event->message);
    require(event->tick == peer_match_only_event(t, other, TR_MATCH_DESYNC_EXPLAINED)->tick,
            "the two explain different ticks");
    require(!tr_peer_get_desync(t->peers[seat].peer, other, &ours, &theirs), "there are no states");
    require(tr_snapshot_tick(ours) == event->tick && tr_snapshot_tick(theirs) == event->tick, "another tick");
    const uint64_t straight = peer_match_straight_checksum(t, event->tick);
    require(tr_snapshot_checksum(seat == 1 ? ours : theirs) == straight &&
                tr_snapshot_checksum(seat == 1 ? theirs : ours) != straight,
            "the states are not those of the two machines");
}

Test(peer_desync, both_sides_get_both_states_before_they_finish_whenever_it_comes_and_whatever_the_window) {
    uint32_t retried = 0;
    for (uint64_t seed = 0; seed < seed_count(40); seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        tr_game game = tally_game;
        game.context = &(tally_faults){.diverge_at = seed % 4 ? 1 + tr_rng_below(&rng, 150) : 900};
        peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 900,
                                                           .seed = seed,
                                                           .conditions = peer_match_awful,
                                                           .window = 1U << tr_rng_below(&rng, 6),
                                                           .tweak = peer_match_give_seat_2_the_game,
                                                           .user = &game});
        peer_match_finish(t);
        require_explained(t, 1, 2);
        require_explained(t, 2, 1);
        require(seed % 4 == 0 || peer_match_only_event(t, 1, TR_MATCH_DESYNC_EXPLAINED)->tick < 600,
                "seed %" PRIu64 " took until the end", seed);
        retried += peer_match_only_event(t, 1, TR_MATCH_DESYNC_EXPLAINED)->tick >
                   peer_match_only_event(t, 1, TR_MATCH_DESYNC)->tick + 30;
        peer_match_close(t);
    }
    /* With a small window, the first tick has often left the history. */
    cr_assert(retried > 0 || seed_count(40) < 40);
}

Test(peer_desync, can_be_saved_for_the_diff_command, .init = scratch_enter, .fini = scratch_leave) {
    const tr_snapshot *ours;
    const tr_snapshot *theirs;
    tr_game game = tally_game;
    game.context = &(tally_faults){.diverge_at = 40};
    peer_match *t = peer_match_open(&(peer_match_desc){.tweak = peer_match_give_seat_2_the_game, .user = &game});
    tr_peer *peer = t->peers[1].peer;
    cr_assert_eq(tr_peer_get_desync(peer, 2, &ours, &theirs), TR_ERR_ABSENT);
    peer_match_await(t, 1, TR_MATCH_DESYNC_EXPLAINED);
    cr_assert_eq(tr_peer_get_desync(peer, 17, &ours, &theirs), TR_ERR_ABSENT);
    cr_assert_eq(tr_peer_get_desync(peer, 2, &ours, &theirs), TR_OK);
    cr_assert_eq(tr_snapshot_save(ours, &(tr_file){.path = "ours.snapshot"}, NULL), TR_OK);
    cr_assert_eq(tr_snapshot_save(theirs, &(tr_file){.path = "theirs.snapshot"}, NULL), TR_OK);
    const command_result result = require_command("diff ours.snapshot theirs.snapshot", 1, "/Tally[2]");
    cr_assert(strstr(result.out, "mix") && !strstr(result.out, "presses"), "%s", result.out);
    peer_match_close(t);
}

static void give_spectators_the_game(tr_peer_desc *desc, void *user) {
    desc->match.game = desc->seat ? desc->match.game : user;
}

Test(peer_desync, a_spectator_notices_its_own_even_in_the_last_tick_and_the_players_are_not_troubled) {
    tr_game game = tally_game;
    game.context = &(tally_faults){.diverge_at = 121};
    peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 121, .tweak = give_spectators_the_game, .user = &game});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
    peer_match_finish(t);
    cr_assert_eq(peer_match_only_event(t, spectator, TR_MATCH_DESYNC)->tick, 121);
    cr_assert(t->peers[1].event_count == 1 && t->peers[2].event_count == 1);
    peer_match_close(t);
}

Test(peer_desync, a_machine_that_has_diverged_is_put_right_by_rejoining) {
    tr_game game = tally_game;
    game.context = &(tally_faults){.diverge_at = 40};
    peer_match *t =
        peer_match_open(&(peer_match_desc){.ticks = 600, .tweak = peer_match_give_seat_2_the_game, .user = &game});
    peer_match_await(t, 2, TR_MATCH_DESYNC);
    peer_match_leave(t, 2);
    const uint32_t again = peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true});
    peer_match_finish(t);
    cr_assert(t->peers[again].asked > 0 && peer_match_count_events(t, again, TR_MATCH_DESYNC) == 0);
    cr_assert_eq(checksum_now(t->peers[again].world), checksum_now(t->peers[1].world));
    peer_match_close(t);
}
