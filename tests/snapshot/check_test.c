#include "arena.h"
#include "model/random_game.h"
#include "planted/planted.h"
#include "support/heap.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"
#include "support/tally.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require_pass(const tr_check_desc *desc) {
    tr_check_report report;
    require(!tr_check(desc, &report) && !report.message[0], "seed %" PRIu64 ": %s", desc->seed, report.message);
}

static tr_check_report require_found(const tr_check_desc *desc, tr_tick tick, const char *system) {
    tr_check_report r;
    require(tr_check(desc, &r) == TR_ERR_DIVERGED, "it was not caught: %s", r.message);
    require(r.tick == tick && strcmp(r.system, system) == 0 && strcmp(r.type, "Stats") == 0 &&
                strcmp(r.path, PLANTED_PATH) == 0 && strcmp(r.field, "luck") == 0 && strcmp(r.expected, r.actual) != 0,
            "it was mislocated: %s", r.message);
    require(strstr(r.message, system) && strstr(r.message, PLANTED_PATH " field luck"), "%s", r.message);
    return r;
}

static void require_caught(const char *bug, tr_check_run run) {
    require_equal(require_found(&(tr_check_desc){.game = load_planted(bug)}, PLANTED_TICK, "suspect").run, run);
}

Test(check, names_the_system_and_field_of_a_static_variable) {
    require_caught("static", TR_CHECK_SECOND);
}

Test(check, locates_rand) {
    require_caught("rand", TR_CHECK_SECOND);
}

Test(check, locates_the_clock) {
    require_caught("clock", TR_CHECK_SECOND);
}

Test(check, locates_an_uninitialized_field) {
    require_caught("uninitialized", TR_CHECK_SECOND);
}

Test(check, locates_an_uninitialized_field_in_an_update) {
    require_caught("uninitialized_update", TR_CHECK_SECOND);
}

Test(check, locates_an_uninitialized_field_in_the_first_state) {
    require_found(&(tr_check_desc){.game = load_planted("uninitialized_start")}, 0, "(start)");
}

Test(check, locates_the_address_of_a_value_in_a_field) {
    require_caught("address", TR_CHECK_SECOND);
}

Test(check, locates_the_address_of_a_local_variable_in_a_field) {
    require_caught("stack_address", TR_CHECK_SECOND);
}

Test(check, locates_state_in_a_struct_outside_the_nodes) {
    require_caught("world_struct", TR_CHECK_FULL);
}

Test(check, locates_a_write_through_a_pointer_that_an_earlier_system_kept) {
    require_caught("kept_pointer", TR_CHECK_STRAIGHT);
}

Test(check, locates_a_write_through_a_static_pointer_from_the_start) {
    require_caught("kept_from_start", TR_CHECK_STRAIGHT);
}

Test(check, locates_a_write_through_a_static_pointer_from_an_earlier_tick) {
    require_caught("kept_from_system", TR_CHECK_STRAIGHT);
}

Test(check, locates_a_write_through_a_const_pointer) {
    require_caught("const_pointer", TR_CHECK_STRAIGHT);
}

Test(check, passes_the_planted_game_without_its_bug_or_before_it) {
    require_pass(&(tr_check_desc){.game = load_planted("none")});
    require_pass(&(tr_check_desc){.game = load_planted("static"), .ticks = PLANTED_TICK - 1});
}

Test(check, passes_the_bundled_game) {
    require_pass(&(tr_check_desc){.game = &arena_game, .seed = 1, .seats = 4, .ticks = 200});
}

Test(check, passes_random_games) {
    static random_game g;
    for (uint64_t seed = 1; seed <= seed_count(12); seed++) {
        random_game_make(&g, seed);
        require_pass(&(tr_check_desc){.game = &g.game, .seed = seed, .ticks = 70});
    }
}

