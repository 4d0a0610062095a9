/* What a server sends to whom, and when. */
#include "support/served_match.h"

#include "net/src/session/channel.h"

#include <string.h>

enum { PERCENT = 10000, MANY = 1500 };

static void converge_and_close(served_match *v) {
    cr_assert_eq(served_match_require_convergence(v), v->client_count);
    served_match_close(v);
}

static Crate *write_crate(tr_world *world, uint64_t key) {
    return tr_write(world, scripted_crate(world, key), CRATE);
}

static const Crate *crate_in(tr_world *world, uint64_t key) {
    return tr_read(world, scripted_crate(world, key), CRATE);
}

static void add_three(tr_world *world) {
    for (uint32_t key = 1; key <= 3; key++) {
        tr_add_child(world, scripted_add_crate(world, key, (Crate){.n = key}), CRATE, NULL);
    }
}

Test(state, oracle_sees_a_wrong_field_a_missing_node_and_a_leak) {
    tr_world *worlds[2];
    scripted.start = add_three;
    for (int i = 0; i < 2; i++) {
        worlds[i] = tr_game_start(&(tr_match_desc){&scripted_game, .seats = 1}, 0, NULL, NULL);
    }
    const oracle_verdict same = oracle_judge(&scripted_rules, worlds[0], worlds[1], 1);
    cr_assert(same.visible == 8 && !same.difference[0], "%s", same.difference);
    cr_assert(strstr(oracle_judge(&scripted_rules, worlds[0], worlds[1], 2).difference, "client has Purse"));
    tr_dispose(worlds[1], scripted_crate(worlds[1], 3));
    cr_assert(strstr(oracle_judge(&scripted_rules, worlds[0], worlds[1], 1).difference, "key 3"));
    write_crate(worlds[1], 1)->n = 9;
    cr_assert(strstr(oracle_judge(&scripted_rules, worlds[0], worlds[1], 1).difference, ".n = 9"));
    tr_world_destroy(worlds[0]);
    tr_world_destroy(worlds[1]);
}

static void hide_one_and_dispose_another(tr_world *world) {
    write_crate(world, 1)->hidden_from = 1 << 1;
    tr_dispose(world, scripted_crate(world, 2));
}

static void show_again(tr_world *world) {
    *write_crate(world, 1) = (Crate){.n = 50};
}

Test(state, tells_leaving_view_from_disposal_for_a_whole_subtree) {
    scripted.start = add_three;
    served_match *v = served_match_open(&(served_match_desc){.conditions = {50000, .loss_ppm = 20 * PERCENT}});
    served_match_play(v, 1500);
    const tr_id hidden = scripted_crate(v->world, 1);
    scripted.next_tick = hide_one_and_dispose_another;
    served_match_play(v, 1000);
    const report_log first = presenter_total(&v->clients[1]->presenter, CRATE);
    const report_log second = presenter_total(&v->clients[2]->presenter, CRATE);
    cr_assert(first.vanished == 4 && first.left_view == 2 && second.vanished == 2 && second.left_view == 0);
    cr_assert_eq(presenter_find(&v->clients[1]->presenter, hidden).left_view, 1);
    scripted.next_tick = show_again;
    served_match_play(v, 1000);
    cr_assert_eq(presenter_find(&v->clients[1]->presenter, hidden).appeared, 2);
    converge_and_close(v);
}

static void add_large_family(tr_world *world) {
    add_three(world);
    for (int i = 0; i < 300; i++) {
        tr_add_child(world, scripted_crate(world, 1), CRATE, NULL);
    }
}

Test(state, reports_descendants_as_out_of_view_before_their_own_news_has_come) {
    scripted.start = add_large_family;
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 240, .server.bytes_per_second = 4000});
    served_match_play(v, 3000);
    scripted.next_tick = hide_one_and_dispose_another;
    served_match_finish(v);
    const report_log crates = presenter_total(&v->clients[1]->presenter, CRATE);
    cr_assert(crates.vanished == 304 && crates.left_view == 302, "%u of %u", crates.left_view, crates.vanished);
    converge_and_close(v);
}

