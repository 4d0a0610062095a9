/* Playing through a relay: inputs, commands, the window, and what one player's trouble costs the others. */
#include "support/memfile.h"
#include "support/peer_match.h"
#include "support/recorded_match.h"
#include "support/relay_match.h"

#include "examples/arena/arena.h"
#include "net/src/session/channel.h"

static const tr_conditions steady = {.latency_us = 50000};

static RollInput used_input(const relay_match *m, tr_seat seat, uint64_t tick) {
    return m->context.inputs[(tick - 1) * m->desc.seats + seat - 1];
}

/* Each tick from the given one on had exactly what the seat's player pressed. */
static void require_all_in_time(const relay_match *m, tr_seat seat, uint64_t from) {
    for (uint64_t tick = from; tick <= m->desc.ticks; tick++) {
        require(used_input(m, seat, tick).keys == roll_turn(m->desc.seed, seat, m->desc.first_tick + tick).keys,
                "seat %d's input for tick %d was not used", seat, (int)tick);
    }
}

static void require_notes_in_order(const relay_match *m, tr_seat seat) {
    uint32_t handled = 0;
    for (size_t i = 0; i < m->context.deed_count; i++) {
        const roll_deed *deed = &m->context.deeds[i];
        require(deed->kind != TR_DELIVER || deed->seat != seat || deed->number == ++handled, "a note is out of order");
    }
    require(handled > 0 && handled == m->notes_sent[seat], "seat %d sent %d notes, and %d were handled", seat,
            m->notes_sent[seat], handled);
}

Test(relay, every_input_and_command_reaches_its_tick_and_all_end_alike) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 4,
                                                          .first_tick = 1000,
                                                          .conditions = steady,
                                                          .watched = true,
                                                          .note_period = 17,
                                                          .server.min_clients = 4});
    cr_assert_eq(relay_match_require_agreement(m), 4);
    for (tr_seat seat = 1; seat <= 4; seat++) {
        const follower *f = m->followers[seat];
        const tr_match_stats stats = follower_stats(f);
        require_all_in_time(m, seat, 25);
        require_notes_in_order(m, seat);
        cr_assert(stats.rollbacks > 50 && stats.waits == 0 && stats.late_inputs == 0 && stats.packets_rejected == 0);
        cr_assert(f->skipped == 0 && stats.input_delay == 0 && stats.checksums_compared == 300 / 8 + 1);
        cr_assert(count_events(&f->events, TR_MATCH_STARTED) == 1 && count_events(&f->events, TR_MATCH_JOINED) == 4);
        cr_assert_float_eq(tr_peer_get_link_stats(f->peer, TR_SERVER).round_trip_ms, 110, 15);
        cr_assert_eq(m->context.deeds[seat - 1].tick, 1001, "with min_clients, all join in the first tick");
    }
    relay_match_close(m);
}

Test(relay, a_lone_player_never_rolls_back) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 1, .conditions = steady, .note_period = 9});
    cr_assert_eq(relay_match_require_agreement(m), 1);
    cr_assert_eq(follower_stats(m->followers[1]).rollbacks, 0);
    relay_match_close(m);
}

Test(relay, all_128_seats_play) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = TR_MAX_RELAY_SEATS,
                                                          .ticks = 70,
                                                          .conditions = {.latency_us = 10000},
                                                          .server.min_clients = TR_MAX_RELAY_SEATS});
    cr_assert_eq(relay_match_require_agreement(m), TR_MAX_RELAY_SEATS);
    for (tr_seat seat = 1; seat <= (tr_seat)TR_MAX_RELAY_SEATS; seat++) {
        require_all_in_time(m, seat, 15);
    }
    relay_match_close(m);
}

Test(relay, the_bundled_game_plays_unchanged_and_the_relays_recording_verifies) {
    relay_match *m = relay_match_open(&(relay_match_desc){
        .game = &arena_game, .seats = 6, .ticks = 400, .conditions = peer_match_awful, .watched = true});
    memfile files[2] = {0};
    tr_world *worlds[] = {m->world, m->followers[1]->world};
    for (size_t i = 0; i < 2; i++) {
        require_ok(worlds[i], tr_record_start(worlds[i], &(tr_record_desc){.file = memfile_io(&files[i])}));
    }
    cr_assert_eq(relay_match_require_agreement(m), 6);
    for (size_t i = 0; i < 2; i++) {
        require_ok(worlds[i], tr_record_stop(worlds[i]));
        tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&files[i]), .game = &arena_game});
        cr_assert_eq(verify_all(replay), checksum_now(m->world));
        tr_replay_close(replay);
        memfile_free(&files[i]);
    }
    relay_match_close(m);
}

