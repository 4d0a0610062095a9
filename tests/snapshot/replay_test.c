#include "arena.h"
#include "model/random_game.h"
#include "support/heap.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/tally.h"

#include <string.h>

enum { TICKS = 90 };

static recorded_match record_with_keyframes(const tr_game *game, tr_tick first_tick) {
    return recorded_match_create(&(recorded_match_desc){.game = game,
                                                        .ticks = TICKS,
                                                        .first_tick = first_tick,
                                                        .record = {.keyframe_interval = 25, .flush_interval = 7}});
}

static void require_every_way_of_moving(const tr_game *game, tr_tick first, uint64_t seed) {
    recorded_match t = record_with_keyframes(game, first);
    tr_replay *replay = must_open(
        &(tr_replay_desc){.file = memfile_io(&t.memfile), .game = game, .history = seed % 9, .trust_index = seed % 2});
    const tr_world *world = tr_replay_world(replay);
    tr_rng rng = tr_rng_seed(seed, 0);
    for (uint32_t i = 0; i <= TICKS; i++) {
        require_equal(seek_to(replay, first + i), t.checksums[i]);
    }
    for (uint32_t i = TICKS; i-- > 0;) {
        require_equal(seek_to(replay, first + i), t.checksums[i]);
    }
    for (uint32_t round = 0; round < 20; round++) {
        const uint32_t i = tr_rng_below(&rng, TICKS + 1);
        require_equal(seek_to(replay, first + i), t.checksums[i]);
    }
    seek_to(replay, first);
    require_equal(verify_all(replay), t.checksums[TICKS]);
    require(tr_replay_world(replay) == world, "the world is another object");
    tr_replay_close(replay);
    recorded_match_free(&t);
}

Test(replay, steps_and_seeks_as_the_arena_was_played) {
    require_every_way_of_moving(&arena_game, 0, 4);
}

Test(replay, steps_and_seeks_as_random_games_were_played) {
    static random_game g;
    for (uint64_t seed = 1; seed <= seed_count(12); seed++) {
        random_game_make(&g, seed);
        require_every_way_of_moving(&g.game, 0, seed);
    }
}

Test(replay, steps_and_seeks_across_32_bits_and_up_to_the_last_tick_there_is) {
    require_every_way_of_moving(&tally_game, UINT32_MAX - 40, 1);
    require_every_way_of_moving(&tally_game, UINT64_MAX - TICKS, 2);
}

static void require_branch(const tr_game *game, tr_tick tick) {
    recorded_match t = record_with_keyframes(game, 0);
    tr_replay *replay = recorded_match_open(&t);
    seek_to(replay, tick);
    tr_world *branch = tr_replay_branch(replay, 20);
    require(branch, "%s", tr_replay_error(replay)->message);
    play_bots(branch, game, 77, 20);
    require_equal(verify_all(replay), t.checksums[TICKS]);
    tr_replay_close(replay);

    tr_world *straight = must_start(game, 0, NULL);
    play_bots(straight, game, 0, tick);
    play_bots(straight, game, 77, 20);
    require_equal(checksum_now(branch), checksum_now(straight));
    require_ok(branch, tr_rewind(branch, tick));
    require_equal(checksum_now(branch), t.checksums[tick]);
    tr_world_destroy(straight);
    tr_world_destroy(branch);
    recorded_match_free(&t);
}

Test(replay, branches_into_live_play_that_outlives_it) {
    static random_game g;
    require_branch(&arena_game, 60);
    for (uint64_t seed = 1; seed <= seed_count(12); seed++) {
        random_game_make(&g, seed);
        require_branch(&g.game, seed * 25 % (TICKS + 1));
    }
}

static void refuse_seat_2(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    if (seat == 2) {
        tr_fail(world, "there is no place for it yet");
    }
}

