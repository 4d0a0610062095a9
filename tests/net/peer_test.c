/* Peers agree, roll back and wait. */
#include "support/expect.h"
#include "support/peer_match.h"
#include "support/tally.h"

#include <string.h>

enum { MS = 1000, PERCENT = 10000 };

/* The peer that starts last runs behind, and may get every input before it needs it. This makes it predict too. */
static void isolate_each_for_a_second(peer_match *t) {
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        peer_match_set_side(t, seat, seat);
    }
    peer_match_play(t, 1000);
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        peer_match_set_side(t, seat, 0);
    }
}

static void require_agreement_after_rollbacks(peer_match *t) {
    peer_match_require_agreement(t);
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        cr_assert_gt(peer_match_stats(t, seat).rollbacks, 0);
        cr_assert_gt(peer_match_stats(t, seat).checksums_compared, 0);
        cr_assert_eq(peer_match_stats(t, seat).packets_rejected, 0);
        cr_assert_eq(peer_match_only_event(t, seat, TR_MATCH_STARTED)->tick, t->desc.first_tick);
    }
    peer_match_close(t);
}

Test(peer, two_agree_with_the_straight_run_at_100_ms_and_25_percent_loss) {
    require_agreement_after_rollbacks(
        peer_match_open(&(peer_match_desc){.ticks = 600, .conditions = peer_match_lossy}));
}

Test(peer, four_agree_with_the_straight_run_at_100_ms_and_25_percent_loss) {
    require_agreement_after_rollbacks(
        peer_match_open(&(peer_match_desc){.seats = 4, .ticks = 600, .conditions = peer_match_lossy}));
}

Test(peer, sixteen_agree_with_the_straight_run) {
    peer_match *t = peer_match_open(&(peer_match_desc){.seats = 16, .conditions = peer_match_lossy});
    peer_match_start(t);
    isolate_each_for_a_second(t);
    require_agreement_after_rollbacks(t);
}

static void choose_delay(tr_peer_desc *desc, void *user) {
    desc->input_delay = tr_rng_below(user, desc->window + 1);
}

Test(peer, agrees_under_every_bad_condition_at_once_with_any_window_and_unlike_delays_and_clocks) {
    for (uint64_t seed = 0; seed < seed_count(25); seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        peer_match_desc desc = {.seed = seed,
                                .conditions = peer_match_awful,
                                .frame_rates = {144, 30, 60, 7},
                                .tweak = choose_delay,
                                .user = &rng};
        desc.seats = 2 + tr_rng_below(&rng, 3);
        desc.window = 1U << tr_rng_below(&rng, 7);
        desc.ticks = 1 + tr_rng_below(&rng, 200);
        peer_match *t = peer_match_open(&desc);
        cr_assert_eq(tr_network_set_drift(t->network, t->peers[1].address, 5 * PERCENT), TR_OK);
        peer_match_play(t, tr_rng_below(&rng, 2000));
        peer_match_set_side(t, 2, 1);
        peer_match_play(t, 1500);
        peer_match_set_side(t, 2, 0);
        peer_match_require_agreement(t);
        peer_match_close(t);
    }
}

Test(peer, finishes_though_each_leaves_as_soon_as_it_has_finished) {
    for (uint64_t seed = 0; seed < seed_count(10); seed++) {
        peer_match *t =
            peer_match_open(&(peer_match_desc){.seats = 3, .ticks = 21, .seed = seed, .conditions = peer_match_awful});
        uint32_t left = 0;
        for (int frame = 0; frame < 6000 && left < 3; frame++) {
            peer_match_play(t, 10);
            for (tr_seat seat = 1; seat <= 3; seat++) {
                if (t->peers[seat].peer && tr_peer_finished(t->peers[seat].peer)) {
                    cr_assert_eq(checksum_now(t->peers[seat].world), peer_match_straight_checksum(t, 21));
                    peer_match_leave(t, seat);
                    left++;
                }
            }
        }
        cr_assert_eq(left, 3);
        peer_match_close(t);
    }
}

typedef struct Wide {
    uint8_t bytes[TR_MAX_INPUT_SIZE];
} Wide;

static void define_nothing(tr_world *world, void *context) {
    (void)world, (void)context;
}

static void fill_with_the_tick(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)user;
    memset(input, (uint8_t)tick, sizeof(Wide));
}