Test(relay, a_late_input_is_guessed_and_a_late_command_is_delayed) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady, .note_period = 5});
    follower *f = m->followers[1];
    relay_match_play(m, 1500);
    const uint64_t cut = tr_now(m->world);
    relay_match_cut_off(f, true);
    relay_match_play(m, 400);
    relay_match_cut_off(f, false);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_eq(used_input(m, 1, cut + 20).keys, used_input(m, 1, cut + 8).keys);
    cr_assert_neq(used_input(m, 1, cut + 20).keys, roll_turn(0, 1, cut + 20).keys);
    cr_assert(follower_stats(f).late_inputs >= 15 &&
              follower_stats(f).late_inputs == tr_server_get_stats(m->server).late_inputs);
    require_all_in_time(m, 1, cut + 35);
    require_notes_in_order(m, 1);
    relay_match_close(m);
}

static void release_keys(tr_seat seat, uint64_t age, void *input, void *user) {
    (void)seat, (void)user;
    ((RollInput *)input)->keys = (uint32_t)age;
}

Test(relay, the_relays_own_guess_is_what_everyone_gets) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady, .server.predict = release_keys});
    relay_match_play(m, 1500);
    const uint64_t cut = tr_now(m->world);
    m->followers[1]->tap.mute = true;
    relay_match_play(m, 500);
    m->followers[1]->tap.mute = false;
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_eq(used_input(m, 1, cut + 21).keys, used_input(m, 1, cut + 20).keys + 1);
    relay_match_close(m);
}

typedef enum trouble { CRASH, SHORT_FREEZE, LONG_FREEZE, CUT, PACKET_FLOOD, COMMAND_FLOOD, TROUBLE_COUNT } trouble;

static void make_trouble(relay_match *m, follower *f, trouble kind) {
    if (kind == CRASH) {
        relay_match_kill(f);
    }
    f->paused = kind == SHORT_FREEZE || kind == LONG_FREEZE;
    relay_match_cut_off(f, kind == CUT);
    for (uint32_t frame = 0; frame < (kind == SHORT_FREEZE ? 100U : 400U); frame++) {
        for (int i = 0; kind == PACKET_FLOOD && i < 200; i++) {
            packet_tap_send(&f->tap, (const uint8_t[]){TR_PACKET_PROGRESS, 1, 2, 3}, 4);
        }
        for (int i = 0; kind == COMMAND_FLOOD && frame < 50 && i < TR_MAX_CLIENT_COMMANDS; i++) {
            cr_assert_eq(tr_peer_submit(f->peer, &(tr_command){ROLL_NOTE}), TR_OK);
        }
        relay_match_play(m, 16);
    }
    f->paused = false;
    relay_match_cut_off(f, false);
}

Test(relay, a_player_who_crashes_freezes_or_floods_costs_the_others_not_one_wait) {
    for (trouble kind = 0; kind < TROUBLE_COUNT; kind++) {
        relay_match *m = relay_match_open(&(relay_match_desc){.seats = 3, .ticks = 700, .conditions = steady});
        relay_match_play(m, 1000);
        make_trouble(m, m->followers[3], kind);
        const bool gone = kind == CRASH || kind == PACKET_FLOOD;
        cr_assert_eq(relay_match_require_agreement(m), gone ? 2 : 3, "trouble %d", kind);
        for (tr_seat seat = 1; seat <= 2; seat++) {
            const tr_match_stats stats = follower_stats(m->followers[seat]);
            cr_assert(stats.waits == 0 && stats.late_inputs == 0 && stats.deepest_rollback <= 12, "trouble %d", kind);
            require_all_in_time(m, seat, 45);
        }
        cr_assert_eq(roll_entry(m->world, 3)->leaves, kind != SHORT_FREEZE && kind != COMMAND_FLOOD, "trouble %d",
                     kind);
        cr_assert_eq(has_event(&m->events, TR_MATCH_DISCONNECTED, TR_BYE_FLOOD, "seat 3"), kind == PACKET_FLOOD);
        if (!gone) {
            require_all_in_time(m, 3, 650);
        }
        relay_match_close(m);
    }
}