Test(check, makes_up_inputs_for_a_game_without_a_bot) {
    tr_game game = tally_game;
    memfile t = {0};
    game.bot = NULL;
    require_pass(&(tr_check_desc){.game = &game, .ticks = 100, .record = memfile_io(&t)});
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t), .game = &game});
    verify_all(replay);
    cr_assert_gt(tally_of(tr_replay_world(replay), 2)->presses, 0);
    tr_replay_close(replay);
    memfile_free(&t);
}

Test(check, locates_a_bug_from_a_replay_of_the_game_before_it) {
    recorded_match t =
        recorded_match_create(&(recorded_match_desc){.game = load_planted("none"), .ticks = 80, .first_tick = 20});
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile)});
    require_pass(&(tr_check_desc){.game = t.game, .replay = replay});
    require_found(&(tr_check_desc){.game = load_planted("static"), .replay = replay}, PLANTED_TICK, "suspect");
    require_found(&(tr_check_desc){.game = load_planted("kept_from_start"), .replay = replay}, PLANTED_TICK, "suspect");
    tr_replay_close(replay);
    recorded_match_free(&t);
}

typedef struct Foreign {
    uint64_t n;
} Foreign;

static size_t save_foreign(const void *state, void *bytes, size_t capacity) {
    memcpy(bytes, state, capacity < sizeof(Foreign) ? 0 : sizeof(Foreign));
    return sizeof(Foreign);
}

static bool load_foreign(void *state, const void *bytes, size_t size) {
    memcpy(state, bytes, size);
    return true;
}

static void write_through_user(tr_world *world, void *state) {
    ((Foreign *)state)->n += tr_now(world) == 30;
}

static void define_foreign(tr_world *world, void *context) {
    Foreign *state = calloc(1, sizeof *state);
    tally_game.define(world, context);
    tr_register_foreign(
        world, &(tr_foreign_desc){
                   .name = "Physics", .state = state, .save = save_foreign, .load = load_foreign, .release = free});
    tr_add_system(world, &(tr_system_desc){"push", write_through_user, state});
}

Test(check, locates_a_write_to_foreign_state_that_bypasses_the_write_call) {
    tr_game game = tally_game;
    game.define = define_foreign;
    tr_check_report report;
    require_pass(&(tr_check_desc){.game = &game, .ticks = 29});
    cr_assert_eq(tr_check(&(tr_check_desc){.game = &game}, &report), TR_ERR_DIVERGED);
    cr_assert(strstr(report.message, "tick 30, system 'push': Physics changed without"), "%s", report.message);
}

enum { IDLE_SYSTEMS = 200 };
static const tr_game *small_game;

static void idle(tr_world *world, void *user) {
    (void)world, (void)user;
}

static void add_idle_systems(tr_world *world, const char *prefix, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%" PRIu32, prefix, i);
        tr_add_system(world, &(tr_system_desc){name, idle});
    }
}

static void define_padded(tr_world *world, void *context) {
    add_idle_systems(world, "before", IDLE_SYSTEMS);
    small_game->define(world, context);
    add_idle_systems(world, "after", IDLE_SYSTEMS);
}

Test(check, locates_a_bug_among_hundreds_of_systems) {
    const char *const bugs[] = {"kept_pointer", "kept_from_start", "kept_from_system", "const_pointer", "static"};
    for (size_t i = 0; i < COUNT_OF(bugs); i++) {
        small_game = load_planted(bugs[i]);
        tr_game game = *small_game;
        game.define = define_padded;
        require_found(&(tr_check_desc){.game = &game}, PLANTED_TICK, "suspect");
    }
}

typedef struct stray_write {
    Number *kept;
    uint32_t times; /* that it is still to happen */
} stray_write;

static void keep_pointer(tr_world *world, void *user) {
    ((stray_write *)user)->kept = (Number *)tr_read(world, tr_scene(world), (tr_type){1});
}

static void write_through_kept_pointer(tr_world *world, void *user) {
    stray_write *stray = user;
    if (tr_now(world) == 5 && stray->times > 0) {
        stray->times--;
        stray->kept->n += 100;
    }
}

