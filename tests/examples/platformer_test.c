/* The platformer: its rules, with scripted keys, and the commands on its library. */
#include "platformer/platformer.h"
#include "support/live.h"
#include "support/served_match.h"

#define LIBRARY " --game " TEST_BUILD_DIR "/examples/platformer/platformer.so"

static tr_world *world;
static tr_id me;

static void start_alone(void) {
    world = tr_game_start(&(tr_match_desc){&platformer_game, 1}, 0, NULL, NULL);
    cr_assert_not_null(world);
    me = platformer_player(world, 1);
}

static void stop(void) {
    tr_world_destroy(world);
}

TestSuite(platformer_rules, .init = start_alone, .fini = stop);
TestSuite(platformer, .init = live_set_up, .fini = live_tear_down);

static void hold(Keys keys, int ticks) {
    for (int i = 0; i < ticks; i++) {
        require_ok(world, tr_step(world, &keys));
    }
}

static tr_vec2 place_of(tr_id entity) {
    return TR_READ_AS(world, entity, tr_collider)->at;
}

static void put(tr_id entity, tr_fix x, tr_fix y) {
    TR_WRITE_AS(world, entity, tr_collider)->at = (tr_vec2){x, y};
}

static bool stands_at_height(int height) {
    return TR_READ_AS(world, me, tr_mover)->on_ground &&
           tr_fix_abs(place_of(me).y - BODY_HALF_SIZE.y - height * TR_FIX_ONE) < TR_FIX(0.01);
}

/* The lowest of its type, since the level is filled from row 0. */
static tr_id first(tr_type type) {
    return tr_first_child(world, tr_scene(world), type);
}

Test(platformer_rules, a_player_runs_over_the_hill_and_takes_each_coin_once) {
    tr_dispose(world, first(ENEMY));
    put(me, TR_FIX(2), TR_FIX(2.46));
    for (int i = 0; i < 150; i++) {
        hold((Keys){.run = 1}, 1);
        require(TR_READ_AS(world, me, tr_mover)->on_ground, "in the air at tick %d", i);
    }
    require(stands_at_height(2) && place_of(me).x > TR_FIX(19.9), "it has not crossed the hill");
    cr_assert_eq(TR_READ_AS(world, me, Score)->coins, 2);
}

Test(platformer_rules, a_coin_comes_back_under_a_player_who_waits) {
    put(me, place_of(first(COIN)).x, place_of(first(COIN)).y);
    tr_dispose(world, first(ENEMY));
    hold((Keys){0}, 295);
    cr_assert_eq(TR_READ_AS(world, me, Score)->coins, 1);
    hold((Keys){0}, 10);
    cr_assert_eq(TR_READ_AS(world, me, Score)->coins, 2);
}

Test(platformer_rules, a_player_drops_through_a_ledge_and_jumps_back_through_it) {
    hold((Keys){0}, 10);
    cr_assert(stands_at_height(5));
    hold((Keys){.drop = true}, 1);
    hold((Keys){0}, 40);
    cr_assert(stands_at_height(2));
    hold((Keys){.jump = true}, 1);
    hold((Keys){0}, 60);
    cr_assert(stands_at_height(5));
}

Test(platformer_rules, each_lift_carries_a_player_all_the_way) {
    cr_assert_eq(tr_count(world, LIFT), 2);
    for (tr_id lift = first(LIFT); lift.bits; lift = tr_next_sibling(world, lift)) {
        put(me, place_of(lift).x, place_of(lift).y + TR_FIX(1));
        hold((Keys){0}, 10);
        const tr_vec2 offset = tr_vec2_sub(place_of(me), place_of(lift));
        for (int i = 0; i < 350; i++) {
            hold((Keys){0}, 1);
            const tr_vec2 slip = tr_vec2_sub(tr_vec2_sub(place_of(me), place_of(lift)), offset);
            require(tr_vec2_length(slip) < TR_FIX(0.01), "it has slipped at tick %d", i);
        }
    }
}

