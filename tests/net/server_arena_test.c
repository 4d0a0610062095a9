/* The bundled game on a server. */
#include "arena.h"
#include "support/recorded_match.h"
#include "support/served_match.h"

#include <math.h>
#include <string.h>

static bool is(tr_type type, tr_type other) {
    return type.number == other.number;
}

static tr_id player_of(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), PLAYER, seat);
}

static bool is_nearer(tr_vec2 a, tr_vec2 b, tr_fix reach) {
    const tr_vec2 offset = tr_vec2_sub(a, b);
    return tr_vec2_dot(offset, offset) < tr_fix_mul(reach, reach);
}

static bool picks(tr_world *world, tr_seat seat, tr_id node, const void *user) {
    (void)user;
    const tr_type type = tr_type_of(node);
    const tr_vec2 eye = ((const Position *)tr_read(world, player_of(world, seat), POSITION))->at;
    const bool lit = ((const Torch *)tr_read(world, player_of(world, seat), TORCH))->lit;
    if (is(type, PLAYER) || is(type, BULLET)) {
        const Position *position = tr_read(world, node, POSITION);
        return tr_owner_of(world, node) == seat || is_nearer(position->at, eye, lit ? ARENA_TORCH_SIGHT : ARENA_SIGHT);
    }
    if (is(type, MOTE)) {
        return is_nearer(((const Drift *)tr_read(world, node, DRIFT))->at, eye, ARENA_MOTE_SIGHT);
    }
    return is(type, PILLAR) || is(type, PAD) || is(type, STORM);
}

static tr_audience audience_of(tr_type type, const char *field, const void *user) {
    (void)user;
    if (field ? !strcmp(field, "coins") : is(type, MAGAZINE) || is(type, PERKS) || is(type, STATS)) {
        return TR_TO_OWNER;
    }
    return field && is(type, WIND) && !strncmp(field, "rng", 3) ? TR_TO_NOBODY : TR_TO_VIEWERS;
}

static const oracle_rules rules = {picks, .audience = audience_of};

static served_match *open_arena(served_match_desc desc) {
    desc.game = &arena_game;
    desc.rules = &rules;
    desc.unwatched = true;
    return served_match_open(&desc);
}

static void converge_and_close(served_match *v) {
    cr_assert_eq(served_match_require_convergence(v), v->client_count);
    served_match_close(v);
}

static void hold(test_client *g, ArenaInput keys) {
    memcpy(g->held.bytes, &keys, sizeof keys);
}

Test(arena, never_rolls_back_a_lone_client_that_moves_and_fires_at_100_ms) {
    served_match *v = open_arena((served_match_desc){.seats = 1, .ticks = 720, .conditions.latency_us = 100000});
    test_client *g = v->clients[1];
    served_match_play(v, 1000);
    tr_rng rng = tr_rng_seed(1, 1);
    while (tr_now(v->world) < 700) {
        const uint32_t bits = (uint32_t)tr_rng_next(&rng);
        hold(g, (ArenaInput){(int8_t)(bits % 3 - 1), (int8_t)(bits / 3 % 3 - 1), (uint8_t)(bits >> 8),
                             (uint8_t)(ARENA_FIRE | bits >> 16)});
        served_match_play(v, 170);
    }
    served_match_finish(v);
    cr_assert_gt(((const Weapon *)tr_read(v->world, player_of(v->world, 1), WEAPON))->shots, 20);
    cr_assert_gt(((const Laser *)tr_read(v->world, player_of(v->world, 1), LASER))->shots, 3);
    cr_assert_eq(served_match_stats(g).rollbacks, 0, "%s", g->mistakes[0].field);
    converge_and_close(v);
}

static tr_vec2 place_of(tr_world *world, tr_seat seat) {
    return ((const Position *)tr_read(world, player_of(world, seat), POSITION))->at;
}

static void walk_to(served_match *v, tr_seat seat, tr_vec2 goal) {
    test_client *g = v->clients[seat];
    for (tr_vec2 way; !is_nearer(goal, place_of(g->world, seat), TR_FIX(0.8)); served_match_play(v, 16)) {
        require(tr_now(v->world) < v->desc.ticks, "seat %d does not get there", seat);
        way = tr_vec2_sub(goal, place_of(g->world, seat));
        hold(g, (ArenaInput){(int8_t)((way.x > TR_FIX(0.4)) - (way.x < TR_FIX(-0.4))),
                             .move_y = (int8_t)((way.y > TR_FIX(0.4)) - (way.y < TR_FIX(-0.4)))});
    }
    hold(g, (ArenaInput){0});
}

/* Seat 1 faces seat 2, with no pillar between them. */
static served_match *open_duel(void) {
    served_match *v = open_arena((served_match_desc){.ticks = 720, .conditions.latency_us = 150000});
    served_match_play(v, 1500);
    walk_to(v, 1, (tr_vec2){TR_FIX(-3), TR_FIX(10)});
    walk_to(v, 2, (tr_vec2){TR_FIX(3), TR_FIX(-10)});
    walk_to(v, 2, (tr_vec2){TR_FIX(3), TR_FIX(2)});
    served_match_play(v, 1000);
    return v;
}

static void zap_at(test_client *g, tr_vec2 target) {
    const tr_vec2 way = tr_vec2_sub(target, place_of(g->world, 1));
    const double turns = atan2(tr_fix_to_double(way.y), tr_fix_to_double(way.x)) / (2 * acos(-1));
    const ArenaInput keys = {.aim = (uint8_t)lround(256 + 256 * turns), .buttons = ARENA_ZAP};
    memcpy(g->tapped.bytes, &keys, sizeof keys);
}

static bool was_hit(const served_match *v) {
    const Health *health = tr_read(v->world, player_of(v->world, 2), HEALTH);
    return tr_same(health->last_attacker, player_of(v->world, 1));
}

