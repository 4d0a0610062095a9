/* A second game gets the window's loop, matches, overlay and viewer from a frontend of a few lines. */
#include "examples/fighter/fighter.h"
#include "support/command.h"
#include "support/expect.h"
#include "test_window.h"
#include "window/match_screen.h"
#include "window/viewer.h"

static tr_world *shown;
static bool kicks;

static cli_exit attach(void *self, tr_world *world, bool predicts) {
    (void)self, (void)predicts;
    shown = world;
    return CLI_OK;
}

static cli_exit present(void *self, uint64_t now_ns) {
    (void)self, (void)now_ns;
    return tr_present(shown) ? CLI_CHECK_FAILED : CLI_OK;
}

static void handle(void *self, const SDL_Event *event) {
    (void)self;
    kicks |= event->type == SDL_KEYDOWN;
}

static void fill_input(void *self, cli_player *player, tr_world *world, void *input) {
    (void)self, (void)player, (void)world;
    ((Input *)input)->move = kicks ? KICK : NO_MOVE;
}

static void draw_field(void *self, canvas *c, const frame_info *frame) {
    (void)self, (void)frame;
    const Pad *pad = tr_read(shown, fighter_of(shown, 1), PAD);
    canvas_box(c, FIELD, pad && pad->move == KICK ? RED : FLOOR);
}

static const key_help keys[] = {{"any key", "kick"}, {0}};
static const frontend duel = {.game = &fighter_game,
                              .command = "duel",
                              .title = "DUEL",
                              .hint = "",
                              .keys = keys,
                              .attach = attach,
                              .present = present,
                              .handle = handle,
                              .fill_input = fill_input,
                              .draw_field = draw_field};

static bool shows_a_kick(void) {
    draw_frame();
    return count_pixels(box_around(middle_of(FIELD), 10), RED) > 300;
}

static void play_and_watch(cli_mode mode) {
    static match_screen s;
    static viewer v;
    const match_options options = {
        &duel, .mode = mode, .seats = 2, .seed = 1, .record = "duel.replay", .where.conditions.latency_ms = 50};
    cr_assert_eq(match_screen_open(&s, match_open_practice, &options), CLI_OK);
    test_window_show(match_screen_of(&s));
    run_frames(240);
    cr_assert_not(shows_a_kick());
    tap_key(SDL_SCANCODE_K, KMOD_NONE);
    run_frames(120);
    cr_assert(shows_a_kick());
    cr_assert(s.overlay.stats.rollbacks && s.overlay.effects[TR_CONFIRMED] && s.overlay.link.round_trip_ms > 80);
    cr_assert_eq(match_screen_close(&s), CLI_OK);

    cr_assert_eq(viewer_open(&v, &duel, "duel.replay"), CLI_OK);
    test_window_show(viewer_screen(&v));
    click_at(middle_of(FIELD));
    run_frames(1);
    cr_assert_not(shows_a_kick());
    tap_key(SDL_SCANCODE_END, KMOD_NONE);
    run_frames(1);
    cr_assert(shows_a_kick());
    viewer_close(&v);
}

TestSuite(frontend, .init = test_window_set_up, .fini = test_window_tear_down);

Test(frontend, another_game_plays_among_peers_and_in_the_viewer) {
    play_and_watch(CLI_PEERS);
}

Test(frontend, another_game_plays_as_a_client_and_in_the_viewer) {
    play_and_watch(CLI_SERVER);
}

static void count_rollback(const tr_zone *zone, void *count) {
    *(uint64_t *)count += zone->kind == TR_ZONE_ROLLBACK;
}

Test(frontend, keeps_its_own_profiler_while_the_match_is_traced) {
    static match_screen s;
    static cli_engine engine = {.trace.path = "duel.json"};
    uint64_t begun = 0;
    frontend profiled = duel;
    profiled.profiler = (tr_profiler){.begin = count_rollback, .user = &begun};
    const match_options options = {&profiled, .seats = 2, .where.conditions.latency_ms = 50, .engine = &engine};
    cr_assert_eq(match_screen_open(&s, match_open_practice, &options), CLI_OK);
    test_window_show(match_screen_of(&s));
    run_frames(240);
    const uint64_t own = player_stats(&s.match.players[0]).rollbacks;
    const uint64_t all = own + player_stats(&s.match.players[1]).rollbacks;
    cr_assert(own > 0 && begun == own);
    cr_assert_eq(engine_close(&engine, match_screen_close(&s)), CLI_OK);
    cr_assert_eq(strtoull(run_shell("grep -c '\"cat\":\"rollback\"' duel.json").out, NULL, 10), all);
}