static void add_two(tr_world *world) {
    scripted_add_crate(world, 1, (Crate){0});
    scripted_add_crate(world, 2, (Crate){.hidden_from = 1 << 1});
}

/* The second crate gets the second handle beside the first, and the first handle when it is alone. */
static void take_turns_in_view(tr_world *world) {
    static const uint32_t shown[] = {1, 1, 3, 0, 2, 0, 3, 1};
    const uint32_t mask = shown[tr_now(world) / 60 % COUNT_OF(shown)];
    write_crate(world, 1)->hidden_from = mask & 1 ? 0 : 1 << 1;
    write_crate(world, 2)->hidden_from = mask & 2 ? 0 : 1 << 1;
}

Test(state, follows_a_node_that_comes_back_under_a_handle_that_it_had_before) {
    scripted = (struct scripted_script){.start = add_two, .every_tick = take_turns_in_view};
    served_match *v = served_match_open(&(served_match_desc){.seats = 1, .ticks = 470, .conditions.latency_us = 20000});
    served_match_finish(v);
    const report_log second = presenter_find(&v->clients[1]->presenter, scripted_crate(v->world, 2));
    cr_assert(second.vanished == 3 && second.left_view == 3, "%u of %u", second.left_view, second.vanished);
    converge_and_close(v);
}

static void hide_one(tr_world *world) {
    write_crate(world, 1)->hidden_from = 1 << 1;
}

Test(state, reports_nothing_as_disposed_for_a_reconnection_even_if_no_frame_is_shown_during_it) {
    scripted.start = add_large_family;
    for (int blind = 0; blind < 2; blind++) {
        served_match *v =
            served_match_open(&(served_match_desc){.seats = 1, .ticks = 900, .server.bytes_per_second = 4000});
        test_client *g = v->clients[1];
        served_match_play(v, 3000);
        g->blind = blind;
        served_match_cut_off(g, true);
        scripted.next_tick = hide_one;
        served_match_play(v, 6000);
        served_match_cut_off(g, false);
        while (count_events(&g->events, TR_MATCH_STARTED) < 2) {
            served_match_play(v, 17);
        }
        g->blind = false;
        served_match_finish(v);
        const report_log crates = presenter_total(&g->presenter, CRATE);
        cr_assert(crates.vanished > 100 && crates.left_view == crates.vanished, "%u of %u", crates.left_view,
                  crates.vanished);
        converge_and_close(v);
    }
}

Test(state, of_a_restarted_server_cancels_what_was_predicted_for_the_old_one) {
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 3000, .conditions.latency_us = 20000});
    test_client *g = v->clients[1];
    served_match_play(v, 30000);
    served_match_cut_off(g, true);
    g->tapped.scripted.buttons = SCRIPTED_FIRE;
    served_match_restart_server(v);
    served_match_play(v, 6000);
    served_match_cut_off(g, false);
    served_match_play(v, 8000);
    const report_log bangs = presenter_total(&g->presenter, BANG);
    cr_assert(count_events(&g->events, TR_MATCH_STARTED) == 2 && bangs.predicted == 1 && bangs.cancelled == 1);
    converge_and_close(v);
}

enum { CARRIERS = 50 };

static void add_carriers_in_a_crowd(tr_world *world) {
    for (uint32_t key = 1; key <= CARRIERS; key++) {
        tr_add_child(world, scripted_add_crate(world, key, (Crate){.speed = 1}), CRATE, NULL);
    }
    for (uint32_t key = 100; key < 300; key++) {
        scripted_add_crate(world, key, (Crate){.speed = (tr_fix)key * 7654321, .priority = 5});
    }
}

static void drop_the_loads(tr_world *world) {
    for (uint32_t key = 1; key <= CARRIERS; key++) {
        tr_move(world, tr_first_child(world, scripted_crate(world, key), CRATE), tr_scene(world));
        tr_dispose(world, scripted_crate(world, key));
    }
}

