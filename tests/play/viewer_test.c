/* The replay viewer. */
#include "play/arena/arena_frontend.h"
#include "support/command.h"
#include "support/expect.h"
#include "test_window.h"
#include "window/viewer.h"

#include <string.h>

static viewer v;
static arena_frontend arena;

static void set_up(void) {
    test_window_set_up();
    require_command("demo --peers 2 --ticks 2000 --latency 0 --record match.replay", 0, "checksum");
    require(viewer_open(&v, arena_frontend_init(&arena), "match.replay") == CLI_OK, "cannot open the replay");
    test_window_show(viewer_screen(&v));
    run_frames(1);
}

static void tear_down(void) {
    viewer_close(&v);
    test_window_tear_down();
}

TestSuite(viewer, .init = set_up, .fini = tear_down);

/* After a frame, the world is at that tick, and is the one that was recorded. */
static void require_tick(tr_tick tick) {
    uint64_t recorded = 0;
    run_frames(1);
    require(tr_now(arena.presenter.world) == tick, "at tick %" PRIu64 ", not %" PRIu64, tr_now(arena.presenter.world),
            tick);
    require(tr_replay_checksum(v.replay, tick, &recorded) == TR_OK && recorded == checksum_now(arena.presenter.world),
            "tick %" PRIu64 " is not as recorded", tick);
}

static SDL_FPoint on_track(float share) {
    return (SDL_FPoint){TIMELINE_TRACK.x + share * TIMELINE_TRACK.w, middle_of(TIMELINE_TRACK).y};
}

static uint32_t row_named(const char *name) {
    for (uint32_t i = 0; i < INSPECTOR_ROWS && i < v.inspector.total; i++) {
        if (strcmp(v.inspector.rows[i].name, name) == 0) {
            return i;
        }
    }
    require(false, "no row is named '%s'", name);
}

static void click_row(const char *name) {
    click_at(middle_of(inspector_row_box(row_named(name))));
    run_frames(1);
}

Test(viewer, plays_pauses_and_steps_both_ways) {
    run_frames(99);
    require_tick(100);
    tap_key(SDL_SCANCODE_SPACE, KMOD_NONE);
    run_frames(10);
    require_tick(100);
    tap_key(SDL_SCANCODE_RIGHT, KMOD_NONE);
    require_tick(101);
    tap_key(SDL_SCANCODE_LEFT, KMOD_LSHIFT);
    tap_key(SDL_SCANCODE_LEFT, KMOD_NONE);
    require_tick(40);
    tap_key(SDL_SCANCODE_UP, KMOD_NONE);
    tap_key(SDL_SCANCODE_SPACE, KMOD_NONE);
    require_tick(42);
}

Test(viewer, stops_at_both_ends) {
    tap_key(SDL_SCANCODE_LEFT, KMOD_LSHIFT);
    require_tick(0);
    tap_key(SDL_SCANCODE_END, KMOD_NONE);
    tap_key(SDL_SCANCODE_RIGHT, KMOD_NONE);
    require_tick(2000);
    tap_key(SDL_SCANCODE_SPACE, KMOD_NONE);
    require_tick(1);
    cr_assert_eq(viewer_pause_at(&v, 2001), CLI_BAD_USAGE);
}

Test(viewer, follows_a_drag_of_the_timeline_until_the_button_is_let_go) {
    tap_key(SDL_SCANCODE_SPACE, KMOD_NONE);
    hold_button(on_track(0.75F), SDL_BUTTON_LEFT, true);
    require_tick(1500);
    point_at(on_track(1.2F));
    require_tick(2000);
    hold_button(on_track(0.25F), SDL_BUTTON_LEFT, false);
    point_at(on_track(0.5F));
    require_tick(500);
    draw_frame();
    cr_assert_gt(count_pixels(box_around(on_track(0.25F), 7), BRIGHT), 100);
    cr_assert_eq(count_pixels(box_around(on_track(0.75F), 7), BRIGHT), 0);
}

Test(viewer, a_click_on_a_player_shows_its_subtree_and_fields) {
    SDL_FPoint at;
    cr_assert_eq(viewer_pause_at(&v, 30), CLI_OK);
    require_tick(30);
    const tr_id player = presenter_player(&arena.presenter, 2);
    cr_assert(presenter_locate(&arena.presenter, player, &at));
    click_at(at);
    run_frames(1);
    cr_assert(tr_same(v.inspector.node, player));
    cr_assert_str_eq(v.inspector.rows[0].name, "/Player[2]");
    cr_assert_str_eq(v.inspector.rows[row_named("name")].value, "\"Seat 2\"");
    draw_frame();
    cr_assert_gt(count_pixels(box_around(at, 14), seat_color(2)), 100);
    cr_assert_lt(count_pixels(inspector_row_box(0), CARD),
                 (int)(inspector_row_box(0).w * inspector_row_box(0).h) - 100);

    click_row(".Weapon");
    cr_assert_eq(v.inspector.total, 6);
    cr_assert_eq(v.inspector.rows[row_named(".Magazine")].depth, 1);
    click_at(on_track(0.5F));
    require_tick(1000);
    char shots[16];
    (void)snprintf(shots, sizeof shots, "%" PRIu32,
                   ((const Weapon *)tr_read(arena.presenter.world, player, WEAPON))->shots);
    cr_assert_str_neq(shots, "0");
    cr_assert_str_eq(v.inspector.rows[row_named("shots")].value, shots);

    click_at(polar(middle_of(inspector_row_box(0)), -0.25F, 22));
    run_frames(1);
    cr_assert(tr_same(v.inspector.node, player));
}

Test(viewer, a_long_subtree_scrolls_and_a_chosen_node_outlasts_its_absence) {
    tap_key(SDL_SCANCODE_HOME, KMOD_NONE);
    click_row("/Wind");
    cr_assert_eq(v.inspector.total, 4 + 6 * ARENA_MOTES);
    turn_wheel(-100000);
    run_frames(1);
    cr_assert_eq(v.inspector.first, v.inspector.total - INSPECTOR_ROWS);
    click_row("/Mote");
    cr_assert_eq(v.inspector.total, 6);
    tap_key(SDL_SCANCODE_END, KMOD_NONE);
    require_tick(2000);
    cr_assert_not(tr_alive(arena.presenter.world, v.inspector.node));
    cr_assert_eq(v.inspector.total, 0);
    draw_frame();
    tap_key(SDL_SCANCODE_HOME, KMOD_NONE);
    require_tick(0);
    cr_assert_eq(v.inspector.total, 6);
}

Test(viewer, refuses_another_game_and_opens_a_cut_file) {
    static viewer other;
    require_command("demo --game none.so --peers 2 --ticks 10 --record other.replay", 0, "checksum");
    cr_assert_eq(viewer_open(&other, &arena.frontend, "other.replay"), CLI_BAD_USAGE);
    cr_assert_eq(run_shell("head -c $(($(wc -c < match.replay) - 100)) match.replay > cut.replay").status, 0);
    cr_assert_eq(viewer_open(&other, &arena.frontend, "cut.replay"), CLI_OK);
    cr_assert(other.timeline.info.cut && other.timeline.length > 0);
    viewer_close(&other);
}

Test(viewer, the_program_takes_the_tick_before_or_after_the_file) {
    const command_result before = run_shell("\"$TREERING\"_play --tick 2001 match.replay");
    const command_result after = run_shell("\"$TREERING\"_play match.replay --tick 2001");
    cr_assert(before.status == 2 && strstr(before.err, "match.replay: ") && strstr(before.err, "2001"), "%s",
              before.err);
    cr_assert_str_eq(before.err, after.err);
}