Test(platformer_rules, a_lift_a_pit_and_an_enemy_each_send_a_player_back) {
    const tr_fix dangers[] = {place_of(first(LIFT)).x, TR_FIX(22), TR_FIX(1.5)};
    for (size_t i = 0; i < COUNT_OF(dangers); i++) {
        put(me, dangers[i], TR_FIX(2.5));
        for (int tick = 0; place_of(me).x != PLAYER_START.x; tick++) {
            require(tick < 900, "danger %zu does no harm", i);
            hold((Keys){0}, 1);
        }
    }
}

Test(platformer_rules, enemies_patrol_their_floors_and_never_fall) {
    for (tr_id enemy = first(ENEMY); enemy.bits; enemy = tr_next_sibling(world, enemy)) {
        hold((Keys){0}, 5);
        tr_fix left = place_of(enemy).x, right = left;
        for (int i = 0; i < 1200; i++) {
            hold((Keys){0}, 1);
            require(TR_READ_AS(world, enemy, tr_mover)->on_ground, "an enemy falls");
            left = place_of(enemy).x < left ? place_of(enemy).x : left;
            right = place_of(enemy).x > right ? place_of(enemy).x : right;
        }
        cr_assert_gt(right - left, TR_FIX(6));
    }
}

/* A shot flies further in a tick than an enemy or a wall is wide, so this tries every distance. */
Test(platformer_rules, a_shot_hits_an_enemy_from_any_distance_but_not_behind_the_hill) {
    uint32_t hits = 0;
    for (tr_fix x = TR_FIX(1.5); x < TR_FIX(6); x += TR_FIX(0.125)) {
        for (int behind = 0; behind < 2; behind++) {
            put(me, x, TR_FIX(2.46));
            put(first(ENEMY), behind ? TR_FIX(19) : TR_FIX(8), TR_FIX(2.46));
            TR_WRITE_AS(world, first(ENEMY), tr_collider)->disabled = false;
            hold((Keys){.fire = true}, 1);
            hold((Keys){0}, 20);
            hits += !behind;
            cr_assert_eq(TR_READ_AS(world, me, Score)->hits, hits);
            cr_assert_eq(tr_count(world, SHOT), 0);
        }
    }
}

/* Returns how often the first client is corrected in 30 seconds on a clean link. */
static uint64_t corrections_among(uint32_t seats) {
    served_match *match =
        served_match_open(&(served_match_desc){&platformer_game, &oracle_hides_nothing, .seats = seats, .ticks = 1800,
                                               .seed = 1, .bots = true, .conditions.latency_us = 50000});
    served_match_finish(match);
    cr_assert_gt(TR_READ_AS(match->world, platformer_player(match->world, 1), Score)->coins, 0);
    const uint64_t rollbacks = served_match_stats(match->clients[1]).rollbacks;
    served_match_close(match);
    return rollbacks;
}

/* A client gets 900 states in that time. */
Test(platformer, a_client_is_corrected_only_when_another_player_changes_keys) {
    cr_assert_eq(corrections_among(1), 0);
    cr_assert_lt(corrections_among(2), 90);
}

Test(platformer, passes_the_check_and_agrees_in_both_modes_of_the_demo) {
    require_command("check --seats 4" LIBRARY, 0, "1 of 1 checks passed");
    require_command("demo --ticks 900 --loss 20 --peers 8 --record a.replay" LIBRARY, 0, "Every peer agrees");
    require_command("verify a.replay" LIBRARY, 0, "as recorded");
    require_command("demo --ticks 900 --loss 20 --mode server" LIBRARY, 0, "Every client has converged");
}

#ifdef WITH_UDP
Test(platformer, is_hosted_and_served) {
    require_hosted_match("--wait 60 --ticks 90" LIBRARY, LIBRARY);
    require_served_match("--min-clients 1 --ticks 90" LIBRARY, LIBRARY);
}
#endif
