/* The window against bots, in every mode. */
#include "play/arena/arena_frontend.h"
#include "support/command.h"
#include "support/expect.h"
#include "test_window.h"
#include "window/match_screen.h"

#include <math.h>
#include <string.h>

TestSuite(game, .init = test_window_set_up, .fini = test_window_tear_down);

#define IN_EVERY_MODE(name)              \
    static void name(cli_mode mode);     \
    Test(game, name##_as_a_peer) {       \
        name(CLI_PEERS);                 \
    }                                    \
    Test(game, name##_through_a_relay) { \
        name(CLI_RELAY);                 \
    }                                    \
    Test(game, name##_as_a_client) {     \
        name(CLI_SERVER);                \
    }                                    \
    static void name(cli_mode mode)

static match_screen g;
static arena_frontend arena;

static tr_id me(void) {
    return presenter_player(&arena.presenter, 1);
}

static const void *mine(tr_type type) {
    const void *value = tr_read(arena.presenter.world, me(), type);
    require(value, "the player has no %s", tr_type_name(arena.presenter.world, type));
    return value;
}

static SDL_FPoint where_i_am(void) {
    SDL_FPoint at;
    require(presenter_locate(&arena.presenter, me(), &at), "the player is nowhere");
    return at;
}

static void start(match_options options) {
    options.seed = 1;
    options.frontend = arena_frontend_init(&arena);
    require(match_screen_open(&g, match_open_practice, &options) == CLI_OK, "cannot start");
    test_window_show(match_screen_of(&g));
    for (int i = 0; !g.match.players[0].seat || !me().bits; i++) {
        require(i < 300, "the match does not start");
        run_frames(1);
    }
}

static void finish(void) {
    cr_assert_eq(match_screen_close(&g), CLI_OK);
}

static bool is_lit(tr_type type) {
    for (size_t i = 0; i < g.overlay.lamp_count; i++) {
        if (g.overlay.lamps[i].type.number == type.number) {
            return count_pixels(overlay_lamp_box(i), AMBER) > 60;
        }
    }
    require(false, "the type has no lamp");
}

static void run_until_rollback(void) {
    for (uint64_t before = g.overlay.stats.rollbacks, i = 0; g.overlay.stats.rollbacks == before; i++) {
        require(i < 1200, "nothing is rolled back");
        run_frames(1);
    }
}

IN_EVERY_MODE(other_player_has_a_ghost_unless_it_is_mirrored) {
    start((match_options){.mode = mode, .seats = 8, .where.conditions.latency_ms = 50});
    run_frames(30);
    int drawn = 0, ghosts = 0;
    for (tr_seat seat = 2; seat <= 8; seat++) {
        SDL_FPoint at;
        drawn += presenter_locate(&arena.presenter, presenter_player(&arena.presenter, seat), &at);
        ghosts += presenter_locate_confirmed(&arena.presenter, presenter_player(&arena.presenter, seat), &at);
    }
    cr_assert(drawn > 0 && ghosts == (mode == CLI_SERVER ? 0 : drawn), "%d of %d", ghosts, drawn);
    finish();
}

IN_EVERY_MODE(keys_move_the_player_and_its_ghost_trails) {
    start((match_options){.mode = mode, .seats = 2, .where.conditions.latency_ms = 200});
    const SDL_FPoint from = where_i_am();
    hold_key(SDL_SCANCODE_A, true);
    run_frames(50);
    const SDL_FPoint to = where_i_am();
    cr_assert(to.x < from.x - 60 && fabsf(to.y - from.y) < 1, "from %g,%g to %g,%g", from.x, from.y, to.x, to.y);

    SDL_FPoint ghost;
    cr_assert(presenter_locate_confirmed(&arena.presenter, me(), &ghost));
    cr_assert_gt(ghost.x, to.x + 28);
    draw_frame();
    cr_assert_gt(count_pixels(box_around(to, 14), seat_color(1)), 100);
    cr_assert_eq(count_pixels(box_around(from, 14), seat_color(1)), 0);
    const SDL_Color shade = mixed(FLOOR, seat_color(1), 0.16F);
    const int shaded = count_pixels(box_around(ghost, 8), shade);
    tap_key(SDL_SCANCODE_TAB, KMOD_NONE);
    run_frames(1);
    draw_frame();
    cr_assert_gt(shaded, count_pixels(box_around(ghost, 8), shade) + 100);
    finish();
}

