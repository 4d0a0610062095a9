/* The crowd in the window, against bots. */
#include "crowd/crowd.h"
#include "play/crowd/crowd_frontend.h"
#include "support/expect.h"
#include "test_window.h"
#include "window/match_screen.h"

TestSuite(crowd, .init = test_window_set_up, .fini = test_window_tear_down);

static match_screen s;
static crowd_frontend crowd;

static tr_vec2 where_i_am(void) {
    return TR_READ_AS(crowd.world, crowd_player(crowd.world, 1), Position)->at;
}

static void start(cli_mode mode, bool walls) {
    const match_options options = {crowd_frontend_init(&crowd), .mode = mode, .seats = 2, .seed = 1,
                                   .where.conditions.latency_ms = 50};
    if (walls) {
        crowd_frontend_use_walls(&crowd);
    }
    cr_assert_eq(match_screen_open(&s, match_open_practice, &options), CLI_OK);
    test_window_show(match_screen_of(&s));
    for (int i = 0; !s.match.players[0].seat || !crowd_player(crowd.world, 1).bits; i++) {
        require(i < 300, "the match does not start");
        run_frames(1);
    }
}

static void start_and_walk(cli_mode mode) {
    start(mode, false);
    const tr_vec2 from = where_i_am();
    hold_key(SDL_SCANCODE_D, true);
    run_frames(40);
    require(where_i_am().x > from.x + TR_FIX(2) && where_i_am().y == from.y, "D does not walk right");
    hold_key(SDL_SCANCODE_D, false);
    hold_key(SDL_SCANCODE_W, true);
    run_frames(40);
    require(where_i_am().y < from.y - TR_FIX(2), "W does not walk up");
    draw_frame();
    cr_assert_gt(count_pixels(box_around(middle_of(CROWD_CLOSE_UP), 5), seat_color(1)), 50);
}

static void finish(void) {
    cr_assert_eq(match_screen_close(&s), CLI_OK);
    crowd_frontend_free(&crowd);
}

/* Seat 2, whose turns are guessed wrong, starts in the middle of the map's upper third. */
Test(crowd, only_the_enemies_around_the_mispredicted_player_light_up) {
    start_and_walk(CLI_PEERS);
    const float third = CROWD_MAP.w / 3;
    cr_assert_gt(s.overlay.stats.rollbacks, 0);
    cr_assert_gt(count_pixels((SDL_FRect){CROWD_MAP.x + third, CROWD_MAP.y, third, third}, AMBER), 400);
    cr_assert_lt(count_pixels((SDL_FRect){CROWD_MAP.x, CROWD_MAP.y + third, 3 * third, 2 * third}, AMBER), 200);
    finish();
}

Test(crowd, a_client_walks_and_is_shown_only_the_enemies_near_it) {
    start_and_walk(CLI_SERVER);
    const uint32_t enemies = tr_count(crowd.world, ENEMY);
    require(enemies > 100 && enemies < 1100, "it has %u enemies", enemies);
    cr_assert_eq(count_pixels(CROWD_MAP, AMBER), 0);
    finish();
}

/* Seat 1 starts at 23.57 on both axes, and the wall to its north-east is in column 26. */
Test(crowd, walls_are_drawn_and_a_client_slides_along_one) {
    start(CLI_SERVER, true);
    hold_key(SDL_SCANCODE_D, true);
    hold_key(SDL_SCANCODE_W, true);
    run_frames(70);
    draw_frame();
    const tr_vec2 at = where_i_am();
    require(at.x > TR_FIX(25.59) && at.x < TR_FIX(25.6) && at.y < TR_FIX(20), "it is at %f, %f", tr_fix_to_double(at.x),
            tr_fix_to_double(at.y));
    cr_assert_gt(count_pixels(CROWD_CLOSE_UP, CROWD_WALL_COLOR), 1000);
    finish();
}
