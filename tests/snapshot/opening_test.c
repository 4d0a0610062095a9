/* What a game's `start` and its first joins send out, before the caller has a world to listen to. */
#include "support/button.h"

static const tr_type GONG = {1}, NOTE = {2};
static tr_world *world;

static void start(tr_world *w, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    const tr_id elsewhere = {UINT64_C(2) << 52 | 1};
    tr_emit(w, &(tr_effect_desc){GONG, .payload = &(Number){10}});
    tr_send(w, elsewhere, NOTE, &(Number){20});
}

static void join(tr_world *w, tr_seat seat, void *user) {
    (void)user;
    tr_emit(w, &(tr_effect_desc){GONG, .payload = &(Number){seat}});
}

static void define(tr_world *w, void *context) {
    (void)context;
    register_as(w, GONG, "Gong", TR_EFFECT);
    register_as(w, NOTE, "Note", TR_MESSAGE);
    tr_add_system(w, &(tr_system_desc){"join", .on_join = join});
}

static const tr_game game = {.name = "opening", .define = define, .start = start};

static void set_up(void) {
    world = tr_game_start(&(tr_match_desc){&game, .seats = 2}, 8, NULL, NULL);
    cr_assert(world);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(opening, .init = set_up, .fini = tear_down);

static void hear(tr_world *w, const tr_effect *effect, void *user) {
    (void)w, (void)user;
    log_call("gong%d", number_in(effect->payload));
}

static void route(tr_world *w, const tr_command *message, tr_status status, void *user) {
    (void)w, (void)status, (void)user;
    log_call("note%d", number_in(message->payload));
}

static void attend(tr_world *w) {
    require_ok(w, tr_listen(w, &(tr_listener_desc){GONG, .on_effect = hear, .confirmed_only = true}));
    require_ok(w, tr_set_router(w, route, NULL));
}

static void require_next_frame(const char *expected) {
    run_ticks(world, 1);
    require_ok(world, tr_present(world));
    require_log(expected);
}

Test(opening, reaches_a_listener_and_a_router_that_come_before_the_first_step) {
    attend(world);
    require_next_frame("note20 gong10 gong1 gong2");
    require_next_frame("");
}

Test(opening, is_not_kept_past_the_first_step) {
    run_ticks(world, 1);
    attend(world);
    require_next_frame("");
}

Test(opening, is_not_repeated_in_a_world_that_loads_a_save) {
    tr_world *earlier = tr_game_start(&(tr_match_desc){&game, .seats = 2}, 8, NULL, NULL);
    cr_assert(earlier);
    run_ticks(earlier, 1);
    attend(world);
    copy_world(world, earlier);
    require_next_frame("");
    tr_world_destroy(earlier);
}

static void idle(tr_world *w, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)w, (void)seat, (void)tick, (void)input, (void)user;
}

Test(opening, is_heard_by_a_peer_that_founds_the_match_and_not_by_one_that_joins_late) {
    tr_network *network = tr_network_create(NULL, NULL);
    cr_assert(network);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        tr_peer_desc desc = {.match = {&game, .seats = 2, .late_seats = 1},
                             .seat = seat,
                             .input = idle,
                             .addresses = {seat == 2 ? "host" : NULL}};
        cr_assert_eq(tr_network_add(network, seat == 1 ? "host" : "guest", &desc.transport), TR_OK);
        tr_error error;
        tr_peer *peer = tr_peer_create(&desc, &error);
        require(peer, "%s", error.message);
        attend(tr_peer_world(peer));
        require_ok(tr_peer_world(peer), tr_present(tr_peer_world(peer)));
        require_log(seat == 1 ? "gong10 gong1" : "");
        tr_peer_destroy(peer);
    }
    tr_network_destroy(network);
}

Test(opening, is_not_heard_by_a_client_whose_world_comes_from_the_server) {
    tr_network *network = tr_network_create(NULL, NULL);
    cr_assert(network);
    tr_transport server;
    cr_assert_eq(tr_network_add(network, "server", &server), TR_OK);
    tr_client_desc desc = {.match = {&game, .seats = 2}, .address = "server", .input = idle};
    cr_assert_eq(tr_network_add(network, "client", &desc.transport), TR_OK);
    tr_error error;
    tr_client *client = tr_client_create(&desc, &error);
    require(client, "%s", error.message);
    attend(tr_client_world(client));
    require_ok(tr_client_world(client), tr_present(tr_client_world(client)));
    require_log("");
    tr_client_destroy(client);
    tr_network_destroy(network);
}