static void define_cramped(tr_world *world, void *context) {
    tally_game.define(world, context);
    tr_add_system(world, &(tr_system_desc){"place", .on_join = refuse_seat_2});
}

Test(replay, joins_no_seat_that_was_empty_at_the_start) {
    tr_game game = tally_game;
    game.define = define_cramped;
    memfile file = {0};
    tr_world *world = tr_game_start(&(tr_match_desc){&game, .seats = 2, .late_seats = 1}, 0, NULL, NULL);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&file)}));
    run_ticks(world, 5);
    require_ok(world, tr_record_stop(world));
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&file), .game = &game});
    cr_assert_eq(verify_all(replay), checksum_now(world));
    tr_replay_close(replay);
    tr_world_destroy(world);
    memfile_free(&file);
}

Test(replay, describes_its_match_and_gives_keyframes_without_the_game) {
    memfile t = {0};
    tr_game game = tally_game;
    game.version = 3, game.tick_rate = 30, game.asset_hash = 0xABC;
    tr_world *world = tr_game_start(&(tr_match_desc){&game, 2, 9, 15, "map", 3}, 0, NULL, NULL);
    require_ok(world, tr_record_start(world, &(tr_record_desc){memfile_io(&t), .keyframe_interval = 20}));
    play_bots(world, &game, 1, 25);
    const uint64_t at_40 = checksum_now(world);
    play_bots(world, &game, 1, 5);
    tr_world_destroy(world);

    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t)});
    const tr_replay_info info = tr_replay_get_info(replay);
    cr_assert(info.format == 1 && !info.is_snapshot && !info.cut && info.size == t.size && info.usable_size == t.size);
    cr_assert_str_eq(info.game, "tally");
    cr_assert(info.game_version == 3 && info.tick_rate == 30 && info.asset_hash == 0xABC);
    cr_assert(info.seats == 2 && info.location == 9 && info.setup_size == 3 && memcmp(info.setup, "map", 3) == 0);
    cr_assert(info.first_tick == 15 && info.last_tick == 45 && info.keyframe_count == 4);
    cr_assert_arr_eq(info.keyframes, ((tr_tick[]){15, 20, 40, 45}), 4 * sizeof(tr_tick));
    tr_snapshot *keyframe = tr_replay_keyframe(replay, 44);
    cr_assert(tr_snapshot_tick(keyframe) == 40 && tr_snapshot_checksum(keyframe) == at_40);
    cr_assert(!tr_replay_world(replay) && !tr_replay_branch(replay, 0) && tr_replay_seek(replay, 20));
    require_error(tr_replay_error(replay), TR_ERR_INVALID, "without a game");
    tr_snapshot_destroy(keyframe);
    tr_replay_close(replay);
    memfile_free(&t);
}

Test(replay, has_checksums_at_their_interval_and_at_keyframes) {
    recorded_match t = recorded_match_create(
        &(recorded_match_desc){.ticks = 30, .record = {.keyframe_interval = 25, .checksum_interval = 4}});
    tr_replay *replay = recorded_match_open(&t);
    for (tr_tick tick = 31; tick-- > 0;) {
        uint64_t checksum = t.checksums[tick];
        const bool has = tick % 4 == 0 || tick == 25 || tick == 30;
        require_equal(tr_replay_checksum(replay, tick, &checksum), has ? TR_OK : TR_ERR_ABSENT);
        require_equal(checksum, t.checksums[tick]);
    }
    tr_replay_close(replay);
    recorded_match_free(&t);
}