static uint64_t rewinds_of(const test_client *g, tr_type type) {
    return tr_plan_of_type(g->world, type).rewinds;
}

static void count_mirrored_corrections(tr_world *world, const tr_change *change, void *user) {
    *(uint32_t *)user += change->corrected && tr_owner_of(world, change->node) != 2;
}

static tr_fix mirrored_x;

/* Seat 1 runs to the right, so a rewind would show as a step to the left. */
static void require_onward(test_client *g) {
    if (tr_client_seat(g->client) == 2) {
        require_ok(g->world, tr_present(g->world));
        require(place_of(g->world, 1).x >= mirrored_x, "a mirrored player went back");
        mirrored_x = place_of(g->world, 1).x;
    }
}

Test(arena, rewinds_movement_for_a_knockback_but_neither_the_torch_nor_what_is_mirrored) {
    served_match *v = open_duel();
    test_client *victim = v->clients[2];
    uint32_t corrections = 0;
    require_ok(victim->world, tr_listen(victim->world, &(tr_listener_desc){POSITION, count_mirrored_corrections,
                                                                           .user = &corrections}));
    const uint64_t rollbacks = served_match_stats(victim).rollbacks;
    const uint64_t moves = rewinds_of(victim, POSITION);
    const tr_vec2 stood = place_of(victim->world, 2);
    mirrored_x = TR_FIX_MIN;
    v->after_frame = require_onward;
    hold(victim, (ArenaInput){.buttons = ARENA_SHINE});
    hold(v->clients[1], (ArenaInput){.move_x = 1});
    zap_at(v->clients[1], stood);
    served_match_play(v, 1000);
    v->after_frame = NULL;
    cr_assert(was_hit(v) && !is_nearer(stood, place_of(victim->world, 2), TR_FIX(1)));
    cr_assert(served_match_stats(victim).rollbacks == rollbacks + 1 && rewinds_of(victim, POSITION) == moves + 1);
    cr_assert_eq(tr_plan_of_type(victim->world, VELOCITY).reason, TR_REWOUND_CORRECTED);
    const Torch *torch = tr_read(victim->world, player_of(victim->world, 2), TORCH);
    cr_assert(torch->lit && torch->charge < ARENA_FULL_CHARGE - 50 && corrections == 0);
    const tr_type kept[] = {TORCH, MOTE, DRIFT, WIND, PILLAR, BAG};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        cr_assert_eq(rewinds_of(victim, kept[i]), 0, "%s", tr_type_name(v->world, kept[i]));
    }
    converge_and_close(v);
}

/* The target runs across the line of fire. */
static void shoot_at_runner(served_match *v, bool as_drawn) {
    test_client *shooter = v->clients[1];
    hold(v->clients[2], (ArenaInput){.move_x = 1, .move_y = 1});
    served_match_play(v, 800);
    Position drawn;
    require_ok(shooter->world, tr_read_drawn(shooter->world, player_of(shooter->world, 2), POSITION, &drawn));
    /* A client is as far ahead of the server as its input takes to get there. */
    const tr_vec2 truth = place_of(v->clients[2]->world, 2);
    cr_assert_not(is_nearer(drawn.at, truth, 4 * ARENA_PLAYER_RADIUS));
    zap_at(shooter, as_drawn ? drawn.at : truth);
    served_match_play(v, 500);
}

Test(arena, hits_a_moving_target_where_it_was_drawn_at_150_ms_and_not_where_it_is) {
    for (int as_drawn = 0; as_drawn < 2; as_drawn++) {
        served_match *v = open_duel();
        shoot_at_runner(v, as_drawn);
        cr_assert_eq(was_hit(v), as_drawn);
        converge_and_close(v);
    }
}

Test(arena, records_a_compensated_hit_in_a_replay_that_verifies_and_seeks) {
    served_match *v = open_duel();
    memfile file = {0};
    require_ok(v->world, tr_record_start(v->world, &(tr_record_desc){memfile_io(&file), .keyframe_interval = 25}));
    const tr_tick first = tr_now(v->world);
    const uint64_t at_first = checksum_now(v->world);
    shoot_at_runner(v, true);
    const tr_tick after = tr_now(v->world);
    const uint64_t at_after = checksum_now(v->world);
    cr_assert(was_hit(v));
    served_match_finish(v);
    require_ok(v->world, tr_record_stop(v->world));
    tr_replay *replay = must_open(&(tr_replay_desc){memfile_io(&file), .game = &arena_game});
    cr_assert_eq(verify_all(replay), checksum_now(v->world));
    cr_assert(seek_to(replay, after) == at_after && seek_to(replay, first) == at_first);

    /* The control: the same inputs without their lag miss. */
    tr_world *branch = tr_replay_branch(replay, 0);
    tr_world *played = tr_replay_world(replay);
    for (tr_tick tick = first + 1; tick <= after; tick++) {
        seek_to(replay, tick);
        const ArenaInput inputs[] = {*(const ArenaInput *)tr_input(played, 1),
                                     *(const ArenaInput *)tr_input(played, 2)};
        require_ok(branch, tr_step(branch, inputs));
    }
    cr_assert_eq(((const Laser *)tr_read(branch, player_of(branch, 1), LASER))->shots, 1);
    cr_assert_not(((const Health *)tr_read(branch, player_of(branch, 2), HEALTH))->last_attacker.bits);
    tr_world_destroy(branch);
    tr_replay_close(replay);
    memfile_free(&file);
    converge_and_close(v);
}

Test(arena, converges_for_bots_that_fight_over_a_bad_network) {
    converge_and_close(open_arena((served_match_desc){.seats = 5, .bots = true, .conditions = {80000, 30000, 200000}}));
}