/* Each of a machine's seats submits all the commands that it can. Its chat is at the limit too. */
Test(relay, a_machine_that_floods_with_commands_costs_no_wait_on_a_lossy_link_and_loses_none) {
    for (uint64_t seed = 0; seed < seed_count(6); seed++) {
        relay_match *m = relay_match_open(
            &(relay_match_desc){.seats = 10,
                                .empty_seats = 8,
                                .ticks = 900,
                                .seed = seed,
                                .over_datagrams = true,
                                .conditions = {.latency_us = 100000, .jitter_us = 5000, .loss_ppm = 50000},
                                .server.min_clients = 10});
        const follower *f = relay_match_add(m, &(relay_arrival){3, 8});
        static const char chat[TR_MAX_MATCH_MESSAGE];
        while (tr_now(m->world) < 60) {
            relay_match_play(m, 16);
        }
        for (uint32_t i = 0; i < 8 * 60; i++) {
            const tr_seat seat = (tr_seat)(3 + i % 8);
            const RollNote note = {++m->notes_sent[seat]};
            cr_assert_eq(tr_peer_submit(f->peer, &(tr_command){ROLL_NOTE, .seat = seat, .payload = &note}), TR_OK);
        }
        for (; tr_now(m->world) < 800; relay_match_play(m, 16)) {
            (void)tr_peer_send(f->peer, TR_EVERYONE, chat, sizeof chat);
        }
        cr_assert_eq(relay_match_require_agreement(m), 3);
        for (tr_seat seat = 1; seat <= 2; seat++) {
            const tr_match_stats stats = follower_stats(m->followers[seat]);
            cr_assert_eq(stats.waits, 0);
            cr_assert_leq(stats.deepest_rollback, 22, "a loss has cost a round trip");
        }
        for (tr_seat seat = 3; seat <= 10; seat++) {
            require_notes_in_order(m, seat);
        }
        relay_match_close(m);
    }
}

static void require_no_round_trip_for_losses(uint32_t notes_per_tick, uint32_t loss_ppm) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 900,
                                                          .over_datagrams = true,
                                                          .conditions = {.latency_us = 100000, .loss_ppm = loss_ppm},
                                                          .server.min_clients = 2});
    for (tr_tick submitted = 0; tr_now(m->world) < 890; relay_match_play(m, 4)) {
        for (; submitted < notes_per_tick * tr_now(m->world); submitted++) {
            cr_assert_eq(tr_server_submit(m->server, &(tr_command){ROLL_NOTE}), TR_OK);
        }
    }
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(follower_stats(m->followers[1]).deepest_rollback <= 22 &&
              follower_stats(m->followers[2]).deepest_rollback <= 22);
    relay_match_close(m);
}

Test(relay, a_part_that_is_lost_from_the_middle_of_a_send_costs_no_round_trip) {
    require_no_round_trip_for_losses(4, 10000);
}

Test(relay, a_player_that_reports_losses_survives_four_in_a_row) {
    require_no_round_trip_for_losses(1, 120000);
}

Test(relay, the_input_delay_rises_until_the_round_trip_fits_the_window_and_falls_again) {
    relay_match *m = relay_match_open(&(relay_match_desc){
        .seats = 8, .ticks = 1100, .conditions = {.latency_us = 10000}, .peer.window = 8, .server.min_clients = 8});
    const follower *f = m->followers[1];
    relay_match_play(m, 2000);
    cr_assert_eq(follower_stats(f).input_delay, 0);
    tr_network_set_conditions(m->network, &(tr_conditions){.latency_us = 150000});
    relay_match_play(m, 3000);
    const tr_match_stats settled = follower_stats(f);
    cr_assert(settled.input_delay >= 12 && settled.input_delay <= 18, "%d", (int)settled.input_delay);
    relay_match_play(m, 4000);
    cr_assert(follower_stats(f).waits == settled.waits && follower_stats(f).late_inputs == settled.late_inputs);
    cr_assert_geq(follower_stats(f).rollbacks, settled.rollbacks + 100);
    tr_network_set_conditions(m->network, &(tr_conditions){.latency_us = 10000});
    relay_match_play(m, 8000);
    cr_assert_eq(follower_stats(f).input_delay, 0);
    cr_assert_eq(relay_match_require_agreement(m), 8);
    cr_assert_leq(follower_stats(f).deepest_rollback, 8);
    cr_assert_leq(f->most_steps, 2 * 8 + 2, "a window re-run, and one caught up");
    relay_match_close(m);
}