Test(state, moves_a_node_off_a_disposed_parent_first_however_short_the_budget) {
    scripted.start = add_carriers_in_a_crowd;
    served_match *v = served_match_open(&(served_match_desc){
        .seats = 1, .ticks = 720, .conditions = {50000, .loss_ppm = 10 * PERCENT}, .server.bytes_per_second = 6000});
    served_match_play(v, 8000);
    scripted.next_tick = drop_the_loads;
    served_match_finish(v);
    cr_assert_eq(presenter_total(&v->clients[1]->presenter, CRATE).vanished, CARRIERS);
    converge_and_close(v);
}

static void pass_the_loads_on(tr_world *world) {
    for (uint32_t key = 1; key <= CARRIERS; key++) {
        tr_move(world, tr_first_child(world, scripted_crate(world, key), CRATE),
                scripted_crate(world, key % CARRIERS + 1));
    }
}

Test(state, starves_nothing_while_more_nodes_change_parent_than_the_budget_holds) {
    scripted = (struct scripted_script){.start = add_carriers_in_a_crowd, .every_tick = pass_the_loads_on};
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 720, .server.bytes_per_second = 6000});
    served_match_play(v, 8000);
    const tr_fix before = crate_in(v->clients[1]->world, 100)->x;
    served_match_play(v, 3000);
    cr_assert_gt(crate_in(v->clients[1]->world, 100)->x, before);
    converge_and_close(v);
}

static void refill_slab(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    tr_rng rng = tr_rng_seed(tr_now(world), 0);
    for (uint32_t i = 0; i < SCRIPTED_SLAB_WORDS && tr_now(world) % 30 == 0; i++) {
        ((Slab *)value)->words[i] = tr_rng_next(&rng);
    }
}

static void predict_slabs(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"refill", .type = SLAB, .update = refill_slab, .writes = {SLAB}});
    tr_replicate(world, &(tr_replication_desc){SLAB, .predict = TR_PREDICT_ALL});
}

static void add_bare_slab(tr_world *world) {
    tr_add_child(world, tr_scene(world), SLAB, NULL);
}

Test(state, never_compares_a_prediction_with_an_oversize_value_that_is_out_of_date) {
    scripted = (struct scripted_script){predict_slabs, add_bare_slab};
    served_match *v = served_match_open(
        &(served_match_desc){.seats = 1, .ticks = 900, .conditions = {40000, .loss_ppm = 15 * PERCENT}});
    served_match_play(v, 3000);
    const uint32_t before = v->clients[1]->mistake_count;
    served_match_finish(v);
    cr_assert_eq(v->clients[1]->mistake_count, before);
    converge_and_close(v);
}

static uint64_t secret;
static bool leaks;

/* All that is hidden from seat 1 turns on the secret: values, how many nodes there are, and when they come and go. */
static void keep_secrets(tr_world *world) {
    tr_rng rng = tr_rng_seed(secret, tr_now(world));
    const tr_id other = scripted_find(world, PAWN, 2);
    if (!other.bits || !scripted_find(world, PAWN, 1).bits) {
        return;
    }
    scripted_write_pawn(world, 2)->stash = (uint32_t)tr_rng_next(&rng);
    scripted_write_pawn(world, 2)->bruises = leaks ? (uint32_t)secret : 0;
    scripted_write_pawn(world, 1)->jam = 1 + tr_rng_below(&rng, 1000);
    set_number(world, other, PURSE, (int32_t)tr_rng_below(&rng, 1000));
    /* These come first, since a child's place counts what its system attached before it in that tick. */
    if (tr_now(world) % 25 == 0) {
        scripted_add_crate(world, 100 + tr_now(world), (Crate){.speed = 1});
        tr_timer_start(world, &(tr_timer_desc){FUSE, other, .after = 30});
    }
    const uint64_t key = 10 + tr_rng_below(&rng, 20);
    if (tr_dispose(world, scripted_crate(world, key))) {
        const tr_id crate =
            scripted_add_crate(world, key, (Crate){.speed = tr_rng_below(&rng, 99), .hidden_from = 1 << 1});
        tr_emit(world, &(tr_effect_desc){BANG, .cause = crate});
    }
    if (tr_rng_below(&rng, 8) == 0) {
        tr_add_child(world, tr_add_child(world, scripted_crate(world, 1), PLOT, NULL), CRATE, &(Crate){.n = 5});
    }
}