Test(replay, refuses_ticks_that_it_lacks_and_changes_from_outside) {
    recorded_match t = record_with_keyframes(&tally_game, 10);
    tr_replay *replay = recorded_match_open(&t);
    tr_world *world = tr_replay_world(replay);
    seek_to(replay, 15);
    cr_assert(tr_replay_seek(replay, 9) && tr_replay_verify(replay, 101) && !tr_replay_keyframe(replay, 101));
    require_error(tr_replay_error(replay), TR_ERR_OUTSIDE_WINDOW, "tick 101 is outside the file, which has 10 to 100");
    require_refusal(world, tr_step(world, NULL), TR_ERR_BUSY, "replay");
    require_refusal(world, tr_rewind(world, 14), TR_ERR_BUSY, "replay");
    require_refusal(world, tr_dispose(world, tr_first_child(world, tr_scene(world), TALLY)), TR_ERR_BUSY, "replay");
    require_equal(checksum_now(world), t.checksums[5]);
    tr_replay_close(replay);
    recorded_match_free(&t);
}

static void require_verify_to_stop(uint32_t checksum_interval, tally_faults faults, tr_status status, const char *words,
                                   tr_tick at) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){
        .ticks = TICKS, .record = {.keyframe_interval = 25, .checksum_interval = checksum_interval}});
    tr_game changed = tally_game;
    changed.version++;
    changed.context = &faults;
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile), .game = &changed});
    require_equal(tr_replay_verify(replay, TICKS), status);
    require_error(tr_replay_error(replay), status, words);
    require_equal(tr_now(tr_replay_world(replay)), at);
    tr_replay_close(replay);
    recorded_match_free(&t);
}

Test(replay, stops_verifying_at_the_first_checksum_or_keyframe_that_a_new_version_changes) {
    require_verify_to_stop(1, (tally_faults){.diverge_at = 33}, TR_ERR_DIVERGED, "tick 33 gives checksum", 33);
    require_verify_to_stop(10, (tally_faults){.diverge_at = 33}, TR_ERR_DIVERGED, "tick 40 gives checksum", 40);
    require_verify_to_stop(1000, (tally_faults){.diverge_at = 33}, TR_ERR_DIVERGED, "50 differs from its keyframe", 50);
}

Test(replay, stops_verifying_before_a_step_that_fails) {
    require_verify_to_stop(1, (tally_faults){.fail_at = 33}, TR_ERR_GAME, "told to fail", 32);
}

static const tr_type BEEP = {2};

static void beep(tr_world *world, void *user) {
    (void)user;
    tr_emit(world, &(tr_effect_desc){.type = BEEP});
}

static void define_beeping(tr_world *world, void *context) {
    tally_game.define(world, context);
    tr_register(world, &(tr_type_desc){.name = "Beep", .handle = BEEP, .category = TR_EFFECT});
    tr_add_system(world, &(tr_system_desc){.name = "beep", .run = beep});
}

static void count_beep(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    *(uint32_t *)user += effect->state == TR_PREDICTED;
}

Test(replay, emits_the_effects_of_steps_but_not_of_jumps) {
    tr_game game = tally_game;
    game.define = define_beeping;
    recorded_match t = record_with_keyframes(&game, 0);
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile), .game = &game, .history = 4});
    tr_world *world = tr_replay_world(replay);
    uint32_t beeps = 0;
    require_ok(world, tr_listen(world, &(tr_listener_desc){.type = BEEP, .on_effect = count_beep, .user = &beeps}));
    const uint32_t moves[][2] = {{1, 1}, {2, 2}, {74, 2}, {75, 3}, {76, 4}, {40, 4}, {41, 5}};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        seek_to(replay, moves[i][0]);
        require_ok(world, tr_present(world));
        require_equal(beeps, moves[i][1]);
    }
    tr_replay_close(replay);
    recorded_match_free(&t);
}

static size_t peak_of_playing(uint64_t ticks) {
    heap h = {0};
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = ticks});
    tr_replay *replay =
        must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile), .game = t.game, .allocator = heap_allocator(&h)});
    require_equal(verify_all(replay), t.checksums[ticks]);
    require_equal(seek_to(replay, ticks / 2), t.checksums[ticks / 2]);
    tr_replay_close(replay);
    recorded_match_free(&t);
    return h.peak;
}