static void write_properly(tr_world *world, void *user) {
    (void)user;
    ((Number *)tr_write(world, tr_scene(world), (tr_type){1}))->n++;
}

static void define_stray_then_proper(tr_world *world, void *context) {
    const tr_type number = tr_register(world, &(tr_type_desc){TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}});
    tr_add_component(world, tr_scene(world), number, NULL);
    tr_add_system(world, &(tr_system_desc){"keep", keep_pointer, context});
    tr_add_system(world, &(tr_system_desc){"stray", write_through_kept_pointer, context});
    tr_add_system(world, &(tr_system_desc){"proper", write_properly});
    add_idle_systems(world, "after", 2 * IDLE_SYSTEMS);
}

static void require_stray_write_found(uint32_t times, const char *words) {
    const tr_game game = {"stray", .define = define_stray_then_proper, .context = &(stray_write){.times = times}};
    tr_check_report report;
    require_equal(tr_check(&(tr_check_desc){&game, .ticks = 9}, &report), TR_ERR_DIVERGED);
    require(strstr(report.message, words) && strstr(report.message, "went from 4 to 104"), "%s", report.message);
}

Test(check, locates_a_bypassed_write_that_the_next_of_many_systems_writes_over) {
    require_stray_write_found(UINT32_MAX, "tick 5, system 'stray'");
}

Test(check, names_a_range_of_many_systems_for_a_bypassed_write_that_does_not_repeat) {
    require_stray_write_found(1, "tick 5, a system from 'keep' to 'stray'");
}

static size_t count_save(const void *state, void *bytes, size_t capacity) {
    (void)bytes, (void)capacity;
    ++**(uint32_t *const *)state;
    return 0;
}

static bool load_nothing(void *state, const void *bytes, size_t size) {
    (void)state, (void)bytes;
    return size == 0;
}

static void define_counted(tr_world *world, void *context) {
    tr_register_foreign(world,
                        &(tr_foreign_desc){"Counted", .state = context, .save = count_save, .load = load_nothing});
    add_idle_systems(world, "idle", TR_MAX_SYSTEMS);
}

Test(check, does_not_look_at_all_state_after_each_of_thousands_of_systems) {
    uint32_t saves = 0;
    uint32_t *counter = &saves;
    require_pass(&(tr_check_desc){&(tr_game){"counted", .define = define_counted, .context = &counter}, .ticks = 2});
    require(saves >= 2 && saves < 200, "the state was saved %" PRIu32 " times", saves);
}

typedef struct Sign {
    char text[200];
} Sign;

static void write_sign(tr_world *world, tr_id node, void *value, void *user) {
    static uint32_t calls;
    (void)world, (void)node, (void)user;
    (void)snprintf(((Sign *)value)->text, sizeof(Sign), "%0120d, call %" PRIu32, 0, calls++);
}

static void define_sign(tr_world *world, void *context) {
    (void)context;
    const tr_type sign =
        tr_register(world, &(tr_type_desc){TR_STRUCT(Sign), .fields = {TR_FIELD_AS(Sign, text, TR_KIND_TEXT)}});
    tr_add_system(world, &(tr_system_desc){"write", .type = sign, .update = write_sign});
    tr_add_child(world, tr_scene(world), sign, NULL);
}

Test(check, shows_the_part_of_a_long_text_that_differs) {
    tr_check_report report;
    cr_assert_eq(tr_check(&(tr_check_desc){&(tr_game){"sign", .define = define_sign}, .ticks = 5}, &report),
                 TR_ERR_DIVERGED);
    cr_assert_str_eq(report.expected, "...000000000, call 0\"");
    cr_assert_str_eq(report.actual, "...000000000, call 5\"");
}

static void seat_or_unseat(tr_world *world, tr_seat seat, void *user) {
    if (user) {
        tr_create(world, &(tr_node_desc){.type = TALLY, .key = seat});
    } else {
        tr_dispose(world, tr_find_child(world, tr_scene(world), TALLY, seat));
    }
}