static void hear(uint64_t kept, memfile heard[2]) {
    secret = kept;
    scripted = (struct scripted_script){.start = add_three, .every_tick = keep_secrets};
    served_match *v = served_match_open(
        &(served_match_desc){.ticks = 200, .conditions.latency_us = 40000, .bots = true, .capture_packets = true});
    cr_assert_eq(served_match_require_convergence(v), 2);
    for (int i = 0; i < 2; i++) {
        heard[i] = v->clients[i + 1]->tap.heard;
        v->clients[i + 1]->tap.heard = (memfile){0};
    }
    served_match_close(v);
}

/* Whether each seat gets the same bytes for two secrets. */
static void compare_runs(bool same[2]) {
    memfile runs[2][2];
    hear(1, runs[0]);
    hear(2, runs[1]);
    for (int i = 0; i < 2; i++) {
        cr_assert_gt(runs[0][i].size, 2000);
        same[i] = runs[0][i].size == runs[1][i].size && !memcmp(runs[0][i].bytes, runs[1][i].bytes, runs[0][i].size);
        memfile_free(&runs[0][i]);
        memfile_free(&runs[1][i]);
    }
}

Test(state, gives_a_client_the_same_bytes_whatever_is_hidden_from_it) {
    bool same[2];
    compare_runs(same);
    cr_assert(same[0] && !same[1]);
    leaks = true;
    compare_runs(same);
    cr_assert_not(same[0]);
}

static void stock_purses(tr_world *world) {
    for (tr_seat seat = 1; seat <= 2; seat++) {
        scripted_write_pawn(world, seat)->stash = 10U * seat;
        set_number(world, scripted_find(world, PAWN, seat), PURSE, 100 * seat);
    }
}

static void swap_pawns(tr_world *world) {
    const tr_id first = scripted_find(world, PAWN, 1);
    tr_set_owner(world, scripted_find(world, PAWN, 2), 1);
    tr_set_owner(world, first, 2);
}

Test(state, moves_private_nodes_and_fields_to_a_new_owner) {
    served_match *v = served_match_open(&(served_match_desc){.conditions = {50000, .loss_ppm = 10 * PERCENT}});
    tr_world *world = v->clients[1]->world;
    served_match_play(v, 1000);
    for (uint32_t round = 1; round <= 2; round++) {
        scripted.next_tick = round == 1 ? stock_purses : swap_pawns;
        served_match_play(v, 1000);
        cr_assert(scripted_pawn(world, 1).stash == 10 * round && scripted_pawn(world, 2).stash == 0);
        cr_assert(tr_count(world, PURSE) == 1 &&
                  number_of(world, scripted_find(world, PAWN, 1), PURSE) == 100 * (int)round);
    }
    converge_and_close(v);
}

static tr_audience bang_audience;

static void aim_bangs(tr_world *world) {
    tr_replicate(world, &(tr_replication_desc){BANG, .audience = bang_audience});
}

static void bang_for_each(tr_world *world) {
    if (tr_now(world) > 90 && tr_now(world) <= 190) {
        tr_emit(world, &(tr_effect_desc){BANG, .cause = scripted_find(world, PAWN, 1)});
    }
}