Test(replay, needs_no_more_memory_for_more_ticks_beyond_its_index) {
    cr_assert_leq(peak_of_playing(40000), peak_of_playing(2000) + 1024);
}

Test(replay, reads_little_of_a_long_file_to_open_and_seek_if_it_trusts_the_index) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = 20000, .record.keyframe_interval = 200});
    tr_replay *replay =
        must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile), .game = t.game, .trust_index = true});
    require_equal(seek_to(replay, 15190), t.checksums[15190]);
    cr_assert_lt(t.memfile.bytes_read, t.memfile.size / 20);
    tr_replay_close(replay);
    recorded_match_free(&t);
}

/* Frees both recordings. */
static tr_parting parting_of(recorded_match a, recorded_match b, tr_status status) {
    tr_parting parting = {0};
    tr_replay *x = must_open(&(tr_replay_desc){.file = memfile_io(&a.memfile)});
    tr_replay *y = must_open(&(tr_replay_desc){.file = memfile_io(&b.memfile)});
    require_equal(tr_replay_compare(x, y, &parting), status);
    require(!status || tr_replay_error(x)->status == status, "the first replay lacks the error");
    tr_replay_close(x);
    tr_replay_close(y);
    recorded_match_free(&a);
    recorded_match_free(&b);
    return parting;
}

static void press_at_33(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    ((TallyInput *)turn->input)->button = seat == seed && tr_now(world) + 1 == 33;
}

Test(compare, finds_no_parting_between_one_match_recorded_in_two_ways) {
    const recorded_match other =
        recorded_match_create(&(recorded_match_desc){.ticks = 60, .record = {.checksum_interval = 3}});
    require_equal(parting_of(record_with_keyframes(&tally_game, 0), other, TR_OK).kind, TR_NO_PARTING);
}

Test(compare, names_the_tick_seat_and_field_of_an_input) {
    tr_game game = tally_game;
    game.bot = press_at_33;
    const tr_parting p = parting_of(recorded_match_create(&(recorded_match_desc){&game, 50, .seed = 0}),
                                    recorded_match_create(&(recorded_match_desc){&game, 50, .seed = 2}), TR_OK);
    cr_assert(p.kind == TR_PART_IN_INPUT && p.tick == 33 && p.seat == 2);
    cr_assert(strcmp(p.field, "button") == 0 && strcmp(p.a, "false") == 0 && strcmp(p.b, "true") == 0);
}

static void leave_at_33(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)turn, (void)context;
    if (seat == seed && tr_now(world) + 1 == 33) {
        require_ok(world, tr_submit(world, &(tr_command){.kind = TR_LEAVE, .seat = seat}));
    }
}

Test(compare, tells_commands_from_inputs) {
    tr_game game = tally_game;
    game.bot = leave_at_33;
    const tr_parting p = parting_of(recorded_match_create(&(recorded_match_desc){&game, 50, .seed = 1}),
                                    recorded_match_create(&(recorded_match_desc){&game, 50, .seed = 2}), TR_OK);
    cr_assert(p.kind == TR_PART_IN_COMMANDS && p.tick == 33);
}

Test(compare, finds_a_state_that_diverges_on_the_same_inputs) {
    tr_game game = tally_game;
    game.context = &(tally_faults){.diverge_at = 33};
    const tr_parting p = parting_of(record_with_keyframes(&tally_game, 0), record_with_keyframes(&game, 0), TR_OK);
    cr_assert(p.kind == TR_PART_IN_STATE && p.tick == 33);
}

Test(compare, refuses_other_games_and_replays_with_no_tick_in_common) {
    parting_of(record_with_keyframes(&tally_game, 0), record_with_keyframes(&arena_game, 0), TR_ERR_MISMATCH);
    parting_of(record_with_keyframes(&tally_game, 0), record_with_keyframes(&tally_game, 91), TR_ERR_OUTSIDE_WINDOW);
}
