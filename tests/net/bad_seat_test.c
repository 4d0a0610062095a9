/* One seat, join, leave or command that fails a step must not stop the others. */
#include "support/join_log.h"
#include "support/peer_match.h"
#include "support/served_match.h"

#include <string.h>

enum { MS = 1000 };

/* A bit for each seat whose join, leave or lag fails the step. */
static uint32_t bad_joins, bad_leaves, bad_lags;

static void vet_seat(tr_world *world, tr_seat seat, void *user) {
    if (*(const uint32_t *)user >> seat & 1) {
        tr_fail(world, user == &bad_joins ? "no room to spawn" : "no way out");
    }
}

static void add_vetting(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"vet join", .on_join = vet_seat, .user = &bad_joins});
    tr_add_system(world, &(tr_system_desc){"vet leave", .on_leave = vet_seat, .user = &bad_leaves});
}

static uint32_t refusals_of(const tr_match_event *events, uint32_t count, tr_seat seat, const char *words) {
    uint32_t found = 0;
    for (const tr_match_event *e = events; e < events + count; e++) {
        found +=
            e->kind == TR_MATCH_REFUSED && e->why == TR_BYE_HARMFUL && e->seat == seat && strstr(e->message, words);
    }
    return found;
}

static uint32_t refusals(const served_match *v, tr_seat seat, const char *words) {
    return refusals_of(v->events.items, v->events.count, seat, words);
}

Test(server, refuses_each_seat_whose_join_fails_and_no_other) {
    scripted.define = add_vetting;
    for (uint32_t mask = 1; mask < 16; mask++) {
        bad_joins = mask << 1;
        served_match *v =
            served_match_open(&(served_match_desc){.seats = 4, .ticks = 60, .bots = true, .server.min_clients = 4});
        served_match_require_convergence(v);
        for (tr_seat seat = 1; seat <= 4; seat++) {
            const bool bad = bad_joins >> seat & 1;
            cr_assert_eq(refusals(v, seat, "no room to spawn"), bad);
            cr_assert_eq(has_event(&v->clients[seat]->events, TR_MATCH_REFUSED, TR_BYE_HARMFUL, "join"), bad);
            cr_assert_eq(tr_client_finished(v->clients[seat]->client), !bad);
            cr_assert_eq(scripted_find(v->world, PAWN, seat).bits != 0, !bad);
        }
        served_match_close(v);
    }
}

Test(server, keeps_what_a_seat_had_if_its_leave_fails) {
    scripted.define = add_vetting;
    bad_leaves = 1 << 2;
    served_match *v = served_match_open(&(served_match_desc){.seats = 3});
    served_match_play(v, 500);
    const tr_id pawn = scripted_find(v->world, PAWN, 2);
    served_match_leave(v->clients[2]);
    served_match_leave(v->clients[3]);
    served_match_play(v, 500);
    const test_client *back = served_match_add(v, &(served_match_arrival){.seat = 2});
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(refusals(v, 2, "no way out") == 1 && count_events(&v->events, TR_MATCH_REFUSED) == 1);
    cr_assert(tr_same(scripted_find(back->world, PAWN, 2), pawn) && !scripted_find(v->world, PAWN, 3).bits);
    served_match_close(v);
}

static void guess_poison(tr_seat seat, uint64_t age, void *input, void *user) {
    (void)seat, (void)age, (void)user;
    ((ScriptedInput *)input)->buttons = SCRIPTED_POISON;
}

Test(server, does_not_blame_a_client_for_a_guess_of_its_input) {
    served_match *v = served_match_open(&(served_match_desc){.bots = true, .server.predict = guess_poison});
    served_match_play(v, 1000);
    v->clients[2]->paused = true;
    served_match_play(v, 500);
    v->clients[2]->paused = false;
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert_gt(refusals(v, 0, "guess of seat 2's input"), 0);
    cr_assert_eq(count_events(&v->events, TR_MATCH_DISCONNECTED), 0);
    served_match_close(v);
}

static void vet_lags(tr_world *world, void *user) {
    (void)user;
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        if (bad_lags >> seat & 1 && tr_seat_lag(world, seat) > 0) {
            tr_fail(world, "too far back");
        }
    }
}

static void add_lag_vetting(tr_world *world) {
    tr_register_past(world, &(tr_past_desc){"Past", .of = CART, .ticks = 8});
    tr_add_system(world, &(tr_system_desc){"vet lags", vet_lags, .server_only = true});
}

Test(server, drops_only_the_seats_whose_lag_fails_a_step) {
    scripted.define = add_lag_vetting;
    served_match *v = served_match_open(&(served_match_desc){.seats = 3, .conditions.latency_us = 20 * MS});
    served_match_play(v, 1000);
    bad_lags = 1 << 1 | 1 << 3;
    cr_assert_eq(served_match_require_convergence(v), 1);
    cr_assert(refusals(v, 1, "too far back") == 1 && refusals(v, 3, "too far back") == 1);
    served_match_close(v);
}

static uint32_t steps;

