/* Worlds that are too large or too busy for the budget: nothing starves, and nothing runs on a part of them. */
#include "support/served_match.h"

#include <string.h>

enum { PERCENT = 10000, CROWD = 5000 };

static const Crate *crate_in(tr_world *world, uint64_t key) {
    return tr_read(world, scripted_crate(world, key), CRATE);
}

static uint32_t runs, partial_runs;

static void add_crowd(tr_world *world) {
    for (uint32_t key = 1; key <= CROWD; key++) {
        scripted_add_crate(world, key, (Crate){.speed = 1});
    }
    tr_add_component(world, tr_scene(world), SLAB, NULL);
}

static void show_everything(tr_world *world, tr_seat seat, tr_view *view, void *context) {
    (void)seat, (void)context;
    tr_view_add(view, tr_scene(world), 1);
}

static void count_crowd(tr_world *world, void *user) {
    (void)user;
    runs += tr_count(world, PAWN);
    partial_runs += tr_count(world, CRATE) != CROWD || !tr_component(world, tr_scene(world), SLAB).bits;
}

static void define_counter(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"count", count_crowd, .reads = {CRATE, SLAB}, .writes = {PAWN}});
}

static void require_all_or_nothing(test_client *g) {
    require(tr_count(g->world, CRATE) == CROWD * count_events(&g->events, TR_MATCH_STARTED), "%u crates are shown",
            tr_count(g->world, CRATE));
}

Test(crowd, runs_and_shows_nothing_of_a_first_view_until_all_of_it_has_come) {
    scripted = (struct scripted_script){define_counter, add_crowd};
    tr_game game = scripted_game;
    game.view = show_everything;
    served_match *v =
        served_match_open(&(served_match_desc){&game, .seats = 1, .empty_seats = 1, .ticks = 900,
                                               .conditions = {100000, .loss_ppm = 10 * PERCENT}, .unwatched = true});
    served_match_play(v, 200);
    const test_client *g = served_match_add(v, &(served_match_arrival){0});
    v->after_frame = require_all_or_nothing;
    served_match_play(v, 3500);
    cr_assert(count_events(&g->events, TR_MATCH_STARTED) == 1 && g->asks > 20 && runs > 0 && partial_runs == 0);
    served_match_close(v);
}

enum { LIFE = 30, BORN = CROWD / LIFE, LASTING = 1, LATECOMER = 2 };

static void churn(tr_world *world) {
    const tr_tick now = tr_now(world);
    for (uint32_t i = 0; i < BORN; i++) {
        const uint64_t key = 10 + now % LIFE * BORN + i;
        tr_dispose(world, scripted_crate(world, key));
        scripted_add_crate(world, key, (Crate){.speed = 1});
    }
    if (now == 1 || now == 150) {
        scripted_add_crate(world, now == 1 ? LASTING : LATECOMER, (Crate){.speed = TR_FIX_ONE});
    }
}

Test(crowd, starves_neither_old_nodes_nor_new_ones_while_thousands_come_and_go) {
    scripted.every_tick = churn;
    served_match *v = served_match_open(
        &(served_match_desc){.seats = 1, .ticks = 900, .conditions.latency_us = 200000, .unwatched = true});
    tr_world *world = v->clients[1]->world;
    served_match_play(v, 4000);
    for (int i = 0; i < 10; i++) {
        served_match_play(v, 100);
        cr_assert_gt(tr_count(world, CRATE), 400);
        for (uint64_t key = LASTING; key <= LATECOMER; key++) {
            cr_assert(crate_in(world, key) && crate_in(v->world, key)->x - crate_in(world, key)->x < TR_FIX(50));
        }
    }
    served_match_close(v);
}

static void flood_briefly(tr_world *world) {
    for (uint32_t key = 1; key <= CROWD && tr_now(world) == 60; key++) {
        scripted_add_crate(world, key, (Crate){0});
    }
    for (uint32_t key = 1; key <= CROWD && tr_now(world) == 62; key++) {
        tr_dispose(world, scripted_crate(world, key));
    }
}

Test(crowd, sends_no_removal_of_a_node_that_it_never_sent) {
    scripted.every_tick = flood_briefly;
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 180, .server.bytes_per_second = 6000});
    served_match_play(v, 900);
    const uint64_t before = tr_server_get_link_stats(v->server, 1).bytes_sent;
    served_match_play(v, 1000);
    /* One state's budget, and the headers of the rest. */
    cr_assert_lt(tr_server_get_link_stats(v->server, 1).bytes_sent - before, 250 + 30 * 25);
    const report_log crates = presenter_total(&v->clients[1]->presenter, CRATE);
    cr_assert(crates.appeared > 0 && crates.vanished == crates.appeared);
    served_match_close(v);
}

