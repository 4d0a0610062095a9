#include "support/expect.h"
#include "support/heap.h"
#include "support/table.h"
#include "support/tally.h"

#include "sim/src/hash.h"

#include <stdio.h>
#include <string.h>

enum { MS = 1000, PERCENT = 10000 };

static const tr_conditions lossy = {.latency_us = 100 * MS, .loss_ppm = 25 * PERCENT};
static const tr_conditions awful = {.latency_us = 80 * MS,
                                    .jitter_us = 60 * MS,
                                    .loss_ppm = 30 * PERCENT,
                                    .burst = 4,
                                    .duplicate_ppm = 10 * PERCENT,
                                    .reorder_ppm = 20 * PERCENT,
                                    .corrupt_ppm = 10 * PERCENT};

static void set_side(table *t, tr_seat seat, uint32_t side) {
    cr_assert_eq(tr_network_set_side(t->network, t->chairs[seat].address, side), TR_OK);
}

static void play_until_all_have_started(table *t) {
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        for (int tries = 0; table_count_events(t, seat, TR_MATCH_STARTED) == 0; tries++) {
            require(tries < 1000, "seat %d does not start", seat);
            table_play(t, 10);
        }
    }
}

/* The peer that starts last runs behind, and may get every input before it needs it. This makes it predict too. */
static void isolate_each_for_a_second(table *t) {
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        set_side(t, seat, seat);
    }
    table_play(t, 1000);
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        set_side(t, seat, 0);
    }
}

static void require_agreement_after_rollbacks(table *t) {
    table_require_agreement(t);
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        cr_assert_gt(table_stats(t, seat).rollbacks, 0);
        cr_assert_gt(table_stats(t, seat).checksums_compared, 0);
        cr_assert_eq(table_stats(t, seat).packets_rejected, 0);
        cr_assert_eq(table_only_event(t, seat, TR_MATCH_STARTED)->tick, t->desc.first_tick);
    }
    table_close(t);
}

Test(peer, two_agree_with_the_straight_run_at_100_ms_and_25_percent_loss) {
    require_agreement_after_rollbacks(table_open(&(table_desc){.ticks = 600, .conditions = lossy}));
}

Test(peer, four_agree_with_the_straight_run_at_100_ms_and_25_percent_loss) {
    require_agreement_after_rollbacks(table_open(&(table_desc){.seats = 4, .ticks = 600, .conditions = lossy}));
}

Test(peer, sixteen_agree_with_the_straight_run) {
    table *t = table_open(&(table_desc){.seats = 16, .conditions = lossy});
    play_until_all_have_started(t);
    isolate_each_for_a_second(t);
    require_agreement_after_rollbacks(t);
}

Test(peer, plays_on_as_the_tick_passes_2_to_the_16_and_32) {
    require_agreement_after_rollbacks(table_open(&(table_desc){.first_tick = UINT16_MAX - 50, .conditions = lossy}));
    require_agreement_after_rollbacks(table_open(&(table_desc){.first_tick = UINT32_MAX - 50, .conditions = lossy}));
}

static void choose_delay(tr_peer_desc *desc, void *user) {
    desc->input_delay = tr_rng_below(user, desc->window + 1);
}

Test(peer, agrees_under_every_bad_condition_at_once_with_any_window_and_unlike_delays_and_clocks) {
    for (uint64_t seed = 0; seed < seed_count(25); seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        table_desc desc = {
            .seed = seed, .conditions = awful, .frame_rates = {144, 30, 60, 7}, .tweak = choose_delay, .user = &rng};
        desc.seats = 2 + tr_rng_below(&rng, 3);
        desc.window = 1U << tr_rng_below(&rng, 7);
        desc.ticks = 1 + tr_rng_below(&rng, 200);
        table *t = table_open(&desc);
        cr_assert_eq(tr_network_set_drift(t->network, t->chairs[1].address, 5 * PERCENT), TR_OK);
        table_play(t, tr_rng_below(&rng, 2000));
        set_side(t, 2, 1);
        table_play(t, 1500);
        set_side(t, 2, 0);
        table_require_agreement(t);
        table_close(t);
    }
}

