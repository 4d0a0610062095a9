/* Collision in matches: among peers in the frozen game of tests/frozen/quarry.c, and on a server in a small game. */
#include "frozen/quarry.h"
#include "support/peer_match.h"
#include "support/served_match.h"

Test(collision_match, peers_with_rollbacks_and_a_late_joiner_agree_with_a_straight_run) {
    peer_match *t = peer_match_open(&(peer_match_desc){&quarry_game, .ticks = 150, .conditions = peer_match_lossy});
    peer_match_start(t);
    peer_match_play(t, 700);
    const uint32_t late = peer_match_add(t, &(peer_match_arrival){0});
    peer_match_require_agreement(t);
    cr_assert(peer_match_stats(t, 1).rollbacks > 0 && tr_count(t->peers[late].world, TOUCH) > 0);
    peer_match_close(t);
}

/* A corridor with a slope, a lift and a gate. Each seat's runner goes back and forth in it. */
typedef struct corridor {
    tr_fix slope_height, origin;
    uint8_t cell;
    bool one_way, has_lift, mirrors_touches;
    tr_predict_mode predict;
} corridor;

static const tr_space SOLIDS = {1};

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    const tr_id runner = tr_create(world, &(tr_node_desc){WORKER, seat, .key = seat});
    tr_add_component(world, runner, COLLIDER,
                     &(tr_collider){{TR_FIX(2), TR_FIX(2)}, .radius = TR_FIX(0.4), .layers = 2});
    tr_add_component(world, runner, MOVER, NULL);
    tr_add_component(world, runner, GATE, NULL);
}

static void swing(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    tr_collider *lift = entity->write[0];
    if (lift->tag) {
        lift->motion.y = tr_now(world) % 40 < 20 ? TR_FIX(0.05) : TR_FIX(-0.05);
        lift->at.y += lift->motion.y;
    }
}

static void run(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    tr_mover *mover = entity->write[0];
    mover->velocity =
        (tr_vec2){tr_now(world) % 160 < 80 ? TR_FIX(0.1) : TR_FIX(-0.1), mover->velocity.y - TR_FIX(0.01)};
    tr_move_character(world, SOLIDS, entity->id, entity->write[1], mover, &(tr_move_desc){{0, 1}, .mask = 1});
}

static const tr_world *watched;
static uint32_t entries_there;

/* Here a runner's own Gate counts its passages. */
static void count_entry(tr_world *world, const tr_touch *touch, void *user) {
    (void)user;
    entries_there += world == watched;
    ((Gate *)tr_write(world, touch->visitor_parent, GATE))->entered++;
}

static void count_exit(tr_world *world, const tr_touch *touch, void *user) {
    (void)user;
    ((Gate *)tr_write(world, touch->visitor_parent, GATE))->left++;
}

static void define(tr_world *world, void *context) {
    const corridor *c = context;
    const tr_fix half = TR_FIX(0.5);
    tr_add_collision(world, &(tr_collision_desc){"Collider", COLLIDER});
    tr_register_mover(world, "Mover", MOVER);
    tr_register(world, &(tr_type_desc){"Runner", .handle = WORKER});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Gate), .handle = GATE,
                                .fields = {TR_FIELD(Gate, entered), TR_FIELD(Gate, left), TR_FIELD(Gate, memory)}});
    const tr_vec2 slope[] = {{-half, -half}, {half, -half}, {half, half - c->slope_height}};
    const tr_tile kinds[] = {{.one_way = c->one_way}, {tr_add_polygon(world, slope, 3)}};
    const uint8_t cells[] = {1, 1, 1, 1, 1, 1, 1,       1, 1, 1, 1, 0, 0, 0, 0,
                             0, 2, 1, 1, 1, 1, c->cell, 0, 0, 0, 0, 0, 0, 0, 1};
    tr_set_tile_map(world, SOLIDS, &(tr_tile_map_desc){cells, 10, 3, kinds, 2, {c->origin, 0}});
    const tr_query_desc lifts = {.terms = {{COLLIDER, TR_WRITE}}};
    const tr_query_desc runners = {.terms = {{MOVER, TR_WRITE}, {COLLIDER, TR_WRITE}}};
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join});
    tr_add_system(world, &(tr_system_desc){"swing", .each = swing, .query = &lifts, .writes = {COLLIDER}});
    tr_add_system(world,
                  &(tr_system_desc){"run", .each = run, .query = &runners, .spaces = {SOLIDS}, .writes = {MOVER}});
    tr_add_sensors(world, &(tr_sensor_desc){"Touch", SOLIDS, TOUCH, .on_enter = count_entry, count_exit,
                                            .reads = {WORKER}, .writes = {GATE}});
    const tr_type predicted[] = {COLLIDER, MOVER, GATE, TOUCH};
    for (size_t i = 0; i < COUNT_OF(predicted); i++) {
        const bool mirrored = c->mirrors_touches && predicted[i].number == TOUCH.number;
        tr_replicate(world, &(tr_replication_desc){predicted[i], mirrored ? TR_PREDICT_NONE : c->predict});
    }
    const tr_id scene = tr_scene(world);
    tr_add_child(world, scene, COLLIDER, &(tr_collider){{TR_FIX(7), TR_FIX(2)}, .radius = half, .senses = 2});
    tr_add_child(world, scene, COLLIDER,
                 &(tr_collider){{TR_FIX(4), TR_FIX(-4.9)}, .radius = TR_FIX(6), .tag = c->has_lift});
}