Test(relay, a_window_of_one_tick_plays_in_lockstep) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = steady, .peer.window = 1});
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_leq(follower_stats(m->followers[1]).deepest_rollback, 1);
    require_all_in_time(m, 1, 45);
    relay_match_close(m);
}

Test(relay, the_games_input_delay_is_the_least_and_can_change) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 400, .conditions = steady, .peer.input_delay = 3});
    const follower *f = m->followers[1];
    relay_match_play(m, 2000);
    cr_assert(follower_stats(f).input_delay == 3 && f->asked == tr_now(f->world) + 3);
    cr_assert_eq(tr_peer_set_input_delay(f->peer, 20), TR_OK);
    relay_match_play(m, 2000);
    const uint64_t rollbacks = follower_stats(f).rollbacks;
    cr_assert_eq(f->asked, tr_now(f->world) + 20);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_eq(follower_stats(f).rollbacks, rollbacks, "a delay longer than the round trip leaves nothing to guess");
    cr_assert_eq(f->skipped, 0);
    require_all_in_time(m, 1, 45);
    relay_match_close(m);
}

Test(relay, inputs_are_in_time_at_any_frame_rate_and_with_a_drifting_clock) {
    static const uint32_t rates[] = {10, 24, 144, 500};
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 4, .ticks = 900, .conditions = steady});
    for (tr_seat seat = 1; seat <= 4; seat++) {
        m->followers[seat]->frame_rate = rates[seat - 1];
        tr_network_set_drift(m->network, m->followers[seat]->address, seat % 2 ? 5000 : -5000);
    }
    cr_assert_eq(relay_match_require_agreement(m), 4);
    for (tr_seat seat = 1; seat <= 4; seat++) {
        require_all_in_time(m, seat, 120);
        cr_assert_eq(follower_stats(m->followers[seat]).waits, 0);
    }
    relay_match_close(m);
}

Test(relay, clocks_that_are_a_tenth_fast_or_slow_get_no_more_rollbacks_or_late_inputs_than_a_true_one) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 3, .ticks = 1800, .conditions = steady});
    tr_match_stats before[4];
    tr_network_set_drift(m->network, m->followers[2]->address, 100000);
    tr_network_set_drift(m->network, m->followers[3]->address, -100000);
    relay_match_play(m, 18000);
    for (tr_seat seat = 1; seat <= 3; seat++) {
        before[seat] = follower_stats(m->followers[seat]);
    }
    relay_match_play(m, 10000);
    double depths[4];
    for (tr_seat seat = 1; seat <= 3; seat++) {
        const tr_match_stats after = follower_stats(m->followers[seat]);
        depths[seat] = (double)(after.rollback_ticks - before[seat].rollback_ticks) /
                       (double)(after.rollbacks - before[seat].rollbacks);
        cr_expect_float_eq(depths[seat], depths[1], 1.5, "seat %d: %g, not %g", seat, depths[seat], depths[1]);
        cr_expect_eq(after.late_inputs, before[seat].late_inputs, "seat %d", seat);
    }
    cr_assert_eq(relay_match_require_agreement(m), 3);
    relay_match_close(m);
}

Test(relay, ordinary_loss_costs_no_round_trip) {
    relay_match *m = relay_match_open(&(relay_match_desc){
        .seats = 24, .ticks = 400, .conditions = {.latency_us = 100000, .jitter_us = 10000, .loss_ppm = 50000}});
    uint32_t samples = 0, stalled = 0;
    for (relay_match_play(m, 2000); tr_now(m->world) < 400; relay_match_play(m, 16)) {
        for (tr_seat seat = 1; seat <= 24; seat++, samples++) {
            stalled += tr_now(m->world) - tr_final_tick(m->followers[seat]->world) > 12;
        }
    }
    cr_assert_lt(stalled, samples / 100, "%d of %d", stalled, samples);
    cr_assert_eq(relay_match_require_agreement(m), 24);
    relay_match_close(m);
}