Test(peer, finishes_though_each_leaves_as_soon_as_it_has_finished) {
    for (uint64_t seed = 0; seed < seed_count(10); seed++) {
        table *t = table_open(&(table_desc){.seats = 3, .ticks = 21, .seed = seed, .conditions = awful});
        uint32_t left = 0;
        for (int frame = 0; frame < 6000 && left < 3; frame++) {
            table_play(t, 10);
            for (tr_seat seat = 1; seat <= 3; seat++) {
                if (t->chairs[seat].peer && tr_peer_finished(t->chairs[seat].peer)) {
                    cr_assert_eq(checksum_now(t->chairs[seat].world), table_straight_checksum(t, 21));
                    table_leave(t, seat);
                    left++;
                }
            }
        }
        cr_assert_eq(left, 3);
        table_close(t);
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
    table *t = table_open(&(table_desc){.game = &game, .conditions = lossy, .input = fill_with_the_tick});
    table_require_agreement(t);
    for (tr_tick tick = 100; tick <= 120; tick++) {
        const Wide *input = tr_input_at(t->chairs[1].world, 2, tick);
        cr_assert_eq(input->bytes[TR_MAX_INPUT_SIZE - 1], tick);
    }
    table_close(t);
}

Test(peer, plays_a_game_without_input) {
    const tr_game game = {.name = "still", .define = define_nothing};
    table *t = table_open(&(table_desc){.game = &game, .conditions = lossy});
    table_require_agreement(t);
    cr_assert_eq(table_stats(t, 1).rollbacks, 0);
    table_close(t);
}

static void hold_amount(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick;
    ((TallyInput *)input)->amount = *(const uint8_t *)user;
}

Test(peer, rolls_back_a_constant_input_only_where_it_first_differs_from_zero) {
    for (uint8_t amount = 0; amount <= 1; amount++) {
        uint8_t held = 0;
        table *t = table_open(&(table_desc){.conditions = lossy, .input = hold_amount, .user = &held});
        play_until_all_have_started(t);
        held = amount;
        isolate_each_for_a_second(t);
        table_require_agreement(t);
        cr_assert_eq(table_stats(t, 1).rollbacks, amount);
        cr_assert_eq(table_stats(t, 2).rollbacks, amount);
        table_close(t);
    }
}

Test(peer, waits_at_a_full_window_and_does_not_make_up_the_time) {
    table *t = table_open(&(table_desc){.window = 8});
    tr_world *world = t->chairs[1].world;
    table_play(t, 500);
    cr_assert_eq(table_stats(t, 1).waits, 0);
    set_side(t, 2, 1);
    table_play(t, 1000);
    const tr_tick stopped = tr_now(world);
    const uint64_t waits = table_stats(t, 1).waits;
    table_play(t, 1000);
    cr_assert_eq(tr_now(world), stopped);
    cr_assert_eq(stopped, tr_final_tick(world) + 8);
    cr_assert_eq(t->chairs[1].asked, stopped);
    cr_assert_eq(table_stats(t, 1).waits, waits + 60);
    set_side(t, 2, 0);
    table_play(t, 100);
    cr_assert(tr_now(world) > stopped && tr_now(world) <= stopped + 6);
    table_require_agreement(t);
    table_close(t);
}

static void hold_amount_in_seat_2(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    if (seat == 2) {
        hold_amount(world, seat, tick, input, user);
    }
}

Test(peer, applies_a_correction_that_arrives_while_the_window_is_full) {
    uint8_t amount = 0;
    table *t = table_open(&(table_desc){.seats = 3, .window = 8, .input = hold_amount_in_seat_2, .user = &amount});
    tr_world *world = t->chairs[1].world;
    table_play(t, 500);
    /* Seat 3 falls silent first and stays so, which keeps the window full. */
    set_side(t, 3, 3);
    table_play(t, 50);
    set_side(t, 2, 2);
    amount = 9;
    table_play(t, 1000);
    const tr_tick stopped = tr_now(world);
    cr_assert_eq(stopped, tr_final_tick(world) + 8);
    cr_assert_neq(checksum_now(world), table_straight_checksum(t, stopped));

    set_side(t, 2, 0);
    table_play(t, 500);
    cr_assert_eq(tr_now(world), stopped);
    cr_assert_eq(table_stats(t, 1).rollbacks, 1);
    cr_assert_eq(checksum_now(world), table_straight_checksum(t, stopped));
    set_side(t, 3, 0);
    table_require_agreement(t);
    table_close(t);
}

static void ask_six_ahead(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)seat, (void)user;
    require(tick == tr_now(world) + 1 + 6, "the input is not delayed by 6 ticks");
    ((TallyInput *)input)->amount = (uint8_t)tick;
}

