#include "arena.h"
#include "support/expect.h"
#include "support/peer_match.h"

enum { SEATS = 4 };

static tr_world *start(void) {
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &arena_game, .seats = SEATS}, 0, NULL, &error);
    require(world, "%s", error.message);
    return world;
}

static void play_bots(tr_world *world, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        ArenaInput inputs[SEATS] = {0};
        for (tr_seat seat = 1; seat <= (tr_seat)SEATS; seat++) {
            Buy order = {0};
            tr_bot_turn turn = {.input = &inputs[seat - 1], .payload = &order};
            arena_game.bot(world, seat, 1, &turn, NULL);
            if (turn.command.number) {
                require_ok(world, tr_submit(world, &(tr_command){turn.command, seat, .payload = &order}));
            }
        }
        require_ok(world, tr_step(world, inputs));
    }
}

static tr_id player(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), PLAYER, seat);
}

/* Waits for the first pad to be stocked, and puts seat 1 on it. The next step picks the item up. */
static tr_id stand_on_an_item(tr_world *world) {
    const tr_id pad = tr_first_child(world, tr_scene(world), PAD);
    run_ticks(world, 240);
    const tr_id item = tr_first_child(world, pad, ITEM);
    cr_assert(tr_alive(world, item));
    const tr_vec2 at = ((const Pad *)tr_read(world, pad, PAD))->at;
    ((Position *)tr_write(world, player(world, 1), POSITION))->at = at;
    return item;
}

Test(arena, has_at_least_12_types_and_10_systems) {
    tr_world *world = start();
    uint32_t types = 0;
    for (tr_type type = tr_next_type(world, (tr_type){0}); type.number; type = tr_next_type(world, type)) {
        types++;
    }
    cr_assert_geq(types, 12);
    cr_assert_geq(tr_system_count(world), 10);
    tr_world_destroy(world);
}

Test(arena, keeps_over_1000_motes_moving) {
    tr_world *world = start();
    run_ticks(world, 100);
    tr_id motes[ARENA_MOTES];
    tr_fix before[ARENA_MOTES];
    cr_assert_eq(tr_children(world, tr_first_child(world, tr_scene(world), WIND), motes, ARENA_MOTES), ARENA_MOTES);
    for (size_t i = 0; i < ARENA_MOTES; i++) {
        before[i] = ((const Drift *)tr_read(world, motes[i], DRIFT))->at.x;
    }
    run_ticks(world, 1);
    uint32_t moved = 0;
    for (size_t i = 0; i < ARENA_MOTES; i++) {
        const Drift *drift = tr_read(world, motes[i], DRIFT);
        moved += drift && drift->at.x > before[i];
    }
    cr_assert_gt(moved, 1000);
    cr_assert_eq(tr_count(world, MOTE), ARENA_MOTES);
    tr_world_destroy(world);
}

Test(arena, has_bots_that_all_hit_die_and_collect_pickups_within_a_minute) {
    tr_world *world = start();
    play_bots(world, 3600);
    for (tr_seat seat = 1; seat <= (tr_seat)SEATS; seat++) {
        const Player *score = tr_read(world, player(world, seat), PLAYER);
        cr_assert(score->hits > 0 && score->deaths > 0 && score->pickups > 0, "%s: %u hits, %u deaths, %u pickups",
                  score->name, score->hits, score->deaths, score->pickups);
    }
    tr_world_destroy(world);
}

Test(arena, moves_a_pickup_from_its_pad_to_a_bag_with_its_id) {
    tr_world *world = start();
    const tr_id item = stand_on_an_item(world);
    run_ticks(world, 1);
    cr_assert(tr_same(tr_parent_of(world, item), tr_component(world, player(world, 1), BAG)));
    cr_assert_eq(tr_owner_of(world, item), 1);
    cr_assert_eq(((const Player *)tr_read(world, player(world, 1), PLAYER))->pickups, 1);
    tr_world_destroy(world);
}

Test(arena, gives_a_victims_item_to_the_killer_or_else_to_nobody) {
    for (int has_killer = 0; has_killer <= 1; has_killer++) {
        tr_world *world = start();
        const tr_id item = stand_on_an_item(world);
        run_ticks(world, 1);
        const Health slain = {.last_attacker = has_killer ? player(world, 2) : (tr_id){0}};
        *(Health *)tr_write(world, player(world, 1), HEALTH) = slain;
        run_ticks(world, 1);
        cr_assert_eq(tr_alive(world, item), has_killer);
        cr_assert(!has_killer || tr_same(tr_parent_of(world, item), tr_component(world, player(world, 2), BAG)));
        tr_world_destroy(world);
    }
}