Test(relay, a_tick_of_more_commands_than_many_packets_hold_reaches_everyone) {
    relay_match *m = relay_match_open(&(relay_match_desc){.conditions = peer_match_lossy});
    for (int burst = 0; burst < 6; burst++) {
        relay_match_play(m, 600);
        for (uint32_t i = 0; i < (burst % 2 ? 300U : 12U); i++) {
            cr_assert_eq(tr_server_submit(m->server, &(tr_command){ROLL_NOTE, .payload = &(RollNote){i}}), TR_OK);
        }
    }
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_eq(roll_entry(m->followers[2]->world, 1)->notes, 3 * 312);
    relay_match_close(m);
}

Test(relay, play_goes_on_after_the_relay_has_stalled) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 600, .conditions = steady, .note_period = 11});
    relay_match_play(m, 1000);
    m->paused = true;
    relay_match_play(m, 3000);
    m->paused = false;
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(has_event(&m->followers[1]->events, TR_MATCH_INTERRUPTED, TR_BYE_QUIETLY, "the server"));
    cr_assert(follower_stats(m->followers[1]).waits > 0 && roll_entry(m->world, 1)->leaves == 0);
    require_all_in_time(m, 1, 300);
    require_notes_in_order(m, 1);
    relay_match_close(m);
}

typedef struct Wide {
    uint8_t bytes[TR_MAX_INPUT_SIZE];
} Wide;

static void add_up(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        ((Number *)value)->n += ((const Wide *)tr_input(world, seat))->bytes[TR_MAX_INPUT_SIZE - 1];
    }
}

static void define_sum(tr_world *world, void *has_input) {
    const tr_type sum = register_number(world, &(tr_type_desc){"Sum", .handle = {1}});
    if (has_input) {
        tr_add_system(world, &(tr_system_desc){"add", .type = sum, .update = add_up, .reads_input = true});
    }
}

static void start_sum(tr_world *world, const void *setup, size_t size, void *context) {
    (void)setup, (void)size, (void)context;
    tr_add_child(world, tr_scene(world), (tr_type){1}, NULL);
}

static void fill_with_the_tick(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *has_input) {
    (void)seed;
    memset(turn->input, (int)(1 + (tr_now(world) + seat) % 100), has_input ? sizeof(Wide) : 0);
}

Test(relay, it_plays_at_any_tick_rate_and_with_the_widest_input_or_none) {
    static const struct {
        uint32_t rate, ticks;
        bool has_input;
    } cases[] = {{1, 8, true}, {60, 200, true}, {TR_MAX_TICK_RATE, 1200, true}, {60, 60, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tr_game game = {"sum", .tick_rate = cases[i].rate, .define = define_sum, .start = start_sum,
                        .bot = fill_with_the_tick};
        if (cases[i].has_input) {
            game.input = (tr_input_desc){TR_STRUCT(Wide), .fields = {TR_ARRAY(Wide, bytes)}};
            game.context = &game;
        }
        relay_match *m =
            relay_match_open(&(relay_match_desc){&game, .seats = 4, .empty_seats = 3, .ticks = cases[i].ticks,
                                                 .conditions = steady, .server.min_clients = 4});
        relay_match_add(m, &(relay_arrival){2, 3});
        cr_assert_eq(relay_match_require_agreement(m), 2);
        cr_assert_eq(tr_server_get_stats(m->server).late_inputs, 0, "case %zu", i);
        cr_assert(!count_events(&m->events, TR_MATCH_INTERRUPTED) &&
                  !count_events(&m->followers[1]->events, TR_MATCH_INTERRUPTED));
        cr_assert_eq(number_of(m->world, tr_first_child(m->world, tr_scene(m->world), (tr_type){1}), (tr_type){1}) > 0,
                     cases[i].has_input);
        relay_match_close(m);
    }
}