Test(peer, needs_no_rollback_when_the_input_delay_covers_the_latency) {
    table *t =
        table_open(&(table_desc){.input_delay = 6, .conditions = {.latency_us = 20 * MS}, .input = ask_six_ahead});
    table_require_agreement(t);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        cr_assert_eq(table_stats(t, seat).rollbacks, 0);
        cr_assert_eq(t->chairs[seat].asked, 120 - 6);
        cr_assert_eq(((const TallyInput *)tr_input(t->chairs[seat].world, 1))->amount, 120);
    }
    table_close(t);
}

/* A press is kept until it is asked for, as a game's event loop would keep it. */
static void take_press(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)tick;
    bool *pending = user;
    ((TallyInput *)input)->button = pending[seat];
    pending[seat] = false;
}

Test(peer, asks_for_one_input_per_tick_and_counts_each_press_once_at_30_60_and_144_hz) {
    bool pending[4] = {0};
    table *t = table_open(&(table_desc){.seats = 3,
                                        .ticks = 900,
                                        .conditions = {.latency_us = 50 * MS},
                                        .frame_rates = {30, 60, 144},
                                        .input = take_press,
                                        .user = pending});
    table_play(t, 10000); /* for the clocks to settle */
    const uint64_t before[] = {0, t->chairs[1].asked, t->chairs[2].asked, t->chairs[3].asked};
    for (int press = 0; press < 20; press++) {
        pending[1] = pending[2] = pending[3] = true;
        table_play(t, 100);
    }
    for (tr_seat seat = 1; seat <= 3; seat++) {
        cr_assert_float_eq((double)(t->chairs[seat].asked - before[seat]), 120, 1);
        cr_assert_eq(t->chairs[seat].asked, tr_now(t->chairs[seat].world));
    }
    table_require_agreement(t);
    for (tr_seat seat = 1; seat <= 3; seat++) {
        cr_assert_eq(t->chairs[seat].asked, 900);
        cr_assert_eq(tally_of(t->chairs[1].world, seat)->presses, 20);
    }
    table_close(t);
}

Test(peer, reports_a_leaver_and_plays_on_with_zero_for_its_input) {
    table *t = table_open(&(table_desc){.window = 8});
    table_play(t, 500);
    const tr_tick last = t->chairs[2].asked;
    table_leave(t, 2);
    table_play(t, 2000);
    cr_assert_eq(table_only_event(t, 1, TR_MATCH_DISCONNECTED)->seat, 2);
    cr_assert_eq(table_only_event(t, 1, TR_MATCH_DISCONNECTED)->tick, last);
    table_require_agreement(t);
    table_close(t);
}

static void give_seat_2_the_game(tr_peer_desc *desc, void *user) {
    desc->match.game = desc->seat == 2 ? user : desc->match.game;
}