Test(peer, carries_inputs_that_need_several_packets) {
    const tr_game game = {
        .name = "wide", .input = {TR_STRUCT(Wide), .fields = {TR_ARRAY(Wide, bytes)}}, .define = define_nothing};
    peer_match *t =
        peer_match_open(&(peer_match_desc){.game = &game, .conditions = peer_match_lossy, .input = fill_with_the_tick});
    peer_match_require_agreement(t);
    for (tr_tick tick = 100; tick <= 120; tick++) {
        const Wide *input = tr_input_at(t->peers[1].world, 2, tick);
        cr_assert_eq(input->bytes[TR_MAX_INPUT_SIZE - 1], tick);
    }
    peer_match_close(t);
}

Test(peer, plays_a_game_without_input) {
    const tr_game game = {.name = "still", .define = define_nothing};
    peer_match *t = peer_match_open(&(peer_match_desc){.game = &game, .conditions = peer_match_lossy});
    peer_match_require_agreement(t);
    cr_assert_eq(peer_match_stats(t, 1).rollbacks, 0);
    peer_match_close(t);
}

static void hold_amount(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick;
    ((TallyInput *)input)->amount = *(const uint8_t *)user;
}

Test(peer, rolls_back_a_constant_input_only_where_it_first_differs_from_zero) {
    for (uint8_t amount = 0; amount <= 1; amount++) {
        uint8_t held = 0;
        peer_match *t =
            peer_match_open(&(peer_match_desc){.conditions = peer_match_lossy, .input = hold_amount, .user = &held});
        peer_match_start(t);
        held = amount;
        isolate_each_for_a_second(t);
        peer_match_require_agreement(t);
        cr_assert_eq(peer_match_stats(t, 1).rollbacks, amount);
        cr_assert_eq(peer_match_stats(t, 2).rollbacks, amount);
        peer_match_close(t);
    }
}

Test(peer, waits_at_a_full_window_and_does_not_make_up_the_time) {
    peer_match *t = peer_match_open(&(peer_match_desc){.window = 8});
    tr_world *world = t->peers[1].world;
    peer_match_play(t, 500);
    cr_assert_eq(peer_match_stats(t, 1).waits, 0);
    peer_match_set_side(t, 2, 1);
    peer_match_play(t, 1000);
    const tr_tick stopped = tr_now(world);
    const uint64_t waits = peer_match_stats(t, 1).waits;
    peer_match_play(t, 1000);
    cr_assert_eq(tr_now(world), stopped);
    cr_assert_eq(stopped, tr_final_tick(world) + 8);
    cr_assert_eq(t->peers[1].asked, stopped);
    cr_assert_eq(peer_match_stats(t, 1).waits, waits + 60);
    peer_match_set_side(t, 2, 0);
    peer_match_play(t, 100);
    cr_assert(tr_now(world) > stopped && tr_now(world) <= stopped + 6);
    peer_match_require_agreement(t);
    peer_match_close(t);
}

static void hold_amount_in_seat_2(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    if (seat == 2) {
        hold_amount(world, seat, tick, input, user);
    }
}

Test(peer, applies_a_correction_that_arrives_while_the_window_is_full) {
    uint8_t amount = 0;
    peer_match *t =
        peer_match_open(&(peer_match_desc){.seats = 3, .window = 8, .input = hold_amount_in_seat_2, .user = &amount});
    tr_world *world = t->peers[1].world;
    peer_match_play(t, 500);
    /* Seat 3 falls silent first and stays so, which keeps the window full. */
    peer_match_set_side(t, 3, 3);
    peer_match_play(t, 50);
    peer_match_set_side(t, 2, 2);
    amount = 9;
    peer_match_play(t, 1000);
    const tr_tick stopped = tr_now(world);
    cr_assert_eq(stopped, tr_final_tick(world) + 8);
    cr_assert_neq(checksum_now(world), peer_match_straight_checksum(t, stopped));

    peer_match_set_side(t, 2, 0);
    peer_match_play(t, 500);
    cr_assert_eq(tr_now(world), stopped);
    cr_assert_eq(peer_match_stats(t, 1).rollbacks, 1);
    cr_assert_eq(checksum_now(world), peer_match_straight_checksum(t, stopped));
    peer_match_set_side(t, 3, 0);
    peer_match_require_agreement(t);
    peer_match_close(t);
}
