/* A client's lead: enough for its inputs to be in time, and little more. */
#include "support/served_match.h"

#include <math.h>
#include <string.h>

static served_match *open_alone(tr_conditions conditions, uint64_t ticks) {
    return served_match_open(
        &(served_match_desc){.seats = 1, .ticks = ticks, .conditions = conditions, .unwatched = true});
}

typedef struct spread {
    double least, most;
} spread;

/* In ticks ahead of the server. */
static spread leads_over(served_match *v, uint32_t seconds) {
    spread leads = {INFINITY, -INFINITY};
    tr_world *world = v->clients[1]->world;
    for (uint32_t i = 0; i < seconds * 20; i++) {
        served_match_play(v, 50);
        const double lead =
            (double)tr_now(world) - (double)tr_now(v->world) + tr_tick_fraction(world) - tr_tick_fraction(v->world);
        leads = (spread){fmin(leads.least, lead), fmax(leads.most, lead)};
    }
    return leads;
}

Test(lead, settles_under_drift_and_jitter_at_any_frame_rate) {
    const uint32_t frame_rates[] = {30, 60, 144};
    const int32_t drifts_ppm[] = {-10000, 0, 10000, -100000, 100000};
    for (int i = 0; i < 15; i++) {
        served_match *v = open_alone((tr_conditions){.latency_us = 60000, .jitter_us = 20000}, 3600);
        test_client *g = v->clients[1];
        g->frame_rate = frame_rates[i % 3];
        cr_assert_eq(tr_network_set_drift(v->network, g->address, drifts_ppm[i / 3]), TR_OK);
        served_match_play(v, i < 9 ? 8000 : 18000);
        const tr_match_stats settled = served_match_stats(g);
        const uint64_t asks = g->asks;
        g->held.scripted.buttons = SCRIPTED_PRESS;
        const spread leads = leads_over(v, 40);
        const double frame = 60.0 / g->frame_rate + (i < 9 ? 0 : 0.5); /* an estimated rate wavers */
        cr_expect(leads.least > 3.6 && leads.most < 4.8 + 4 + frame && leads.most - leads.least < 2 + frame,
                  "case %d: from %f to %f", i, leads.least, leads.most);
        cr_expect(served_match_stats(g).late_inputs == settled.late_inputs &&
                      served_match_stats(g).rollbacks == settled.rollbacks && g->skipped == 0,
                  "case %d: %d late", i, (int)(served_match_stats(g).late_inputs - settled.late_inputs));
        cr_assert_eq(served_match_require_convergence(v), 1);
        cr_expect_eq(scripted_pawn(v->world, 1).presses, g->asks - asks, "case %d", i);
        served_match_close(v);
    }
}

Test(lead, follows_the_latency_up_and_down) {
    served_match *v = open_alone((tr_conditions){.latency_us = 20000}, 2400);
    const uint32_t latencies_ms[] = {20, 220, 40};
    for (size_t i = 0; i < COUNT_OF(latencies_ms); i++) {
        cr_assert(!tr_network_set_conditions(v->network, &(tr_conditions){.latency_us = latencies_ms[i] * 1000}));
        served_match_play(v, 10000);
        const uint64_t late = served_match_stats(v->clients[1]).late_inputs;
        const spread leads = leads_over(v, 3);
        cr_expect(leads.least > latencies_ms[i] * 0.06 && leads.most < latencies_ms[i] * 0.06 + 6, "%u ms: %f to %f",
                  latencies_ms[i], leads.least, leads.most);
        cr_expect_eq(served_match_stats(v->clients[1]).late_inputs, late);
    }
    cr_assert_eq(served_match_require_convergence(v), 1);
    served_match_close(v);
}

Test(lead, comes_back_after_either_side_stalls) {
    for (int i = 0; i < 4; i++) {
        served_match *v = open_alone((tr_conditions){.latency_us = 50000}, 1200);
        bool *paused = i % 2 ? &v->paused : &v->clients[1]->paused;
        served_match_play(v, 2000);
        *paused = true;
        served_match_play(v, i < 2 ? 400 : 3000);
        *paused = false;
        served_match_play(v, 6000);
        const uint64_t late = served_match_stats(v->clients[1]).late_inputs;
        const spread leads = leads_over(v, 3);
        cr_expect(leads.least > 3 && leads.most < 10, "case %d: from %f to %f", i, leads.least, leads.most);
        cr_expect_eq(served_match_stats(v->clients[1]).late_inputs, late);
        cr_assert_eq(served_match_require_convergence(v), 1);
        served_match_close(v);
    }
}