static void count_step(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)world, (void)seat, (void)user;
    steps += ((const Number *)payload)->n == 0;
}

static void add_step_counter(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"count steps", .type = NOTE, .on_command = count_step});
}

Test(server, drops_only_those_of_its_own_commands_that_fail_and_finds_them_in_few_steps) {
    scripted.define = add_step_counter;
    served_match *v = served_match_open(&(served_match_desc){0});
    served_match_play(v, 500);
    uint64_t mix = 0;
    for (int32_t i = 0; i < 2000; i++) {
        const Number note = {i == 1500 || i == 1501 ? SCRIPTED_BAD_NOTE : i};
        mix = note.n == SCRIPTED_BAD_NOTE ? mix : mix * 1000003 + (uint64_t)note.n;
        cr_assert_eq(tr_server_submit(v->server, &(tr_command){NOTE, 1, .payload = &note}), TR_OK);
    }
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(scripted_pawn(v->world, 1).notes == 1997 && scripted_pawn(v->world, 1).note_mix == mix);
    cr_assert(refusals(v, 0, "a bad note") == 3 && refusals(v, 0, "Note") == 3);
    cr_assert(steps > 0 && steps < 100, "%u steps", (unsigned)steps);
    served_match_close(v);
}

Test(server, does_not_wait_for_ever_for_a_client_that_talks_but_never_finishes) {
    served_match *v =
        served_match_open(&(served_match_desc){.ticks = 120, .capture_packets = true, .server.timeout_ms = 1000});
    test_client *g = v->clients[2];
    served_match_play(v, 1000);
    g->paused = true;
    uint8_t report[TR_MAX_PACKET];
    size_t size = 0;
    size_t at = 0;
    for (const uint8_t *message; (message = packet_tap_next(&g->tap.said, &at, &size));) {
        memcpy(report, message, size);
    }
    for (int tenths = 0; tenths < 200 && !tr_server_finished(v->server); tenths++) {
        packet_tap_send(&g->tap, report, size);
        served_match_play(v, 100);
    }
    cr_assert(tr_server_finished(v->server) && tr_client_finished(v->clients[1]->client));
    cr_assert(has_event(&v->events, TR_MATCH_DISCONNECTED, TR_BYE_BEHIND, "seat 2"));
    served_match_close(v);
}

enum { PEERS = 3, TICKS = 240 };

/* What each seat of a peer match gives for a tick. */
static TallyInput input_for(tr_seat seat, tr_tick tick) {
    tr_rng rng = tr_rng_seed(seat, tick / 5);
    return (TallyInput){(uint8_t)tr_rng_below(&rng, 256), false};
}

static int32_t tip_for(tr_seat seat, tr_tick tick, uint32_t index) {
    tr_rng rng = tr_rng_seed(seat + 100 * index, tick);
    return tr_rng_below(&rng, 8) ? 0 : 1 + (int32_t)tr_rng_below(&rng, 1000);
}

static void play_script(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    *(TallyInput *)input = input_for(seat, tick);
    for (uint32_t i = 0; i < 2; i++) {
        const Number tip = {tip_for(seat, tick, i)};
        cr_assert(!tip.n ||
                  !tr_peer_submit((*(peer_match **)user)->peers[seat].peer, &(tr_command){TIP, .payload = &tip}));
    }
}

static void vet_tip(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)seat, (void)user;
    if (((const Number *)payload)->n % 3 == 0) {
        tr_fail(world, "a bad tip");
    }
}

/* It depends on another seat's past, so that it also fails under wrong predictions. */
static bool is_bad_input(tr_world *world, tr_seat seat, const TallyInput *input) {
    return input->amount > 180 && tally_of(world, seat % PEERS + 1)->mix / 8 % 2;
}

static void vet_inputs(tr_world *world, void *user) {
    (void)user;
    for (tr_seat seat = 1; seat <= (tr_seat)PEERS; seat++) {
        if (is_bad_input(world, seat, tr_input(world, seat))) {
            tr_fail(world, "a bad input");
        }
    }
}

/* The inputs are vetted after the tips are taken, and before the tally counts. */
static void define_vetted(tr_world *world, void *context) {
    tr_add_system(world, &(tr_system_desc){.name = "vet inputs", .run = vet_inputs});
    join_log_game().define(world, context);
    tr_add_system(world, &(tr_system_desc){"vet tip", .type = TIP, .on_command = vet_tip});
    add_vetting(world);
}

typedef struct outcome {
    uint64_t mixes[PEERS + 1];
    uint32_t bad_tips[PEERS + 1], bad_inputs[PEERS + 1];
} outcome;

