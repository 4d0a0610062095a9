/* The window over UDP on loopback, with the command at the other end. */
#include "common/real_time.h"
#include "play/arena/arena_frontend.h"
#include "support/expect.h"
#include "support/live.h"
#include "test_window.h"
#include "window/match_screen.h"

TestSuite(online, .init = test_window_set_up, .fini = test_window_tear_down);

static match_screen g;
static arena_frontend arena;

#define RUN_UNTIL(condition)                                                                            \
    for (const uint64_t deadline = cli_now() + 60 * CLI_SECOND_NS; !(condition);) {                     \
        require(cli_now() < deadline && run_real_frame() == CLI_OK, "never came true: %s", #condition); \
    }

static float confirmed_x(tr_seat seat) {
    SDL_FPoint at = {0};
    return presenter_locate_confirmed(&arena.presenter, presenter_player(&arena.presenter, seat), &at) ? at.x : FIELD.w;
}

/* The other side agrees that the player has walked to the left wall. */
static void walk_left(void) {
    const cli_player *own = &g.match.players[0];
    test_window_show(match_screen_of(&g));
    hold_key(SDL_SCANCODE_A, true);
    for (int i = 0; i < 10; i++) {
        tap_key(SDL_SCANCODE_RIGHT, KMOD_NONE);
    }
    RUN_UNTIL(own->seat && confirmed_x(own->seat) < FIELD.x + 40 && g.overlay.link.round_trip_ms > 90);
    draw_frame();
    cr_assert_gt(count_pixels(PANEL, seat_color(own->seat)), 30);
}

static cli_exit join(const char *key, uint64_t seat) {
    static char address[32];
    (void)snprintf(address, sizeof address, "127.0.0.1:%d", live_port);
    return match_screen_open(
        &g, match_open_join,
        &(match_options){arena_frontend_init(&arena), .address = address, .seat = seat, .where.key.hex = key});
}

Test(online, joins_a_host) {
    start_listener("host", "--ticks 18000");
    cr_assert_eq(join(live_key, 0), CLI_OK);
    walk_left();
    cr_assert(g.match.options.mode == CLI_PEERS && g.match.players[0].seat == 2);
    RUN_UNTIL(g.overlay.stats.checksums_compared > 0);
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

Test(online, joins_a_resumed_match) {
    require_command("demo --seats 2 --ticks 20 --record a", 0, "20 ticks");
    start_listener("host", "--from a --ticks 18000");
    cr_assert_eq(join(live_key, 0), CLI_OK);
    walk_left();
    RUN_UNTIL(g.overlay.stats.checksums_compared > 0);
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

Test(online, joins_a_server_in_a_chosen_seat) {
    start_listener("serve", "--ticks 18000");
    cr_assert_eq(join(live_key, 3), CLI_OK);
    walk_left();
    cr_assert(g.match.options.mode == CLI_SERVER && g.match.players[0].seat == 3);
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

Test(online, tries_again_until_a_held_seat_is_free) {
    static match holder;
    char address[32];
    start_listener("host", "--seats 3 --ticks 18000");
    (void)snprintf(address, sizeof address, "127.0.0.1:%d", live_port);
    holder.options =
        (match_options){arena_frontend_init(&arena), .address = address, .seat = 2, .where.key.hex = live_key};
    cr_assert_eq(match_open_join(&holder), CLI_OK);
    for (const uint64_t deadline = cli_now() + 60 * CLI_SECOND_NS; !player_link(&holder.players[0]).connected;) {
        require(cli_now() < deadline && cli_next_frame() && !match_update(&holder, cli_now()), "the seat is not held");
    }
    cr_assert_eq(join(live_key, 2), CLI_OK);
    test_window_show(match_screen_of(&g));
    RUN_UNTIL(!match_update(&holder, cli_now()) && g.match.enquirer.retry_until_ns);
    draw_frame();
    cr_assert_eq(match_close(&holder), CLI_OK);
    start_joiner("--seat 3");
    walk_left();
    cr_assert_eq(g.match.players[0].seat, 2);
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

Test(online, is_refused_with_another_key) {
    char key[65];
    make_key(key);
    start_listener("host", "--ticks 18000");
    cr_assert_eq(join(key, 0), CLI_CHECK_FAILED);
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

static void host(cli_mode mode) {
    const match_options options = {arena_frontend_init(&arena), .mode = mode, .seats = 2, .where.key.hex = live_key,
                                   .program = "play"};
    cr_assert_eq(match_screen_open(&g, match_open_host, &options), CLI_OK);
    live_port = tr_udp_port(mode != CLI_PEERS ? g.match.server_end.udp : g.match.end.udp);
    start_joiner("");
    test_window_show(match_screen_of(&g));
    RUN_UNTIL(arena.presenter.scores[1].seated && arena.presenter.scores[2].seated);
    walk_left();
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

Test(online, hosts_peers) {
    host(CLI_PEERS);
}

Test(online, hosts_a_server) {
    host(CLI_SERVER);
}

Test(online, hosts_a_relay) {
    host(CLI_RELAY);
}

Test(online, shows_an_unconfirmed_end_and_exits_with_1) {
    process *other = start_listener("host", "--ticks 180");
    cr_assert_eq(join(live_key, 0), CLI_OK);
    test_window_show(match_screen_of(&g));
    const cli_player *own = &g.match.players[0];
    const SDL_FRect title = {FIELD.x + FIELD.w / 2 - 150, FIELD.y + 100, 300, 34};
    RUN_UNTIL(own->seat);
    kill_command(other);
    draw_frame();
    const int before = count_pixels(title, BRIGHT);
    RUN_UNTIL(player_result(own).state == TR_RESULT_UNCONFIRMED);
    draw_frame();
    cr_assert_gt(count_pixels(title, BRIGHT), before + 500, "there is no banner");
    cr_assert_eq(match_screen_close(&g), CLI_CHECK_FAILED);
}

Test(online, finds_out_that_it_joins_a_relay) {
    start_listener("serve", "--relay --ticks 18000");
    cr_assert_eq(join(live_key, 3), CLI_OK);
    walk_left();
    cr_assert(g.match.options.mode == CLI_RELAY && g.match.players[0].seat == 3);
    RUN_UNTIL(g.overlay.stats.checksums_compared > 0 && g.overlay.link.connected);
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}
