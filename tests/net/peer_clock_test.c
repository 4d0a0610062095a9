/* Keeping the clocks together, and the statistics of a match. */
#include "support/expect.h"
#include "support/join_log.h"
#include "support/peer_match.h"

#include <math.h>

enum { MS = 1000, PERCENT = 10000 };

/* Ticks by which one peer is ahead of another, just after a frame of both. */
static double offset_of(const peer_match *t, uint32_t a, uint32_t b) {
    tr_world *first = t->peers[a].world;
    tr_world *second = t->peers[b].world;
    return (double)tr_now(first) + tr_tick_fraction(first) - (double)tr_now(second) - tr_tick_fraction(second);
}

Test(peer_clock, with_a_drift_of_1_percent_and_jitter_the_offset_settles_and_does_not_swing) {
    for (tr_seat seats = 2; seats <= 4; seats += 2) {
        peer_match *t = peer_match_open(
            &(peer_match_desc){.seats = seats,
                               .ticks = 12000,
                               .conditions = {.latency_us = 60 * MS, .jitter_us = 20 * MS, .loss_ppm = 5 * PERCENT}});
        cr_assert_eq(tr_network_set_drift(t->network, t->peers[1].address, PERCENT), TR_OK);
        peer_match_play(t, 30000);
        const tr_tick settled = tr_now(t->peers[2].world);
        for (int sample = 0; sample < 1500; sample++) {
            peer_match_play(t, 100);
            require(fabs(offset_of(t, 1, 2)) < 0.75, "the offset is %g in sample %d", offset_of(t, 1, 2), sample);
            require(fabs(peer_match_stats(t, 2).speed - 1) < 0.012, "the speed is %g", peer_match_stats(t, 2).speed);
        }
        /* The match keeps a time between that of its clocks. */
        const uint64_t ticks = tr_now(t->peers[2].world) - settled;
        cr_assert(ticks >= 9000 && ticks <= 9090, "%d ticks", (int)ticks);
        cr_assert_eq(peer_match_stats(t, 1).waits + peer_match_stats(t, 2).waits, 0);
        peer_match_require_agreement(t);
        peer_match_close(t);
    }
}

Test(peer_clock, a_head_start_is_given_up_gradually_and_without_overshoot) {
    peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 2400, .conditions = {.latency_us = 30 * MS}});
    peer_match_play(t, 5000);
    /* Seat 1's clock gains a fifth of a second. */
    cr_assert_eq(tr_network_set_drift(t->network, t->peers[1].address, 50 * PERCENT), TR_OK);
    peer_match_play(t, 400);
    cr_assert_eq(tr_network_set_drift(t->network, t->peers[1].address, 0), TR_OK);
    peer_match_play(t, 500);
    cr_assert_gt(offset_of(t, 1, 2), 8);
    cr_assert(tr_peer_get_link_stats(t->peers[1].peer, 2).advantage > 5 &&
              tr_peer_get_link_stats(t->peers[2].peer, 1).advantage < -5);
    for (int sample = 0; sample < 100; sample++) {
        const tr_tick before = tr_now(t->peers[1].world);
        peer_match_play(t, 200);
        require(tr_now(t->peers[1].world) >= before + 11, "it stalls");
        require(offset_of(t, 1, 2) > -0.5, "it overshoots to %g", offset_of(t, 1, 2));
        require(sample < 25 || offset_of(t, 1, 2) < 1, "it is still %g ahead", offset_of(t, 1, 2));
    }
    cr_assert_eq(peer_match_stats(t, 1).waits, 0);
    peer_match_require_agreement(t);
    peer_match_close(t);
}

Test(peer_clock, neither_side_rolls_back_further_than_the_other) {
    peer_match *t = peer_match_open(
        &(peer_match_desc){.ticks = 3600, .conditions = {.latency_us = 100 * MS, .jitter_us = 10 * MS}});
    cr_assert_eq(tr_network_set_drift(t->network, t->peers[2].address, PERCENT), TR_OK);
    peer_match_require_agreement(t);
    const tr_match_stats a = peer_match_stats(t, 1);
    const tr_match_stats b = peer_match_stats(t, 2);
    cr_assert_float_eq((double)a.rollback_ticks / (double)a.rollbacks, (double)b.rollback_ticks / (double)b.rollbacks,
                       1);
    peer_match_close(t);
}

static double mean_depth(tr_match_stats before, tr_match_stats after) {
    return (double)(after.rollback_ticks - before.rollback_ticks) / (double)(after.rollbacks - before.rollbacks);
}

Test(peer_clock, holds_over_the_whole_range_of_speeds_and_shares_the_rollbacks) {
    static const int32_t percents[][4] = {{3, 0},    {-6, 0},       {10, 0},         {-10, 0},
                                          {10, -10}, {10, 0, 0, 0}, {-10, 10, 10, 2}};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        peer_match *t = peer_match_open(
            &(peer_match_desc){.seats = i < 5 ? 2 : 4,
                               .ticks = 6000,
                               .seed = i,
                               .conditions = {.latency_us = 80 * MS, .jitter_us = 15 * MS, .loss_ppm = 2 * PERCENT}});
        for (uint32_t number = 1; number <= t->desc.seats; number++) {
            cr_assert(!tr_network_set_drift(t->network, t->peers[number].address, percents[i][number - 1] * PERCENT));
        }
        peer_match_play(t, 15000);
        const tr_match_stats before[] = {peer_match_stats(t, 1), peer_match_stats(t, 2)};
        for (int sample = 0; sample < 300; sample++) {
            peer_match_play(t, 100);
            require(fabs(offset_of(t, 1, 2)) < 1.5, "case %d: the offset is %g", (int)i, offset_of(t, 1, 2));
            const double speed = peer_match_stats(t, 1).speed;
            require(fabs(speed - 1) < (i == 4 || i == 6 ? 0.1301 : 0.1001), "the speed is %g", speed);
        }
        const tr_match_stats after[] = {peer_match_stats(t, 1), peer_match_stats(t, 2)};
        cr_assert_float_eq(mean_depth(before[0], after[0]), mean_depth(before[1], after[1]), 1, "case %d", (int)i);
        cr_assert_eq(after[0].waits + after[1].waits, 0, "case %d", (int)i);
        peer_match_close(t);
    }
}