static void trust_the_input(tr_world *world, void *user) {
    (void)user;
    for (tr_seat seat = 1; seat <= 2; seat++) {
        const TallyInput *input = tr_input(world, seat);
        if (input->amount && !tr_find_child(world, tr_scene(world), TALLY, seat).bits) {
            tr_fail(world, "an empty seat has an input");
        }
    }
}

static void define_trusting(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){.name = "Player", .handle = TALLY});
    tr_add_system(world, &(tr_system_desc){"join", .user = world, .on_join = seat_or_unseat});
    tr_add_system(world, &(tr_system_desc){"leave", .on_leave = seat_or_unseat});
    tr_add_system(world, &(tr_system_desc){"trust", trust_the_input, .reads_input = true, .reads = {TALLY}});
}

Test(check, guesses_no_input_for_a_seat_that_is_empty) {
    const tr_game game = {"trusting", .input = tally_game.input, .define = define_trusting};
    memfile file = {0};
    tr_world *world = tr_game_start(&(tr_match_desc){&game, .seats = 2, .late_seats = 1}, 0, NULL, NULL);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&file)}));
    for (uint8_t tick = 1; tick < 100; tick++) {
        const bool seated = tick / 20 % 2;
        const tr_command change = {.seat = 2, .kind = seated ? TR_JOIN : TR_LEAVE};
        require_ok(world, tick % 20 ? TR_OK : tr_submit(world, &change));
        require_ok(world, tr_step(world, (TallyInput[]){{tick}, {seated ? tick : 0}}));
    }
    require_ok(world, tr_record_stop(world));
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&file)});
    require_pass(&(tr_check_desc){.game = &game, .replay = replay});
    tr_replay_close(replay);
    tr_world_destroy(world);
    memfile_free(&file);
}

Test(check, follows_a_replay_with_commands_up_to_the_last_tick_there_is) {
    static random_game g;
    random_game_make(&g, 3);
    recorded_match t =
        recorded_match_create(&(recorded_match_desc){.game = &g.game, .ticks = 70, .first_tick = UINT64_MAX - 70});
    memfile again = {0};
    tr_replay *replay = recorded_match_open(&t);
    require_pass(&(tr_check_desc){.game = t.game, .replay = replay, .record = memfile_io(&again)});
    cr_assert(again.size == t.memfile.size && memcmp(again.bytes, t.memfile.bytes, again.size) == 0);
    tr_replay_close(replay);
    memfile_free(&again);
    recorded_match_free(&t);
}

Test(check, refuses_what_it_could_only_pass_without_running) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = 0});
    tr_replay *replay = recorded_match_open(&t);
    tr_check_report report;
    require_equal(tr_check(&(tr_check_desc){0}, &report), TR_ERR_INVALID);
    require_equal(tr_check(&(tr_check_desc){.game = &arena_game, .replay = replay}, &report), TR_ERR_MISMATCH);
    require_equal(tr_check(&(tr_check_desc){.game = &tally_game, .replay = replay}, &report), TR_ERR_INVALID);
    cr_assert_not_null(strstr(report.message, "no tick to run"));
    tr_replay_close(replay);
    recorded_match_free(&t);
}

Test(check, reports_a_step_that_fails_with_its_tick) {
    tr_game game = tally_game;
    tr_check_report report;
    game.context = &(tally_faults){.fail_at = 9};
    require_equal(tr_check(&(tr_check_desc){.game = &game}, &report), TR_ERR_GAME);
    require_equal(report.tick, 9);
    cr_assert_not_null(strstr(report.message, "system 'count': the tally was told to fail"));
}