Test(arena, hangs_a_magazine_on_the_weapon_component) {
    tr_world *world = start();
    const tr_id weapon = tr_component(world, player(world, 1), WEAPON);
    cr_assert_eq(tr_role_of(world, weapon), TR_COMPONENT);
    cr_assert_eq(tr_role_of(world, tr_component(world, weapon, MAGAZINE)), TR_COMPONENT);
    require_ok(world, tr_step(world, (ArenaInput[SEATS]){{.buttons = ARENA_FIRE}}));
    cr_assert_eq(((const Magazine *)tr_read(world, weapon, MAGAZINE))->rounds, ARENA_MAGAZINE_SIZE - 1);
    cr_assert_eq(tr_count(world, BULLET), 1);
    tr_world_destroy(world);
}

static const Stats *stats_of(tr_world *world, tr_seat seat) {
    return tr_read(world, player(world, seat), STATS);
}

static void order(tr_world *world, tr_seat seat, uint8_t perk) {
    require_ok(world, tr_submit(world, &(tr_command){BUY, seat, .payload = &(Buy){perk}}));
}

Test(arena, sells_a_perk_only_for_coins_and_recomputes_the_stats_in_that_tick) {
    tr_world *world = start();
    ((Player *)tr_write(world, player(world, 1), PLAYER))->coins = ARENA_PERK_PRICE + 1;
    order(world, 1, PERK_COUNT);
    order(world, 1, PERK_POWER);
    order(world, 1, PERK_POWER);
    order(world, 2, PERK_POWER);
    run_ticks(world, 1);
    cr_assert_eq(stats_of(world, 1)->damage, 23);
    cr_assert_eq(stats_of(world, 2)->damage, 20);
    cr_assert_eq(((const Player *)tr_read(world, player(world, 1), PLAYER))->coins, 1);
    tr_world_destroy(world);
}

Test(arena, revives_a_player_by_timer) {
    tr_world *world = start();
    ((Health *)tr_write(world, player(world, 1), HEALTH))->points = 0;
    run_ticks(world, 90);
    cr_assert_eq(tr_timer_left(world, tr_component(world, player(world, 1), RESPAWN)), 1);
    cr_assert_eq(((const Health *)tr_read(world, player(world, 1), HEALTH))->points, 0);
    run_ticks(world, 1);
    cr_assert_eq(tr_count(world, RESPAWN), 0);
    cr_assert_gt(((const Health *)tr_read(world, player(world, 1), HEALTH))->points, 90);
    tr_world_destroy(world);
}

static void count_wounds(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    *(uint32_t *)user += ((const Hit *)effect->payload)->victim.bits != 0;
}

Test(arena, emits_an_effect_for_each_hit_and_has_bots_that_shop) {
    tr_world *world = start();
    uint32_t wounds = 0;
    require_ok(world,
               tr_listen(world, &(tr_listener_desc){HIT, .on_effect = count_wounds, &wounds, .confirmed_only = true}));
    play_bots(world, 1800);
    require_ok(world, tr_present(world));
    uint32_t hits = 0;
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        hits += ((const Player *)tr_read(world, player(world, seat), PLAYER))->hits;
        cr_assert(stats_of(world, seat)->damage > 20 || stats_of(world, seat)->cooldown < 14);
    }
    cr_assert_eq(wounds, hits);
    tr_world_destroy(world);
}

Test(arena, lets_a_seat_leave_and_join_again_in_mid_match) {
    tr_world *world = start();
    for (int round = 0; round < 20; round++) {
        const tr_id former = player(world, 2);
        play_bots(world, 150);
        require_ok(world, tr_submit(world, &(tr_command){.kind = TR_LEAVE, .seat = 2}));
        play_bots(world, 20);
        cr_assert_eq(tr_count(world, PLAYER), SEATS - 1);
        require_ok(world, tr_submit(world, &(tr_command){.kind = TR_JOIN, .seat = 2}));
        play_bots(world, 1);
        cr_assert(tr_alive(world, player(world, 2)) && !tr_alive(world, former));
    }
    tr_world_destroy(world);
}

Test(arena, refuses_a_setup_longer_than_a_seed) {
    const tr_match_desc match = {.game = &arena_game, .seats = 2, .setup = "123456789", .setup_size = 9};
    tr_error error;
    cr_assert_null(tr_game_start(&match, 0, NULL, &error));
    require_error(&error, TR_ERR_GAME, "at most 8 bytes");
}

static void mash_keys(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)user;
    tr_rng rng = tr_rng_seed(seat, tick / 8);
    for (size_t i = 0; i < sizeof(ArenaInput); i++) {
        ((uint8_t *)input)[i] = (uint8_t)tr_rng_next(&rng);
    }
}

Test(arena, agrees_between_peers_on_any_input_bytes) {
    peer_match *t = peer_match_open(&(peer_match_desc){.game = &arena_game,
                                                       .seats = 3,
                                                       .ticks = 400,
                                                       .conditions = {.latency_us = 100000, .loss_ppm = 250000},
                                                       .input = mash_keys});
    peer_match_require_agreement(t);
    cr_assert_gt(peer_match_stats(t, 1).rollbacks, 0);
    peer_match_close(t);
}