IN_EVERY_MODE(the_mouse_aims_and_a_short_click_fires_once) {
    start((match_options){.mode = mode, .seats = 2, .where.conditions.latency_ms = 30});
    run_frames(20);
    const SDL_FPoint target = polar(where_i_am(), 0.5F, 100);
    click_at(target);
    hold_button(target, SDL_BUTTON_RIGHT, true);
    hold_key(SDL_SCANCODE_F, true);
    run_frames(3);
    cr_assert_lt(((const Aim *)mine(AIM))->direction.x, TR_FIX(-0.99));
    cr_assert(((const Torch *)mine(TORCH))->lit);
    draw_frame();
    cr_assert_gt(count_pixels(box_around(polar(target, 0.5F, 60), 20), mixed(FLOOR, seat_color(1), 0.94F)), 20,
                 "no beam");
    run_frames(40);
    cr_assert_eq(((const Weapon *)mine(WEAPON))->shots, 1);
    cr_assert_eq(((const Laser *)mine(LASER))->shots, 1);
    finish();
}

/* Only the bot's heading and aim are copied, so the coins and items that it finds are not spent. */
static void follow_the_bot(void) {
    ArenaInput wanted = {0};
    _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD] = {0};
    arena_game.bot(arena.presenter.world, 1, 1, &(tr_bot_turn){.input = &wanted, .payload = payload}, NULL);
    hold_key(SDL_SCANCODE_A, wanted.move_x < 0);
    hold_key(SDL_SCANCODE_D, wanted.move_x > 0);
    hold_key(SDL_SCANCODE_W, wanted.move_y < 0);
    hold_key(SDL_SCANCODE_S, wanted.move_y > 0);
    hold_key(SDL_SCANCODE_SPACE, true);
    point_at(polar(where_i_am(), (float)wanted.aim / 256, 200));
    run_frames(1);
}

static tr_id first_item(void) {
    return tr_first_child(arena.presenter.world, tr_component(arena.presenter.world, me(), BAG), ITEM);
}

IN_EVERY_MODE(keys_buy_a_perk_and_use_an_item) {
    start((match_options){.mode = mode, .seats = 2});
    for (int i = 0; ((const Player *)mine(PLAYER))->coins < ARENA_PERK_PRICE || !first_item().bits; i++) {
        require(i < 7200, "no coins, or no item");
        follow_the_bot();
    }
    const tr_id item = first_item();
    tap_key(SDL_SCANCODE_2, KMOD_NONE);
    tap_key(SDL_SCANCODE_E, KMOD_NONE);
    run_frames(20);
    cr_assert_arr_eq(((const Perks *)mine(PERKS))->levels, ((uint8_t[]){0, 1}), PERK_COUNT);
    cr_assert_not(tr_alive(arena.presenter.world, item));
    finish();
}

IN_EVERY_MODE(arrow_keys_worsen_the_network_and_the_overlay_shows_it) {
    start((match_options){.mode = mode, .seats = 4, .where.conditions.latency_ms = 10});
    run_frames(120);
    cr_assert_lt(g.overlay.link.round_trip_ms, 40);
    cr_assert_lt(g.overlay.link.loss, 0.01);
    const uint64_t depth = g.overlay.stats.deepest_rollback;
    for (int i = 0; i < 14; i++) {
        tap_key(SDL_SCANCODE_RIGHT, KMOD_NONE);
        tap_key(i < 9 ? SDL_SCANCODE_UP : SDL_SCANCODE_DOWN, KMOD_NONE);
    }
    hold_button(middle_of(FIELD), SDL_BUTTON_LEFT, true);
    hold_key(SDL_SCANCODE_D, true);
    run_frames(900);
    cr_assert_float_eq(g.overlay.link.round_trip_ms, 300, 30);
    cr_assert_float_eq(g.overlay.link.loss, 0.2, 0.15);
    cr_assert_gt(g.overlay.stats.deepest_rollback, depth + 4);
    for (int i = 0; !g.overlay.effects[TR_CANCELLED]; i++) {
        require(i < 7200, "no effect is cancelled");
        run_frames(1);
    }
    cr_assert(arena.presenter.corrections && g.overlay.effects[TR_CONFIRMED]);
    cr_assert_lt(tr_count(arena.presenter.world, arena.presenter.flash), g.overlay.effects[TR_PREDICTED] / 2);

    run_until_rollback();
    draw_frame();
    cr_assert(is_lit(POSITION) && !is_lit(DRIFT) && !is_lit(PILLAR));
    cr_assert_gt(count_pixels((SDL_FRect){PANEL.x, 274, PANEL.w, 56}, CYAN), 500, "no graph of the round trip");
    cr_assert_gt(count_pixels((SDL_FRect){PANEL.x, 362, PANEL.w, 56}, AMBER), 4, "no graph of the depth");
    finish();
}