/* The same match in plain arithmetic. */
static outcome model(void) {
    outcome o = {0};
    for (tr_tick tick = 1; tick <= TICKS; tick++) {
        uint8_t amounts[PEERS + 1];
        for (tr_seat seat = 1; seat <= (tr_seat)PEERS; seat++) {
            for (uint32_t i = 0; i < 2; i++) {
                const int32_t tip = tip_for(seat, tick, i);
                o.bad_tips[seat] += tip && tip % 3 == 0;
                o.mixes[seat] = tip % 3 ? o.mixes[seat] * 31 + (uint32_t)tip : o.mixes[seat];
            }
        }
        for (tr_seat seat = 1; seat <= (tr_seat)PEERS; seat++) {
            const bool bad = input_for(seat, tick).amount > 180 && o.mixes[seat % PEERS + 1] / 8 % 2;
            amounts[seat] = bad ? 0 : input_for(seat, tick).amount;
            o.bad_inputs[seat] += bad;
        }
        for (tr_seat seat = 1; seat <= (tr_seat)PEERS; seat++) {
            o.mixes[seat] = o.mixes[seat] * 1000003 + amounts[seat];
        }
    }
    return o;
}

Test(peers, all_leave_out_the_same_inputs_and_commands_and_report_each_once) {
    const tr_conditions conditions[] = {{.latency_us = 60 * MS}, peer_match_lossy, peer_match_awful};
    const outcome expected = model();
    tr_game game = join_log_game();
    game.define = define_vetted;
    for (uint64_t seed = 1; seed <= seed_count(9); seed++) {
        peer_match *t = NULL;
        t = peer_match_open(&(peer_match_desc){&game, .seats = PEERS, .ticks = TICKS, .seed = seed,
                                               .conditions = conditions[seed % 3], .input = play_script, .user = &t});
        const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){0});
        peer_match_finish(t);
        for (uint32_t number = 1; number <= spectator; number++) {
            const test_peer *c = &t->peers[number];
            cr_assert_eq(peer_match_count_events(t, number, TR_MATCH_DESYNC), 0);
            for (tr_seat seat = 1; seat <= (tr_seat)PEERS; seat++) {
                cr_assert_eq(tally_of(c->world, seat)->mix, expected.mixes[seat]);
                cr_assert(expected.bad_tips[seat] > 0 && expected.bad_inputs[seat] > 0);
                cr_assert(!c->seat ||
                          refusals_of(c->events, c->event_count, seat, "a bad tip") == expected.bad_tips[seat]);
                cr_assert(!c->seat ||
                          refusals_of(c->events, c->event_count, seat, "a bad input") == expected.bad_inputs[seat]);
            }
        }
        peer_match_close(t);
    }
}

static void define_with_vetting(tr_world *world, void *context) {
    join_log_game().define(world, context);
    add_vetting(world);
}

Test(peers, play_on_when_a_join_or_a_leave_fails) {
    tr_game game = join_log_game();
    game.define = define_with_vetting;
    bad_joins = 1 << 4;
    bad_leaves = 1 << 3;
    peer_match *t = peer_match_open(
        &(peer_match_desc){&game, .seats = 4, .late_seats = 1, .ticks = 900, .conditions = peer_match_lossy});
    const uint32_t late = peer_match_add(t, &(peer_match_arrival){.seat = 4});
    cr_assert_eq(peer_match_await(t, late, TR_MATCH_REFUSED).seat, 4);
    peer_match_leave(t, late);
    peer_match_leave(t, 3);
    peer_match_finish(t);
    cr_assert_eq(checksum_now(t->peers[1].world), checksum_now(t->peers[2].world));
    for (const test_peer *c = &t->peers[1]; c <= &t->peers[2]; c++) {
        cr_assert_eq(refusals_of(c->events, c->event_count, 4, "no room to spawn"), 1);
        cr_assert_eq(refusals_of(c->events, c->event_count, 3, "no way out"), 1);
    }
    /* Seat 4 never joined, so it does not leave either. */
    tr_id node = {0};
    for (const JoinLogEntry *s; (s = join_log_next(t->peers[1].world, &node));) {
        cr_assert(s->joined && s->seat < 4);
    }
    peer_match_close(t);
}

static void count_tip(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)seat, (void)payload, (void)user;
    ((Tally *)tr_write(world, tr_find_child(world, tr_scene(world), TALLY, 1), TALLY))->presses++;
}

static void define_counting(tr_world *world, void *context) {
    join_log_game().define(world, context);
    tr_add_system(world, &(tr_system_desc){"count tips", .type = TIP, .on_command = count_tip});
}

Test(peers, refuse_a_command_that_the_ticks_left_cannot_carry) {
    tr_game game = join_log_game();
    game.define = define_counting;
    game.bot = NULL;
    peer_match *t = peer_match_open(&(peer_match_desc){&game, .ticks = 5});
    tr_status status;
    uint32_t tips_taken = 0;
    while (!(status = tr_peer_submit(t->peers[1].peer, &(tr_command){.type = TIP}))) {
        tips_taken++;
    }
    peer_match_finish(t);
    /* A tick carries 512 bytes, and a tip takes 6. */
    cr_assert(status == TR_ERR_FINAL && tips_taken == 5 * 85);
    cr_assert_eq(tally_of(t->peers[2].world, 1)->presses, tips_taken);
    peer_match_close(t);
}