Test(state, sends_each_effect_once_to_its_audience_despite_loss) {
    scripted = (struct scripted_script){aim_bangs, .every_tick = bang_for_each};
    for (bang_audience = TR_TO_VIEWERS; bang_audience <= TR_TO_NOBODY; bang_audience++) {
        served_match *v = served_match_open(
            &(served_match_desc){.conditions = {50000, 20000, 30 * PERCENT, .duplicate_ppm = 20 * PERCENT}});
        served_match_finish(v);
        cr_assert_eq(presenter_total(&v->clients[1]->presenter, BANG).confirmed,
                     bang_audience == TR_TO_NOBODY ? 0 : 100);
        cr_assert_eq(presenter_total(&v->clients[2]->presenter, BANG).confirmed, bang_audience ? 0 : 100);
        converge_and_close(v);
    }
}

static void bang_in_bursts(tr_world *world) {
    for (uint32_t i = 0; tr_now(world) % 150 == 0 && i < 250; i++) {
        tr_emit(world, &(tr_effect_desc){BANG, .cause = tr_scene(world)});
    }
}

/* A burst takes six packets, which on this link hardly ever all arrive before one of the next state. */
Test(state, is_not_held_up_by_a_burst_of_effects_on_a_link_that_loses_and_reorders) {
    scripted = (struct scripted_script){.every_tick = bang_in_bursts};
    for (uint64_t seed = 1; seed <= 5; seed++) {
        served_match *v = served_match_open(&(served_match_desc){.seats = 1,
                                                                 .ticks = 600,
                                                                 .seed = seed,
                                                                 .conditions = {80000, 40000, 25 * PERCENT},
                                                                 .server.state_rate = 60});
        served_match_finish(v);
        cr_assert_eq(presenter_total(&v->clients[1]->presenter, BANG).confirmed, 4 * 250);
        converge_and_close(v);
    }
}

static uint32_t states_in(const memfile *heard, size_t at) {
    uint32_t count = 0;
    size_t size;
    for (const uint8_t *message; (message = packet_tap_next(heard, &at, &size));) {
        count += message[0] == TR_PACKET_STATE;
    }
    return count;
}

Test(state, comes_at_a_rate_of_its_own) {
    const uint32_t rates[][2] = {{0, 30}, {1, 1}, {7, 7}, {45, 45}, {500, 60}};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        served_match *v = served_match_open(
            &(served_match_desc){.ticks = 400, .capture_packets = true, .server.state_rate = rates[i][0]});
        served_match_play(v, 2000);
        const size_t start = v->clients[1]->tap.heard.size;
        served_match_play(v, 3000);
        cr_assert_eq(states_in(&v->clients[1]->tap.heard, start), 3 * rates[i][1]);
        converge_and_close(v);
    }
}

static void add_many(tr_world *world) {
    for (uint32_t key = 1; key <= MANY; key++) {
        scripted_add_crate(world, key, (Crate){.x = TR_FIX(0.37) * key, .n = key * 2654435761U});
    }
}

static void touch_one_field(tr_world *world) {
    write_crate(world, 1 + tr_now(world) % MANY)->n++;
}

static uint64_t bytes_in_a_second(served_match *v) {
    const uint64_t before = tr_server_get_link_stats(v->server, 1).bytes_sent;
    served_match_play(v, 1000);
    return tr_server_get_link_stats(v->server, 1).bytes_sent - before;
}

Test(state, carries_a_world_of_many_packets_through_loss_and_then_only_what_changes) {
    scripted.start = add_many;
    served_match *v = served_match_open(
        &(served_match_desc){.seats = 1, .ticks = 360, .conditions = {50000, 20000, 25 * PERCENT}, .unwatched = true});
    cr_assert_gt(bytes_in_a_second(v), UINT64_C(20) * TR_MAX_PACKET);
    served_match_play(v, 2000);
    cr_assert_eq(tr_count(v->clients[1]->world, CRATE), MANY);
    const uint64_t idle = bytes_in_a_second(v);
    scripted.every_tick = touch_one_field;
    cr_assert(idle < UINT64_C(30) * 32 && bytes_in_a_second(v) < idle + UINT64_C(30) * 64);
    converge_and_close(v);
}