IN_EVERY_MODE(a_recorded_match_ends_and_verifies) {
    start((match_options){.mode = mode, .seats = 3, .ticks = 90, .record = "match.replay"});
    hold_key(SDL_SCANCODE_S, true);
    run_frames(150);
    cr_assert(player_finished(&g.match.players[0]));
    draw_frame();
    cr_assert_not(test_window_closed());
    tap_key(SDL_SCANCODE_ESCAPE, KMOD_NONE);
    run_frames(1);
    cr_assert(test_window_closed());
    finish();
    require_command("verify match.replay", 0, "Ticks 0 to 90 come out as recorded");
}

Test(game, bots_hold_their_fire_until_the_player_begins) {
    start((match_options){.seats = 4});
    run_frames(240);
    cr_assert_eq(g.overlay.effects[TR_PREDICTED], 0);
    tap_key(SDL_SCANCODE_W, KMOD_NONE);
    run_frames(240);
    cr_assert_gt(g.overlay.effects[TR_CONFIRMED], 0);
    finish();
}

Test(game, a_correction_is_drawn_without_a_jump) {
    start((match_options){.seats = 2, .where.conditions.latency_ms = 200});
    const tr_id other = presenter_player(&arena.presenter, 2);
    float longest_drawn = 0, longest_simulated = 0;
    SDL_FPoint drawn[2] = {0}, simulated[2] = {0};
    for (int i = 0; i < 240; i++) {
        run_frames(1);
        require(presenter_locate(&arena.presenter, other, &drawn[i % 2]), "the other player is nowhere");
        simulated[i % 2] = to_window(((const Position *)tr_read(arena.presenter.world, other, POSITION))->at);
        if (i > 0) {
            longest_drawn = fmaxf(longest_drawn, hypotf(drawn[0].x - drawn[1].x, drawn[0].y - drawn[1].y));
            longest_simulated =
                fmaxf(longest_simulated, hypotf(simulated[0].x - simulated[1].x, simulated[0].y - simulated[1].y));
        }
    }
    cr_assert(longest_simulated > 20 && longest_drawn < longest_simulated / 2, "drawn %g, simulated %g", longest_drawn,
              longest_simulated);
    finish();
}

static void require_refused(const char *line, const char *words) {
    const command_result result = run_shell(line);
    require(result.status == 2 && strstr(result.err, words), "'%s' gave %d: %s", line, result.status, result.err);
}

Test(game, the_program_names_what_is_wrong) {
    require_refused("\"$TREERING\"_play --mode lobby", "--mode is 'peer', 'relay' or 'server', not 'lobby'");
    require_refused("\"$TREERING\"_play --peers 17", "from 2 to 16");
    require_refused("\"$TREERING\"_play --seats 17", "--seats takes a whole number from 2 to 16");
    require_refused("\"$TREERING\"_play host --seats 1", "--seats takes a whole number from 2 to 16");
    require_refused("\"$TREERING\"_play --lat 5", "no option '--lat'");
    require_refused("\"$TREERING\"_play --tick 5", "play needs FILE");
    require_refused("\"$TREERING\"_play join 127.0.0.1:1", "needs the match's key");
    require_refused("\"$TREERING\"_play absent.replay", "treering: cannot open 'absent.replay': No such file");
    require_refused("\"$TREERING\"_play --record absent/match.replay", "absent/match.replay");
    require_refused("SDL_VIDEODRIVER=absent \"$TREERING\"_play", "cannot open a window");
}

Test(game, the_program_plays_until_it_is_stopped_and_finishes_its_recording) {
    const command_result result = run_shell("\"$TREERING\"_play --record match.replay 2> log & "
                                            "while kill -0 $! && ! grep -q connected log; do sleep 0.1; done; "
                                            "kill $! && wait $! && \"$TREERING\" verify match.replay");
    cr_assert(result.status == 0 && strstr(result.out, "as recorded") && !strstr(result.err, "cut short"), "%s%s",
              result.out, result.err);
}