Test(peer_clock, a_long_frame_is_made_up_at_once_and_does_not_slow_the_other) {
    peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 900, .conditions = {.latency_us = 30 * MS}});
    peer_match_play(t, 10000);
    t->peers[1].paused = true;
    peer_match_play(t, 300);
    t->peers[1].paused = false;
    for (int sample = 0; sample < 40; sample++) {
        peer_match_play(t, 100);
        require(fabs(offset_of(t, 1, 2)) < 1, "the offset is %g in sample %d", offset_of(t, 1, 2), sample);
    }
    peer_match_require_agreement(t);
    peer_match_close(t);
}

Test(peer_clock, the_statistics_of_a_link_follow_its_conditions) {
    /* At this frame rate, waiting for a frame adds little to a round trip. */
    peer_match *t = peer_match_open(
        &(peer_match_desc){.ticks = 6000, .frame_rates = {500, 500}, .conditions = {.latency_us = 50 * MS}});
    const tr_peer *peer = t->peers[1].peer;
    peer_match_play(t, 5000);
    const tr_link_stats calm = tr_peer_get_link_stats(peer, 2);
    cr_assert(calm.connected && calm.loss == 0 && calm.jitter_ms < 2);
    cr_assert_float_eq(calm.round_trip_ms, 100, 4);
    cr_assert_eq(
        tr_network_set_conditions(
            t->network, &(tr_conditions){.latency_us = 80 * MS, .jitter_us = 20 * MS, .loss_ppm = 20 * PERCENT}),
        TR_OK);
    peer_match_play(t, 10000);
    tr_link_stats mean = {0};
    /* This passes the point where the 16-bit time stamps wrap. */
    for (int sample = 0; sample < 80; sample++) {
        peer_match_play(t, 1000);
        const tr_link_stats now = tr_peer_get_link_stats(peer, 2);
        mean.round_trip_ms += now.round_trip_ms / 80;
        mean.jitter_ms += now.jitter_ms / 80;
        mean.loss += now.loss / 80;
    }
    cr_assert_float_eq(mean.round_trip_ms, 160, 6);
    cr_assert_float_eq(mean.jitter_ms, 13, 3);
    cr_assert_float_eq(mean.loss, 0.2, 0.04);
    cr_assert(!tr_peer_get_link_stats(peer, 1).connected && !tr_peer_get_link_stats(peer, 3).connected);
    peer_match_leave(t, 2);
    peer_match_play(t, 1000);
    cr_assert_not(tr_peer_get_link_stats(peer, 2).connected);
    peer_match_close(t);
}

static struct {
    tr_transport real;
    uint64_t packets, bytes;
} counted;

static tr_status count_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    counted.packets++;
    counted.bytes += size;
    return counted.real.send_reliable(user, connection, data, size);
}

static tr_status count_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    counted.packets++;
    counted.bytes += size;
    return counted.real.send_unreliable(user, connection, data, size);
}

static void count_at_seat_1(tr_peer_desc *desc, void *user) {
    (void)user;
    if (desc->seat == 1) {
        counted.real = desc->transport;
        desc->transport.send_reliable = count_reliable;
        desc->transport.send_unreliable = count_unreliable;
    }
}

Test(peer_clock, bytes_are_counted_by_link_and_rollbacks_by_type) {
    peer_match *t = peer_match_open(&(peer_match_desc){
        .join_log = true, .seats = 3, .ticks = 300, .conditions = {.latency_us = 100 * MS}, .tweak = count_at_seat_1});
    peer_match_require_agreement(t);
    const tr_match_stats stats = peer_match_stats(t, 1);
    const tr_link_stats to_2 = tr_peer_get_link_stats(t->peers[1].peer, 2);
    const tr_link_stats to_3 = tr_peer_get_link_stats(t->peers[1].peer, 3);
    cr_assert(stats.packets_sent == counted.packets && stats.bytes_sent == counted.bytes);
    cr_assert(to_2.bytes_sent + to_3.bytes_sent == counted.bytes &&
              to_2.bytes_received + to_3.bytes_received == stats.bytes_received);
    t->peers[1].paused = true;
    peer_match_play(t, 200);
    cr_assert_eq(tr_peer_get_link_stats(t->peers[2].peer, 1).bytes_received, to_2.bytes_sent);

    const tr_type_plan tally = tr_plan_of_type(t->peers[1].world, TALLY);
    cr_assert(stats.rollbacks > 50 && tally.rewinds == stats.rollbacks && tally.rewound_ticks == stats.rollback_ticks);
    cr_assert(stats.deepest_rollback >= 6 && stats.deepest_rollback <= 13);
    cr_assert_eq(tr_plan_of_type(t->peers[1].world, JOIN_LOG_ENTRY).rewinds, 0);
    peer_match_close(t);
}