static void carve_slab(tr_world *world) {
    tr_id node = tr_first_child(world, tr_scene(world), SLAB);
    node = node.bits ? node : tr_add_child(world, tr_scene(world), SLAB, NULL);
    tr_rng rng = tr_rng_seed(1, tr_now(world));
    Slab *slab = tr_write(world, node, SLAB);
    for (size_t i = 0; i < (tr_now(world) % 20 ? 1 : SCRIPTED_SLAB_WORDS); i++) {
        slab->words[i] = tr_rng_next(&rng);
    }
}

static void carve_slab_last(tr_world *world) {
    if (tr_now(world) == 120) {
        carve_slab(world);
    }
}

Test(state, carries_a_value_larger_than_a_packet_before_a_client_finishes) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        scripted.every_tick = seed % 2 ? carve_slab : carve_slab_last;
        converge_and_close(served_match_open(&(served_match_desc){
            .ticks = 120, .seed = seed, .conditions = {50000, 20000, 40 * PERCENT}, .unwatched = true}));
    }
}

enum { RACERS = 200, URGENT = 20 };
static uint64_t updates[2];

static void add_racers(tr_world *world) {
    for (uint32_t key = 1; key <= RACERS; key++) {
        scripted_add_crate(world, key, (Crate){.speed = TR_FIX(0.01) + key, .priority = key > RACERS - URGENT ? 5 : 1});
    }
}

static void count_update(tr_world *world, const tr_change *change, void *user) {
    (void)user;
    updates[tr_key_of(world, change->node) > RACERS - URGENT] += change->kind == TR_CHANGED;
}

Test(state, shares_a_short_budget_by_priority) {
    scripted.start = add_racers;
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 420, .server.bytes_per_second = 6000});
    tr_world *world = v->clients[1]->world;
    served_match_play(v, 2000);
    require_ok(world, tr_listen(world, &(tr_listener_desc){CRATE, .on_change = count_update}));
    for (int second = 0; second < 4; second++) {
        const uint64_t bytes = bytes_in_a_second(v);
        cr_assert(bytes > 5800 && bytes < 6100, "%d bytes", (int)bytes);
    }
    const double ratio = (double)updates[1] / URGENT / ((double)updates[0] / (RACERS - URGENT));
    cr_assert(ratio > 3.5 && ratio < 6, "%f", ratio);
    for (uint32_t key = 1; key <= RACERS; key++) {
        cr_assert_lt(crate_in(v->world, key)->x - crate_in(world, key)->x, TR_FIX(0.01) * 60);
    }
    converge_and_close(v);
}

static void add_racers_and_a_tent(tr_world *world) {
    add_racers(world);
    tr_create(world, &(tr_node_desc){.type = TENT, .owner = 1});
}

static void give_away_tent(tr_world *world) {
    tr_set_owner(world, scripted_find(world, TENT, 1), 2);
}

Test(state, tells_a_client_at_once_that_it_no_longer_predicts_a_resting_node_however_short_the_budget) {
    scripted.start = add_racers_and_a_tent;
    served_match *v = served_match_open(&(served_match_desc){.ticks = 1200, .server.bytes_per_second = 1500});
    tr_world *world = v->clients[1]->world;
    served_match_play(v, 10000);
    const tr_id tent = scripted_find(world, TENT, 1);
    cr_assert_neq(tent.bits, 0);
    scripted.next_tick = give_away_tent;
    served_match_play(v, 300);
    cr_assert_eq(tr_owner_of(world, tent), 2);
    served_match_close(v);
}

static void add_carts_and_a_crate(tr_world *world) {
    for (int i = 0; i < 100; i++) {
        tr_add_child(world, tr_scene(world), CART, NULL);
    }
    scripted_add_crate(world, 1, (Crate){.speed = TR_FIX_ONE});
}

static void rattle_carts(tr_world *world) {
    for (tr_id cart = tr_first_child(world, tr_scene(world), CART); cart.bits; cart = tr_next_sibling(world, cart)) {
        ((Cart *)tr_write(world, cart, CART))->x += TR_FIX(0.3);
    }
}