Test(check, records_the_inputs_of_a_tick_without_running_it) {
    const tr_game *game = load_planted("crash");
    memfile t = {0};
    tr_check_report report;
    uint64_t checksum = 0;
    require_equal(tr_check(&(tr_check_desc){game, .record_until = PLANTED_TICK}, &report), TR_ERR_INVALID);
    require_pass(&(tr_check_desc){game, .record = memfile_io(&t), .record_until = PLANTED_TICK});
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t), .game = load_planted("none")});
    require_equal(tr_replay_get_info(replay).last_tick, PLANTED_TICK);
    require_equal(tr_replay_checksum(replay, PLANTED_TICK, &checksum), TR_ERR_ABSENT);
    verify_all(replay);
    tr_world *world = must_start(load_planted("none"), 0, NULL);
    play_bots(world, load_planted("none"), 0, PLANTED_TICK);
    uint64_t expected = 0;
    require_ok(world, tr_checksum(world, PLANTED_TICK, &expected));
    require_ok(world, tr_checksum(tr_replay_world(replay), PLANTED_TICK, &checksum));
    require_equal(checksum, expected);
    tr_world_destroy(world);
    tr_replay_close(replay);
    memfile_free(&t);
}

Test(check, reports_a_recording_that_cannot_be_written) {
    memfile t = {.room = 600};
    tr_check_report report;
    require_equal(tr_check(&(tr_check_desc){.game = &tally_game, .record = memfile_io(&t)}, &report), TR_ERR_IO);
    memfile_free(&t);
}

static void note_hash(tr_tick tick, const char *system, const char *type, uint64_t checksum, void *user) {
    char line[256];
    const int size = snprintf(line, sizeof line, "%" PRIu64 " %s %s %" PRIx64 "\n", tick, system, type, checksum);
    memfile_append(user, line, (size_t)size);
}

Test(check, tells_the_checksum_that_each_system_left) {
    memfile told = {0};
    memfile expected = {0};
    tr_world *world = must_start(&tally_game, 0, NULL);
    for (tr_tick tick = 0; tick <= 70; tick++) {
        uint64_t checksum = 0;
        play_bots(world, &tally_game, 5, tick > 0);
        require_ok(world, tr_type_checksum(world, TALLY, tick, &checksum));
        note_hash(tick, tick ? "count" : "(start)", "Tally", checksum, &expected);
    }
    require_pass(&(tr_check_desc){.game = &tally_game, .seed = 5, .ticks = 70, .on_hash = note_hash, .user = &told});
    cr_assert_str_eq((char *)told.bytes, (char *)expected.bytes);
    tr_world_destroy(world);
    memfile_free(&told);
    memfile_free(&expected);
}

static void note_touch(const char *system, const char *type, bool writes, void *user) {
    char line[256];
    const int size =
        snprintf(line, sizeof line, "%s %s %s;", system, writes ? "writes" : "reads", type ? type : "input");
    memfile_append(user, line, (size_t)size);
}

Test(check, tells_what_each_system_touched_whatever_it_declares) {
    memfile told = {0};
    require_pass(&(tr_check_desc){.game = load_planted("none"), .ticks = 80, .on_touch = note_touch, .user = &told});
    cr_assert_str_eq((char *)told.bytes, "walk reads input;walk writes Unit;age reads Unit;"
                                         "suspect reads Unit;suspect writes Stats;spread reads Stats;");
    memfile_free(&told);
}

static bool stop_at_once(tr_tick tick, tr_tick last_tick, void *user) {
    ++*(uint32_t *)user;
    require(tick < last_tick && last_tick == 600, "the progress is wrong");
    return false;
}

Test(check, ends_early_when_told_to) {
    uint32_t calls = 0;
    require_pass(&(tr_check_desc){.game = load_planted("static"), .on_progress = stop_at_once, .user = &calls});
    require_equal(calls, 1);
}

Test(check, needs_no_more_memory_for_more_ticks) {
    heap brief = {0};
    heap lengthy = {0};
    require_pass(&(tr_check_desc){.game = &tally_game, .ticks = 200, .allocator = heap_allocator(&brief)});
    require_pass(&(tr_check_desc){.game = &tally_game, .ticks = 2000, .allocator = heap_allocator(&lengthy)});
    cr_assert_leq(lengthy.peak, brief.peak + 1024);
}