static tr_game corridor_game(corridor *c) {
    return (tr_game){"corridor", .input = quarry_game.input, .define = define, .context = c};
}

Test(collision_match, a_machine_with_another_shape_or_map_is_refused) {
    corridor others[] = {{.slope_height = 1}, {.origin = 1}, {.cell = 1}, {.one_way = true}};
    const tr_game ours = corridor_game(&(corridor){0});
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        tr_game theirs = corridor_game(&others[i]);
        peer_match *t =
            peer_match_open(&(peer_match_desc){&ours, .tweak = peer_match_give_seat_2_the_game, .user = &theirs});
        peer_match_play(t, 1000);
        cr_assert_str_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->message, "seat 2 has a different asset hash");
        peer_match_close(t);
    }
}

static void require_no_misprediction(corridor c) {
    const tr_game game = corridor_game(&c);
    served_match *v = served_match_open(&(served_match_desc){&game, .ticks = 500, .conditions.latency_us = 60000});
    served_match_play(v, 1500);
    const test_client *client = v->clients[1];
    const uint32_t at_first = client->mistake_count;
    served_match_finish(v);
    require(client->mistake_count == at_first, "%s.%s was mispredicted",
            tr_type_name(v->world, client->mistakes[at_first].type), client->mistakes[at_first].field);
    const Gate *passages =
        tr_read(client->world, tr_find_child(client->world, tr_scene(client->world), WORKER, 1), GATE);
    require(passages->entered >= 5 && passages->left >= 5, "only %u and %u passages", passages->entered,
            passages->left);
    cr_assert_eq(tr_client_get_view(client->client).checksum, tr_server_get_view(v->server, 1).checksum);
    cr_assert_eq(served_match_stats(client).discarded_writes, 0);
    served_match_close(v);
}

Test(collision_match, a_client_predicts_its_own_moves_and_touches_without_a_mistake) {
    require_no_misprediction((corridor){.predict = TR_PREDICT_OWN});
}

Test(collision_match, a_client_that_predicts_all_rides_a_platform_without_a_mistake) {
    require_no_misprediction((corridor){.predict = TR_PREDICT_ALL, .has_lift = true});
}

/* The client would otherwise make the touch, lose it, and count a passage again in every tick. */
Test(collision_match, a_client_leaves_the_touches_that_it_does_not_predict_to_the_server) {
    const tr_game game = corridor_game(&(corridor){.predict = TR_PREDICT_OWN, .mirrors_touches = true});
    served_match *v = served_match_open(&(served_match_desc){&game, .conditions.latency_us = 60000});
    watched = v->clients[1]->world;
    served_match_finish(v);
    cr_assert_gt(v->clients[1]->mistake_count, 2);
    cr_assert_eq(entries_there, 0);
    cr_assert_eq(tr_client_get_view(v->clients[1]->client).checksum, tr_server_get_view(v->server, 1).checksum);
    served_match_close(v);
}
