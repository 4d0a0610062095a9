/* The platformer in the window, against a bot. */
#include "platformer/platformer.h"
#include "play/platformer/platformer_frontend.h"
#include "support/expect.h"
#include "test_window.h"
#include "window/match_screen.h"

TestSuite(platformer, .init = test_window_set_up, .fini = test_window_tear_down);

static platformer_frontend platformer;

static tr_vec2 after_holding(SDL_Scancode key, int frames) {
    hold_key(key, true);
    run_frames(frames);
    hold_key(key, false);
    run_frames(2);
    return TR_READ_AS(platformer.world, platformer_player(platformer.world, 1), tr_collider)->at;
}

static void try_every_key(cli_mode mode) {
    static match_screen s;
    cr_assert_eq(match_screen_open(&s, match_open_practice,
                                   &(match_options){platformer_frontend_init(&platformer), .mode = mode, .seats = 2}),
                 CLI_OK);
    test_window_show(match_screen_of(&s));
    run_frames(60);
    cr_assert(platformer_player(platformer.world, 1).bits, "the match does not start");
    cr_assert_lt(after_holding(SDL_SCANCODE_S, 30).y, TR_FIX(3));
    cr_assert_gt(after_holding(SDL_SCANCODE_W, 20).y, TR_FIX(5));
    cr_assert_lt(after_holding(SDL_SCANCODE_A, 20).x, PLAYER_START.x - TR_FIX(2));
    const tr_vec2 at = after_holding(SDL_SCANCODE_D, 40);
    cr_assert_gt(at.x, PLAYER_START.x + TR_FIX(2));
    const tr_vec2 resting = after_holding(SDL_SCANCODE_SPACE, 50);
    cr_assert_gt(TR_READ_AS(platformer.world, platformer_player(platformer.world, 1), Player)->reload_ticks, 0);
    draw_frame();
    cr_assert_gt(count_pixels(box_around(platformer_project(resting), 12), seat_color(1)), 300);
    cr_assert_eq(match_screen_close(&s), CLI_OK);
}

Test(platformer, the_keys_move_a_peer) {
    try_every_key(CLI_PEERS);
}

Test(platformer, the_keys_move_a_client) {
    try_every_key(CLI_SERVER);
}