static void let_go(tr_seat seat, uint64_t age, void *input, void *user) {
    (void)seat, (void)user;
    ((ScriptedInput *)input)->move = (int8_t)(age <= 3);
}

Test(lead, is_made_up_for_by_the_last_input_or_by_the_games_own_guess) {
    for (int own = 0; own < 2; own++) {
        served_match *v = served_match_open(&(served_match_desc){.seats = 1, .server.predict = own ? let_go : NULL});
        v->clients[1]->held.scripted.move = 1;
        served_match_play(v, 1000);
        v->clients[1]->tap.mute = true;
        served_match_play(v, 1000);
        const uint64_t late = tr_server_get_stats(v->server).late_inputs;
        const tr_fix moves = scripted_pawn(v->world, 1).x / SCRIPTED_STEP;
        cr_assert(late > 50 && late < 60, "%d", (int)late);
        cr_assert(own ? moves < 68 && moves > 50 : moves > 105, "%d", (int)moves);
        v->clients[1]->tap.mute = false;
        cr_assert_eq(served_match_require_convergence(v), 1);
        cr_assert_eq(served_match_stats(v->clients[1]).late_inputs, tr_server_get_stats(v->server).late_inputs);
        served_match_close(v);
    }
}

typedef struct Numbered {
    uint32_t tick;
    uint8_t ballast[28];
} Numbered;

static struct {
    tr_tick first_asked;
    uint32_t judged, late;
} inputs;

static void give_number(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)user;
    inputs.first_asked = inputs.first_asked ? inputs.first_asked : tick;
    ((Numbered *)input)->tick = (uint32_t)tick;
}

static void judge_number(tr_world *world, void *user) {
    (void)user;
    if (inputs.first_asked && tr_now(world) >= inputs.first_asked) {
        inputs.judged++;
        inputs.late += ((const Numbered *)tr_input(world, 1))->tick != tr_now(world);
    }
}

static void define_judge(tr_world *world, void *context) {
    (void)context;
    tr_add_system(world, &(tr_system_desc){"judge", judge_number, .reads_input = true, .server_only = true});
}

/* Frames vary by a tenth either way. */
static void play_numbered(uint32_t tick_rate, uint32_t frame_rate, uint32_t latency_ms) {
    const tr_game game = {
        .name = "numbers",
        .tick_rate = tick_rate,
        .input = {TR_STRUCT(Numbered), .fields = {TR_FIELD(Numbered, tick), TR_ARRAY(Numbered, ballast)}},
        .define = define_judge};
    tr_network *network = tr_network_create(&(tr_network_desc){.conditions.latency_us = 1000 * latency_ms}, NULL);
    tr_server_desc serving = {.match = {&game, 1}, .min_clients = frame_rate % 4 == 0};
    tr_client_desc playing = {serving.match, .address = "server", .input = give_number};
    cr_assert(!tr_network_add(network, "server", &serving.transport) &&
              !tr_network_add(network, "client", &playing.transport));
    tr_server *server = tr_server_create(&serving, NULL);
    tr_client *client = tr_client_create(&playing, NULL);
    memset(&inputs, 0, sizeof inputs);
    tr_rng rng = tr_rng_seed(tick_rate, frame_rate);
    for (uint64_t ms = 0, next_frame_us = 3000; inputs.judged < 2 * tick_rate + 3; ms++) {
        tr_network_advance(network, 1000000);
        require(ms < 20000 && !tr_server_update(server, tr_network_clock(network, NULL)), "the server is stuck");
        if (1000 * ms >= next_frame_us) {
            require(!tr_client_update(client, tr_network_clock(network, NULL)), "%s", tr_client_error(client)->message);
            next_frame_us += (900000 + tr_rng_below(&rng, 200001)) / frame_rate;
        }
    }
    cr_expect(inputs.late == 0 && tr_server_get_stats(server).late_inputs == 0, "%u late at %u Hz, %u fps and %u ms",
              inputs.late, tick_rate, frame_rate, latency_ms);
    tr_client_destroy(client);
    tr_server_destroy(server);
    tr_network_destroy(network);
}

Test(lead, lets_no_input_be_late_from_the_first_at_any_tick_rate_and_frame_rate) {
    const uint32_t tick_rates[] = {1, 5, 20, 30, 60, 128, 240, 1000}, frame_rates[] = {5, 10, 30, 60, 144, 500};
    for (size_t i = 0; i < 3 * COUNT_OF(tick_rates) * COUNT_OF(frame_rates); i++) {
        play_numbered(tick_rates[i / 3 % COUNT_OF(tick_rates)], frame_rates[i / 3 / COUNT_OF(tick_rates)],
                      (const uint32_t[]){0, 20, 100}[i % 3]);
    }
}