Test(peer, reports_a_desync_once_with_the_first_compared_tick) {
    const struct { tr_tick strays, reported; } cases[] = {{1040, 1040}, {1041, 1044}, {1062, 1062}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tr_game game = tally_game;
        game.context = &(tally_faults){.stray_at = cases[i].strays};
        table *t = table_open(
            &(table_desc){.seats = 3, .first_tick = 1000, .ticks = 62, .tweak = give_seat_2_the_game, .user = &game});
        table_finish(t);
        for (tr_seat seat = 1; seat <= 3; seat += 2) {
            cr_assert_eq(table_only_event(t, seat, TR_MATCH_DESYNC)->seat, 2);
            cr_assert_eq(table_only_event(t, seat, TR_MATCH_DESYNC)->tick, cases[i].reported);
        }
        cr_assert_eq(table_count_events(t, 2, TR_MATCH_DESYNC), 2);
        table_close(t);
    }
}

static void define_another_type(tr_world *world, void *context) {
    tally_game.define(world, context);
    register_number(world, &(tr_type_desc){.name = "Extra"});
}

static void define_another_system(tr_world *world, void *context) {
    tally_game.define(world, context);
    tr_add_system(world, &(tr_system_desc){.name = "extra", .run = define_nothing});
}

/* How seat 2 differs. Zero is no difference. */
typedef struct mismatch {
    const char *named;
    const char *name, *setup;
    void (*define)(tr_world *world, void *context);
    uint64_t asset_hash, more_ticks;
    tr_tick first_tick;
    uint32_t version, tick_rate, more_seats, location;
    bool no_start;
} mismatch;

static void differ(tr_peer_desc *desc, void *user) {
    static tr_game game;
    const mismatch *m = user;
    if (desc->seat == 2) {
        game = tally_game;
        game.name = m->name ? m->name : game.name;
        game.define = m->define ? m->define : game.define;
        game.start = m->no_start ? NULL : game.start;
        game.version = m->version;
        game.tick_rate = m->tick_rate;
        game.asset_hash = m->asset_hash;
        desc->match = (tr_match_desc){.game = &game,
                                      .seats = 2 + m->more_seats,
                                      .location = m->location,
                                      .first_tick = m->first_tick,
                                      .setup = m->setup,
                                      .setup_size = m->setup ? strlen(m->setup) : 0};
        desc->ticks += m->more_ticks;
    }
}