Test(state, keeps_mirrored_nodes_moving_when_the_predicted_ones_alone_are_over_the_budget) {
    scripted = (struct scripted_script){.start = add_carts_and_a_crate, .every_tick = rattle_carts};
    served_match *v = served_match_open(&(served_match_desc){.seats = 1, .server.bytes_per_second = 3000});
    served_match_play(v, 2000);
    cr_assert_gt(bytes_in_a_second(v), 9000);
    const Crate *crate = crate_in(v->clients[1]->world, 1);
    const tr_drawn_time time = tr_drawn_time_of(v->clients[1]->world, scripted_crate(v->world, 1));
    cr_assert(crate && tr_fix_from_int((int32_t)time.tick) - crate->x < TR_FIX(2) && tr_now(v->world) - time.tick < 12);
    converge_and_close(v);
}

static void add_slider(tr_world *world) {
    scripted_add_crate(world, 1, (Crate){.speed = TR_FIX_ONE});
}

static void teleport(tr_world *world) {
    write_crate(world, 1)->x += TR_FIX(1000);
}

static struct {
    double crate, pawn;
    uint32_t frames, jumps;
} drawn;

static double drawn_x(tr_world *world, tr_id node) {
    union {
        Crate crate;
        Pawn pawn;
    } value;
    require_ok(world, tr_read_drawn(world, node, tr_type_of(node), &value));
    return tr_fix_to_double(value.crate.x);
}

/* Each moves a tick's worth in 2.4 frames, give or take what a clock is corrected by. */
static void require_smooth(test_client *g) {
    const double crate = drawn_x(g->world, scripted_crate(g->world, 1));
    const double pawn = drawn_x(g->world, scripted_find(g->world, PAWN, 1)) / tr_fix_to_double(SCRIPTED_STEP);
    const double steps[] = {(crate - drawn.crate) * 2.4, (pawn - drawn.pawn) * 2.4};
    const bool jumped = steps[0] > 2000;
    const bool may_wait = crate_in(g->served_match->world, 1)->x > TR_FIX(1000) && !drawn.jumps;
    require(!drawn.frames || jumped || (steps[0] < 1.11 && (steps[0] > 0.89 || may_wait)), "crate: %f", steps[0]);
    require(!drawn.frames || (steps[1] > 0.89 && steps[1] < 1.11), "pawn: %f", steps[1]);
    require(tr_drawn_time_of(g->world, tr_scene(g->world)).tick <= tr_final_tick(g->world),
            "it is drawn ahead of the newest state");
    drawn.jumps += jumped;
    drawn.frames++;
    drawn.crate = crate;
    drawn.pawn = pawn;
}

Test(state, is_drawn_smoothly_through_jitter_and_loss_but_not_across_a_jump) {
    scripted.start = add_slider;
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 480, .conditions = {60000, 15000, 5 * PERCENT}});
    v->clients[1]->frame_rate = 144;
    v->clients[1]->held.scripted.move = 1;
    served_match_play(v, 2500);
    v->after_frame = require_smooth;
    served_match_play(v, 3000);
    scripted.next_tick = teleport;
    served_match_play(v, 1000);
    v->after_frame = NULL;
    cr_assert(drawn.jumps == 1 && drawn.frames > 500);
    converge_and_close(v);
}

Test(state, is_drawn_as_far_behind_as_the_client_asks) {
    scripted.start = add_slider;
    served_match *v = served_match_open(
        &(served_match_desc){.seats = 1, .conditions.latency_us = 50000, .client.interpolation_ms = 250});
    served_match_play(v, 4000);
    const double behind = (double)tr_now(v->world) - drawn_x(v->clients[1]->world, scripted_crate(v->world, 1));
    cr_assert_float_eq(behind, (50 + 250) * 0.06, 2, "%f", behind);
    converge_and_close(v);
}