static tr_id restless;

static void add_perches(tr_world *world) {
    for (uint32_t key = 1; key <= 4; key++) {
        scripted_add_crate(world, key, (Crate){0});
    }
    restless = tr_add_child(world, scripted_crate(world, 4), CRATE, NULL);
}

static void hop(tr_world *world) {
    if (tr_now(world) >= 60) {
        tr_move(world, restless, scripted_crate(world, 1 + tr_now(world) % 3));
        tr_dispose(world, scripted_crate(world, 4));
    }
}

Test(crowd, removes_a_parent_whose_former_child_never_stops_moving) {
    scripted = (struct scripted_script){.start = add_perches, .every_tick = hop};
    served_match *v = served_match_open(&(served_match_desc){.seats = 1, .conditions.latency_us = 50000});
    served_match_play(v, 1300);
    cr_assert_eq(presenter_total(&v->clients[1]->presenter, CRATE).vanished, 1);
    cr_assert(!crate_in(v->clients[1]->world, 4));
    served_match_close(v);
}

static bool carving;

static void age_slab(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    ((Slab *)value)->words[0]++;
}

static void predict_slab(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"age", .type = SLAB, .update = age_slab, .writes = {SLAB, PAWN}});
    tr_replicate(world, &(tr_replication_desc){SLAB, .predict = TR_PREDICT_ALL});
}

static Slab *carve(tr_world *world, tr_id node) {
    tr_rng rng = tr_rng_seed(tr_now(world), 0);
    Slab *slab = tr_write(world, node, SLAB);
    for (uint32_t i = 1; i < SCRIPTED_SLAB_WORDS; i++) {
        slab->words[i] = tr_rng_next(&rng);
    }
    return slab;
}

static void add_slab(tr_world *world) {
    tr_add_child(world, tr_scene(world), SLAB, NULL);
}

static void keep_carving(tr_world *world) {
    if (carving) {
        carve(world, tr_first_child(world, tr_scene(world), SLAB));
    }
}

static void bruise(tr_world *world) {
    scripted_write_pawn(world, 1)->bruises++;
}

/* Its first word counts ticks, which a client predicts rightly whatever else it has yet to hear. */
static void require_slab_on_time(test_client *g) {
    const Slab *slab = tr_read(g->world, tr_first_child(g->world, tr_scene(g->world), SLAB), SLAB);
    require(slab && slab->words[0] == tr_now(g->world), "the slab is missing, or has run a tick twice");
}

Test(oversize, value_holds_up_no_correction_of_another_node) {
    scripted = (struct scripted_script){predict_slab, add_slab, .every_tick = keep_carving};
    served_match *v = served_match_open(&(served_match_desc){
        .seats = 1, .ticks = 900, .conditions = {100000, .loss_ppm = 10 * PERCENT}, .unwatched = true});
    tr_world *world = v->clients[1]->world;
    served_match_play(v, 2000);
    v->after_frame = require_slab_on_time;
    carving = true;
    for (uint32_t bruises = 1; bruises <= 20; bruises++) {
        served_match_play(v, 100);
        scripted.next_tick = bruise;
        served_match_play(v, 280);
        cr_assert_eq(scripted_pawn(world, 1).bruises, bruises);
    }
    carving = false;
    served_match_play(v, 4000);
    const tr_id node = tr_first_child(world, tr_scene(world), SLAB);
    cr_assert_eq(((const Slab *)tr_read(world, node, SLAB))->words[9],
                 ((const Slab *)tr_read(v->world, node, SLAB))->words[9]);
    cr_assert_eq(served_match_require_convergence(v), 1);
    served_match_close(v);
}

static void pitch_heavy_tent(tr_world *world) {
    carve(world, tr_add_component(world, tr_create(world, &(tr_node_desc){.type = TENT, .owner = 1}), SLAB, NULL));
}

static void require_tents_whole(test_client *g) {
    require(tr_count(g->world, TENT) == tr_count(g->world, SLAB), "a tent is there without its slab");
}

Test(oversize, component_keeps_its_new_predicted_node_from_appearing_without_it) {
    scripted.define = predict_slab;
    served_match *v = served_match_open(&(served_match_desc){
        .seats = 1, .ticks = 600, .conditions = {50000, .loss_ppm = 20 * PERCENT}, .unwatched = true});
    served_match_play(v, 1500);
    v->after_frame = require_tents_whole;
    for (int i = 0; i < 8; i++) {
        scripted.next_tick = pitch_heavy_tent;
        served_match_play(v, 600);
    }
    cr_assert(served_match_require_convergence(v) == 1 && tr_count(v->world, TENT) == 8);
    served_match_close(v);
}