Test(peer, names_each_mismatch_on_both_sides_and_never_starts) {
    mismatch cases[] = {{"game", .name = "other"},
                        {"game version", .version = 2},
                        {"tick rate", .tick_rate = 30},
                        {"set of field tables", .define = define_another_type},
                        {"set of systems", .define = define_another_system},
                        {"asset hash", .asset_hash = 1},
                        {"seat count", .more_seats = 1},
                        {"first or last tick", .first_tick = 1},
                        {"first or last tick", .more_ticks = 1},
                        {"setup", .setup = "x"},
                        {"first state", .no_start = true},
                        {"first state", .location = 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        table *t = table_open(&(table_desc){.seed = i, .conditions = lossy, .tweak = differ, .user = &cases[i]});
        table_play(t, 5000);
        for (tr_seat seat = 1; seat <= 2; seat++) {
            char expected[128];
            (void)snprintf(expected, sizeof expected, "seat %d has a different %s", 3 - seat, cases[i].named);
            cr_assert_str_eq(table_only_event(t, seat, TR_MATCH_REFUSED)->message, expected);
            cr_assert_eq(t->chairs[seat].event_count, 1);
            cr_assert_eq(t->chairs[seat].asked, 0);
        }
        table_close(t);
    }
}

static void seat_the_third_as_the_second(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->seat = desc->seat == 3 ? 2 : desc->seat;
}

Test(peer, refuses_a_second_claim_to_a_seat) {
    table *t = table_open(&(table_desc){.seats = 3, .tweak = seat_the_third_as_the_second});
    table_play(t, 2000);
    cr_assert_str_eq(table_only_event(t, 1, TR_MATCH_REFUSED)->message,
                     "seat 2: the two have a different idea of who has which seat");
    cr_assert_eq(table_count_events(t, 1, TR_MATCH_STARTED), 0);
    table_close(t);
}

static void require_read_only(tr_world *world) {
    const tr_id node = tr_first_child(world, tr_scene(world), TALLY);
    require(tr_read(world, node, TALLY), "reading is refused");
    require(!tr_write(world, node, TALLY) && tr_world_error(world)->status == TR_ERR_BUSY, "a write is allowed");
    require(!tr_add_child(world, node, TALLY, NULL).bits, "a birth is allowed");
    require_refusal(world, tr_dispose(world, node), TR_ERR_BUSY, "match");
    require_refusal(world, tr_set_owner(world, node, 1), TR_ERR_BUSY, "match");
    require_refusal(world, tr_step(world, NULL), TR_ERR_BUSY, "match");
    require_refusal(world, tr_rewind(world, tr_now(world)), TR_ERR_BUSY, "match");
    require_refusal(world, tr_restore(world, tr_now(world), &TALLY, 1), TR_ERR_BUSY, "match");
    require_refusal(world, tr_finalize(world, tr_now(world)), TR_ERR_BUSY, "match");
    require_refusal(world, tr_roll_back(world, &(tr_rollback_desc){.tick = tr_now(world)}), TR_ERR_BUSY, "match");
}

static void meddle(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    const table *t = *(table **)user;
    require_read_only(world);
    require(tr_peer_update(t->chairs[seat].peer, 0) == TR_ERR_BUSY, "an update inside an update is allowed");
    ((TallyInput *)input)->amount = (uint8_t)tick;
}

Test(peer, refuses_edits_to_its_world_between_updates_and_in_the_input_function) {
    table *t = NULL;
    t = table_open(&(table_desc){.conditions = lossy, .input = meddle, .user = &t});
    require_read_only(t->chairs[1].world);
    table_play(t, 1500);
    require_read_only(t->chairs[1].world);
    table_require_agreement(t);
    table_close(t);
}

/* Sits between seat 1 and its transport, and slips bad packets in ahead of each real one. */
static struct {
    tr_transport real;
    tr_transport_event waiting;
    size_t turn;
    uint64_t slipped;
    tr_rng rng;
    uint8_t bytes[TR_MAX_PACKET + 8];
} noise;

/* Packets with a good seal but no sense, each after its size. */
static const uint8_t senseless[][16] = {
    {1, 0x7F},                                                     /* an unknown kind */
    {3, 1, 2, 0},                                                  /* half a hello */
    {3, 0x81, 0, 0},                                               /* a first tick of 0 */
    {3, 0x91, 1, 1},                                               /* no checksum, though the kind has one */
    {5, 0x81, 1, 1, 16, 7},                                        /* half an input */
    {6, 0x81, 1, 1, 0, 7, 1},                                      /* a run of no ticks */
    {8, 0x81, 1, 1, 0xFC, 0xFF, 0x7F, 7, 1},                       /* a run of half a million ticks */
    {8, 0x81, 1, 0xFE, 0xFF, 0x7F, 16, 7, 1},                      /* acknowledges inputs that were never sent */
    {11, 0x81, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}}; /* a number without an end */

/* Every cut of the waiting packet, then random bytes, then the senseless ones. */
static size_t make_bad_packet(size_t turn) {
    if (turn < noise.waiting.size) {
        memcpy(noise.bytes, noise.waiting.data, turn);
        return turn;
    }
    if (turn == noise.waiting.size) {
        for (size_t i = 0; i < sizeof noise.bytes; i++) {
            noise.bytes[i] = (uint8_t)tr_rng_next(&noise.rng);
        }
        return tr_rng_below(&noise.rng, sizeof noise.bytes);
    }
    const uint8_t *row = senseless[turn - noise.waiting.size - 1];
    const uint64_t seal = XXH3_64bits(row + 1, row[0]);
    memcpy(noise.bytes, row + 1, row[0]);
    for (size_t i = 0; i < 4; i++) {
        noise.bytes[row[0] + i] = (uint8_t)(seal >> 8 * i);
    }
    return (size_t)row[0] + 4;
}

static bool poll_with_noise(void *user, uint64_t now_ns, tr_transport_event *event) {
    if (noise.turn == 0 && !noise.real.poll(user, now_ns, &noise.waiting)) {
        return false;
    }
    *event = noise.waiting;
    const bool is_input = event->kind == TR_TRANSPORT_RECEIVED && *(const uint8_t *)event->data & 0x80;
    if (is_input && noise.turn <= event->size + COUNT_OF(senseless)) {
        event->size = make_bad_packet(noise.turn++);
        event->data = noise.bytes;
        noise.slipped++;
    } else {
        noise.turn = 0;
    }
    return true;
}

static void add_noise(tr_peer_desc *desc, void *user) {
    (void)user;
    if (desc->seat == 1) {
        noise.real = desc->transport;
        desc->transport.poll = poll_with_noise;
    }
}

Test(peer, rejects_cut_random_and_senseless_packets_and_plays_exactly_as_without_them) {
    table *clean = table_open(&(table_desc){.conditions = {.latency_us = 50 * MS}});
    table *noisy = table_open(&(table_desc){.conditions = {.latency_us = 50 * MS}, .tweak = add_noise});
    table_require_agreement(clean);
    table_require_agreement(noisy);
    cr_assert_gt(noise.slipped, 1000);
    cr_assert_eq(table_stats(noisy, 1).packets_rejected, noise.slipped);
    cr_assert_eq(table_stats(noisy, 1).rollback_ticks, table_stats(clean, 1).rollback_ticks);
    cr_assert_eq(table_stats(noisy, 1).bytes_sent, table_stats(clean, 1).bytes_sent);
    cr_assert_eq(checksum_now(noisy->chairs[1].world), checksum_now(clean->chairs[1].world));
    table_close(clean);
    table_close(noisy);
}

Test(peer, leaves_a_whole_world_when_a_step_fails_and_goes_on_once_it_passes) {
    for (int in_a_rollback = 0; in_a_rollback <= 1; in_a_rollback++) {
        tally_faults faults = {0};
        tr_game game = tally_game;
        game.context = &faults;
        table *t = table_open(&(table_desc){
            .ticks = 400, .conditions = {.latency_us = 150 * MS}, .tweak = give_seat_2_the_game, .user = &game});
        chair *c = &t->chairs[2];
        c->may_fail = true;
        /* Seat 2 starts later, and predicts only once the clocks have come together. */
        table_play(t, 4000);
        faults.fail_at = tr_now(c->world) + 5 - (in_a_rollback ? 6 : 0);
        table_play(t, 1000);
        cr_assert_eq(c->status, TR_ERR_GAME);
        require_error(tr_peer_error(c->peer), TR_ERR_GAME, "told to fail");
        cr_assert_eq(tr_now(c->world), faults.fail_at - 1);
        cr_assert_eq(checksum_now(c->world), table_straight_checksum(t, faults.fail_at - 1));
        require_read_only(c->world);
        faults.fail_at = 0;
        table_require_agreement(t);
        table_close(t);
    }
}

static void give_seat_2_the_heap(tr_peer_desc *desc, void *user) {
    desc->allocator = desc->seat == 2 ? heap_allocator(user) : desc->allocator;
}

Test(peer, recovers_whichever_allocation_fails_in_play) {
    for (uint64_t n = 1, failed = true; failed; n++) {
        heap h = {.fill = 0xA5};
        table *t = table_open(&(table_desc){
            .ticks = 24, .conditions = {.latency_us = 50 * MS}, .tweak = give_seat_2_the_heap, .user = &h});
        h.fail_from = h.allocations + n;
        t->chairs[2].may_fail = true;
        table_play(t, 1000);
        failed = h.allocations >= h.fail_from;
        require(failed || n > 1, "play allocates nothing");
        require(t->chairs[2].status == TR_OK || t->chairs[2].status == TR_ERR_NO_MEMORY, "another failure");
        h.fail_from = 0;
        table_require_agreement(t);
        table_close(t);
        require(h.bytes == 0, "%zu bytes leaked", h.bytes);
    }
}

/* Seat 2 of a new match, on the table's network. */
static tr_peer_desc good_desc(const table *t) {
    tr_peer_desc desc = {.match = t->match, .seat = 2, .addresses = {t->chairs[1].address}, .input = hold_amount};
    cr_assert_eq(tr_network_add(t->network, "newcomer", &desc.transport), TR_OK);
    return desc;
}

Test(peer, leaks_nothing_whichever_allocation_fails_in_its_creation) {
    table *t = table_open(&(table_desc){0});
    tr_peer_desc desc = good_desc(t);
    for (uint64_t n = 1, created = false; !created; n++) {
        heap h = {.fail_from = n, .fill = 0xA5};
        tr_error error;
        desc.allocator = heap_allocator(&h);
        tr_peer *peer = tr_peer_create(&desc, &error);
        created = peer != NULL;
        require(created || error.status == TR_ERR_NO_MEMORY, "%s", error.message);
        tr_peer_destroy(peer);
        require(h.bytes == 0, "%zu bytes leaked", h.bytes);
    }
    table_close(t);
}

#define require_bad_desc(good, member, value, expected, words) \
    do {                                                       \
        tr_peer_desc bad = good;                               \
        tr_error error;                                        \
        bad.member = value;                                    \
        cr_assert_null(tr_peer_create(&bad, &error));          \
        require_error(&error, expected, words);                \
    } while (0)

Test(peer, refuses_a_bad_descriptor_and_names_the_cause) {
    table *t = table_open(&(table_desc){0});
    const tr_peer_desc good = good_desc(t);
    require_bad_desc(good, match.game, NULL, TR_ERR_INVALID, "game");
    require_bad_desc(good, match.seats, 1, TR_ERR_INVALID, "2 to 16 seats");
    require_bad_desc(good, match.seats, 17, TR_ERR_LIMIT, "2 to 16 seats");
    require_bad_desc(good, seat_count, 2, TR_ERR_INVALID, "no seat 3");
    require_bad_desc(good, match.late_seats, 2, TR_ERR_INVALID, "must start the match");
    require_bad_desc(good, max_spectators, TR_MAX_SPECTATORS + 1, TR_ERR_LIMIT, "spectators");
    require_bad_desc(good, seat, 3, TR_ERR_INVALID, "no seat 3");
    require_bad_desc(good, input, NULL, TR_ERR_INVALID, "input function");
    require_bad_desc(good, transport.poll, NULL, TR_ERR_INVALID, "transport");
    require_bad_desc(good, addresses[0], NULL, TR_ERR_INVALID, "address of a seat below");
    require_bad_desc(good, addresses[0], "nowhere", TR_ERR_TRANSPORT, "'nowhere'");
    require_bad_desc(good, input_delay, 33, TR_ERR_LIMIT, "input delay");
    require_bad_desc(good, window, TR_MAX_WINDOW + 1, TR_ERR_LIMIT, "window");
    require_bad_desc(good, reserved[15], 1, TR_ERR_INVALID, "reserved");
    table_close(t);
}

Test(peer, refuses_a_missing_descriptor) {
    tr_error error;
    cr_assert_null(tr_peer_create(NULL, &error));
    require_error(&error, TR_ERR_INVALID, "descriptor");
}
