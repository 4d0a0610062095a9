/* Asking for input: its delay, local seats, and the game's own predictor. */
#include "support/expect.h"
#include "support/peer_match.h"
#include "support/tally.h"

enum { MS = 1000 };

static void ask_six_ahead(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)seat, (void)user;
    require(tick == tr_now(world) + 1 + 6, "the input is not delayed by 6 ticks");
    ((TallyInput *)input)->amount = (uint8_t)tick;
}

Test(peer_input, needs_no_rollback_when_the_input_delay_covers_the_latency) {
    peer_match *t = peer_match_open(
        &(peer_match_desc){.input_delay = 6, .conditions = {.latency_us = 20 * MS}, .input = ask_six_ahead});
    peer_match_require_agreement(t);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        cr_assert_eq(peer_match_stats(t, seat).rollbacks, 0);
        cr_assert_eq(t->peers[seat].asked, 120 - 6);
        cr_assert_eq(((const TallyInput *)tr_input(t->peers[seat].world, 1))->amount, 120);
    }
    peer_match_close(t);
}

/* A press is kept until it is asked for, as a game's event loop would keep it. */
static void take_press(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)tick;
    bool *pending = user;
    ((TallyInput *)input)->button = pending[seat];
    pending[seat] = false;
}

Test(peer_input, asks_for_one_input_per_tick_and_counts_each_press_once_at_30_60_and_144_hz) {
    bool pending[4] = {0};
    peer_match *t = peer_match_open(&(peer_match_desc){.seats = 3,
                                                       .ticks = 900,
                                                       .conditions = {.latency_us = 50 * MS},
                                                       .frame_rates = {30, 60, 144},
                                                       .input = take_press,
                                                       .user = pending});
    peer_match_play(t, 10000); /* for the clocks to settle */
    const uint64_t before[] = {0, t->peers[1].asked, t->peers[2].asked, t->peers[3].asked};
    for (int press = 0; press < 20; press++) {
        pending[1] = pending[2] = pending[3] = true;
        peer_match_play(t, 100);
    }
    for (tr_seat seat = 1; seat <= 3; seat++) {
        cr_assert_float_eq((double)(t->peers[seat].asked - before[seat]), 120, 1);
        cr_assert_eq(t->peers[seat].asked, tr_now(t->peers[seat].world));
    }
    peer_match_require_agreement(t);
    for (tr_seat seat = 1; seat <= 3; seat++) {
        cr_assert_eq(t->peers[seat].asked, 900);
        cr_assert_eq(tally_of(t->peers[1].world, seat)->presses, 20);
    }
    peer_match_close(t);
}

static void count_with_the_tick(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *leads) {
    ((TallyInput *)input)->amount = (uint8_t)(tick + seat);
    if (leads) {
        ((uint64_t *)leads)[seat] = tick - tr_now(world) - 1;
    }
}

/* The fixture itself fails the test at a gap or a repeat in the ticks that it is asked for. */
Test(peer_input, asks_once_for_each_tick_as_the_delay_is_raised_and_lowered) {
    static const uint32_t delays[] = {5, 32, 31, 0, 12, 2};
    uint64_t leads[3] = {0};
    peer_match *t = peer_match_open(
        &(peer_match_desc){.ticks = 900, .conditions = peer_match_lossy, .input = count_with_the_tick, .user = leads});
    peer_match_start(t);
    for (size_t i = 0; i < COUNT_OF(delays); i++) {
        cr_assert_eq(tr_peer_set_input_delay(t->peers[1].peer, delays[i]), TR_OK);
        peer_match_play(t, 1500);
        cr_assert(leads[1] == delays[i] && leads[2] == 0);
    }
    cr_assert_eq(tr_peer_set_input_delay(t->peers[1].peer, 33), TR_ERR_LIMIT);
    require_error(tr_peer_error(t->peers[1].peer), TR_ERR_LIMIT, "more than the window");
    peer_match_require_agreement(t);
    cr_assert(t->peers[1].asked == 900 && leads[1] == 2);
    peer_match_close(t);
}

Test(peer_input, a_machine_plays_several_seats_with_their_commands) {
    peer_match *t = peer_match_open(&(peer_match_desc){
        .join_log = true, .seats = 6, .seat_counts = {2, 0, 1, 3}, .ticks = 300, .conditions = peer_match_awful});
    peer_match_require_agreement(t);
    cr_assert(t->peers[1].asked == 600 && t->peers[3].asked == 300 && t->peers[4].asked == 900);
    peer_match_close(t);
}

Test(peer_input, one_machine_may_have_every_seat) {
    peer_match *t = peer_match_open(&(peer_match_desc){.seat_counts = {2}});
    peer_match_require_agreement(t);
    cr_assert(t->peers[1].asked == 240 && peer_match_stats(t, 1).packets_sent == 0);
    peer_match_close(t);
}

static void count_on(tr_seat seat, uint64_t age, void *input, void *user) {
    require(seat != ((const test_peer *)user)->seat && age >= 1, "a known input is predicted");
    ((TallyInput *)input)->amount += (uint8_t)age;
}

static void guess_wildly(tr_seat seat, uint64_t age, void *input, void *user) {
    static uint8_t calls;
    (void)seat, (void)age, (void)user;
    ((TallyInput *)input)->amount = calls++;
}

static tr_predict_fn *predictor;

static void use_predictor(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->predict = predictor;
}

static uint64_t rollbacks_with(tr_predict_fn *predict) {
    predictor = predict;
    peer_match *t = peer_match_open(&(peer_match_desc){
        .ticks = 300, .conditions = {.latency_us = 80 * MS}, .input = count_with_the_tick, .tweak = use_predictor});
    peer_match_require_agreement(t);
    const uint64_t rollbacks = peer_match_stats(t, 1).rollbacks;
    peer_match_close(t);
    return rollbacks;
}

Test(peer_input, a_good_predictor_saves_rollbacks_and_a_wild_one_does_no_harm) {
    cr_assert_gt(rollbacks_with(NULL), 250);
    /* Only the first input cannot be foreseen. */
    cr_assert_eq(rollbacks_with(count_on), 1);
    cr_assert_gt(rollbacks_with(guess_wildly), 250);
}
