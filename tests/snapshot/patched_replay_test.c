/* A replay of version 1, played by later versions. */
#include "support/chunk_editor.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/patched.h"
#include "support/recorded_match.h"

#include <string.h>

enum { TICKS = 100, KEYFRAMES = 25, PART_SYSTEMS = 129 };

static const uint32_t unpatched = 0;
static uint32_t patches;
static tr_game first_version, game;
static recorded_match recording;
static tr_replay *replay;

static void record(uint32_t checksum_interval) {
    recorded_match_free(&recording);
    first_version = patched_game(&unpatched);
    recording = recorded_match_create(&(recorded_match_desc){
        &first_version, TICKS,
        .record = {.keyframe_interval = KEYFRAMES, .checksum_interval = checksum_interval, .flush_interval = 10}});
}

static void set_up(void) {
    record(1);
}

static void tear_down(void) {
    tr_replay_close(replay);
    recorded_match_free(&recording);
}

TestSuite(patched_replay, .init = set_up, .fini = tear_down);

static void open_file(memfile *file, uint32_t wanted) {
    tr_replay_close(replay);
    patches = wanted;
    game = patched_game(&patches);
    replay = must_open(&(tr_replay_desc){.file = memfile_io(file), .game = &game});
}

static void open_with(uint32_t wanted) {
    open_file(&recording.memfile, wanted);
}

/* As in the files of the first release. */
static void hide_the_systems(void) {
    const size_t chunk = chunk_editor_find(&recording.memfile, PART_SYSTEMS, 0);
    chunk_editor_put(&recording.memfile, chunk, 1, 200);
    chunk_editor_seal(&recording.memfile, chunk);
}

static int64_t field_now(const char *name) {
    tr_world *world = tr_replay_world(replay);
    const tr_type hero = tr_find_type(world, "Hero");
    tr_value value;
    require_ok(world, tr_read_field(world, tr_find_child(world, tr_scene(world), hero, 1), hero, name, &value));
    return value.integer;
}

static int64_t recorded_x(tr_tick tick) {
    open_with(0);
    seek_to(replay, tick);
    return field_now("x");
}

static void require_seek(tr_tick tick, tr_fidelity fidelity) {
    const tr_status status = tr_replay_seek(replay, tick);
    require(status == (fidelity == TR_FIDELITY_DIVERGED ? TR_ERR_DIVERGED : TR_OK) &&
                tr_replay_fidelity(replay) == fidelity && tr_now(tr_replay_world(replay)) == tick,
            "patches %x, tick %d: fidelity %d, not %d: %s", patches, (int)tick, tr_replay_fidelity(replay), fidelity,
            tr_replay_error(replay)->message);
}

static void require_verified(uint32_t wanted, tr_fidelity fidelity) {
    open_with(wanted);
    verify_all(replay);
    require(tr_replay_fidelity(replay) == fidelity, "patches %x: fidelity %d", wanted, tr_replay_fidelity(replay));
}

static void require_divergence(uint32_t wanted, tr_tick tick, const char *words) {
    open_with(wanted);
    require(tr_replay_verify(replay, TICKS) == TR_ERR_DIVERGED, "patches %x are not noticed", wanted);
    require_error(tr_replay_error(replay), TR_ERR_DIVERGED, words);
    require(tr_now(tr_replay_world(replay)) == tick, "patches %x: it stops at %d", wanted,
            (int)tr_now(tr_replay_world(replay)));
}

Test(patched_replay, an_unused_type_or_a_refused_setup_changes_nothing) {
    require_verified(ADDS_UNUSED_TYPE, TR_FIDELITY_EXACT);
    require_verified(REFUSES_OLD_SETUP, TR_FIDELITY_EXACT);
}

Test(patched_replay, every_tick_has_its_recorded_values_under_new_systems_and_fields) {
    const uint32_t cases[] = {ADDS_SYSTEM, MOVES_SYSTEM, ADDS_FIELDS, ADDS_START,
                              ADDS_SYSTEM | MOVES_SYSTEM | ADDS_FIELDS | ADDS_START | ADDS_UNUSED_TYPE};
    const int64_t x = recorded_x(61);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_verified(cases[i], TR_FIDELITY_VALUES);
        require_seek(61, TR_FIDELITY_VALUES);
        cr_assert_eq(field_now("x"), x);
    }
}

Test(patched_replay, only_keyframes_can_be_compared_once_a_patch_has_spoilt_the_checksums) {
    const uint32_t cases[] = {DROPS_FIELD, ADDS_COMPONENT, RESCALES};
    require_verified(MOVES_SYSTEM | STUMBLES, TR_FIDELITY_KEYFRAMES);
    const int64_t x = recorded_x(61);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_verified(cases[i], TR_FIDELITY_KEYFRAMES);
        require_seek(61, TR_FIDELITY_KEYFRAMES);
        cr_assert_eq(field_now("x"), cases[i] == RESCALES ? 10 * x : x);
    }
}

Test(patched_replay, a_file_that_does_not_list_its_systems_is_judged_by_its_keyframes) {
    hide_the_systems();
    require_verified(0, TR_FIDELITY_EXACT);
    require_verified(ADDS_FIELDS, TR_FIDELITY_VALUES);
    require_verified(ADDS_SYSTEM, TR_FIDELITY_KEYFRAMES);
    require_verified(MOVES_SYSTEM, TR_FIDELITY_KEYFRAMES);
    require_divergence(STUMBLES, 33, "tick 33 gives checksum");
    require_divergence(ADDS_SYSTEM | WALKS_FASTER, 27, "gives checksum");
}

Test(patched_replay, changed_logic_is_found_at_its_tick_beneath_a_harmless_patch) {
    const uint32_t harmless[] = {0, ADDS_SYSTEM, ADDS_FIELDS, ADDS_UNUSED_TYPE, ADDS_SYSTEM | ADDS_FIELDS | ADDS_START};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        require_divergence(harmless[i] | WALKS_FASTER, 30, "tick 30 gives checksum");
        require_divergence(harmless[i] | STUMBLES, 33, "tick 33 gives checksum");
    }
    require_divergence(MOVES_SYSTEM | WALKS_FASTER, 50, "tick 50 differs from its keyframe");
    require_divergence(DROPS_FIELD | WALKS_FASTER, 50, "tick 50 differs from its keyframe: /Hero[1] x is");
}

Test(patched_replay, renumbered_types_keep_inputs_and_commands_but_not_the_ids_of_later_nodes) {
    const int64_t x = recorded_x(49);
    require_divergence(RENUMBERS, 3, "keep the old ones with .handle");
    require_seek(26, TR_FIDELITY_VALUES);
    require_seek(49, TR_FIDELITY_DIVERGED);
    cr_assert_eq(field_now("x"), x);
}

Test(patched_replay, a_seek_says_when_it_has_not_reproduced_the_recording) {
    const int64_t x = recorded_x(40);
    open_with(WALKS_FASTER);
    require_seek(29, TR_FIDELITY_EXACT);
    require_seek(40, TR_FIDELITY_DIVERGED);
    require_error(tr_replay_error(replay), TR_ERR_DIVERGED, "tick 40 gives checksum");
    cr_assert_gt(field_now("x"), x);
    require_seek(29, TR_FIDELITY_EXACT);
    open_with(DROPS_FIELD | WALKS_FASTER);
    require_seek(20, TR_FIDELITY_KEYFRAMES);
    require_seek(40, TR_FIDELITY_DIVERGED);
    require_error(tr_replay_error(replay), TR_ERR_DIVERGED, "tick 50 differs from its keyframe");
}

Test(patched_replay, a_seek_to_a_tick_without_a_checksum_goes_by_the_next_one) {
    record(7);
    open_with(WALKS_FASTER);
    require_seek(31, TR_FIDELITY_DIVERGED);
    require_error(tr_replay_error(replay), TR_ERR_DIVERGED, "tick 35 gives checksum");
    require_seek(27, TR_FIDELITY_EXACT);
    require_seek(3, TR_FIDELITY_EXACT);
    open_with(ADDS_SYSTEM);
    require_seek(31, TR_FIDELITY_VALUES);
}

Test(patched_replay, the_end_of_a_cut_replay_cannot_always_be_checked) {
    recording.memfile.size = chunk_editor_find(&recording.memfile, PART_STATE, TICKS / KEYFRAMES);
    require_verified(ADDS_FIELDS, TR_FIDELITY_VALUES);
    require_verified(DROPS_FIELD, TR_FIDELITY_UNCHECKED);
    require_seek(90, TR_FIDELITY_UNCHECKED);
}

Test(patched_replay, every_keyframe_shows_what_was_recorded_from_wherever_it_is_reached) {
    const int64_t x = recorded_x(50);
    const uint32_t cases[] = {WALKS_FASTER, FAILS, ADDS_FIELDS | WALKS_FASTER};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tr_fidelity fidelity = cases[i] & ADDS_FIELDS ? TR_FIDELITY_VALUES : TR_FIDELITY_EXACT;
        open_with(cases[i]);
        for (tr_tick from = 0; from <= 75; from += 25) {
            require_seek(from, fidelity);
            require_seek(50, fidelity);
            cr_assert_eq(field_now("x"), x);
        }
        tr_snapshot *keyframe = tr_replay_keyframe(replay, 50);
        cr_assert_eq(tr_snapshot_checksum(keyframe), checksum_now(tr_replay_world(replay)));
        tr_snapshot_destroy(keyframe);
    }
}

Test(patched_replay, a_tick_is_the_same_by_steps_as_by_a_jump) {
    open_with(ADDS_FIELDS | ADDS_SYSTEM);
    const uint64_t jumped = seek_to(replay, 90);
    for (tr_tick tick = 0; tick <= 90; tick++) {
        seek_to(replay, tick);
    }
    cr_assert_eq(checksum_now(tr_replay_world(replay)), jumped);
    cr_assert_eq(field_now("mana"), 90 - 75);
}

Test(patched_replay, is_refused_with_the_line_to_add) {
    patches = DROPS_FIELD | FORGETS_LINE;
    game = patched_game(&patches);
    require_unopened(&(tr_replay_desc){memfile_io(&recording.memfile), &game}, TR_ERR_MISMATCH,
                     "the file has Hero.steps, but the game does not; add tr_add_migration(world, "
                     "&(tr_migration_desc){\"Hero\", \"steps\", .removed = true, .before_version = 2});");
}

Test(patched_replay, feeds_the_determinism_check) {
    tr_check_report report;
    open_with(0);
    static const uint32_t later = ADDS_FIELDS | RENUMBERS;
    const tr_game other = patched_game(&later);
    cr_assert_eq(tr_check(&(tr_check_desc){&other, .replay = replay}, &report), TR_OK, "%s", report.message);
}

static memfile migrate(uint32_t wanted) {
    memfile migrated = {0};
    tr_error error;
    patches = wanted;
    game = patched_game(&patches);
    require(!tr_migrate_file(&(tr_migrate_desc){&game, memfile_io(&recording.memfile), memfile_io(&migrated)}, &error),
            "%s", error.message);
    return migrated;
}

Test(patched_replay, that_the_game_reproduces_is_migrated_into_one_of_its_own) {
    const uint32_t cases[] = {ADDS_FIELDS | ADDS_SYSTEM, DROPS_FIELD | ADDS_COMPONENT, RESCALES};
    const int64_t x = recorded_x(TICKS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memfile migrated = migrate(cases[i]);
        open_file(&migrated, cases[i]);
        verify_all(replay);
        cr_assert(tr_replay_fidelity(replay) == TR_FIDELITY_EXACT && tr_replay_get_info(replay).game_version == 2);
        cr_assert_eq(field_now("x"), cases[i] == RESCALES ? 10 * x : x);
        cr_assert_eq(tr_replay_get_info(replay).keyframe_count, 1 + TICKS / KEYFRAMES);
        memfile_free(&migrated);
    }
}

Test(patched_replay, that_the_game_does_not_reproduce_keeps_its_keyframes_and_still_diverges) {
    const uint32_t cases[] = {ADDS_FIELDS | WALKS_FASTER, ADDS_FIELDS | STUMBLES, ADDS_FIELDS | FAILS};
    const int64_t x = recorded_x(50);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memfile migrated = migrate(cases[i]);
        open_file(&migrated, cases[i]);
        cr_assert_eq(tr_replay_verify(replay, TICKS), cases[i] & FAILS ? TR_ERR_GAME : TR_ERR_DIVERGED);
        cr_assert_geq(tr_now(tr_replay_world(replay)), 30);
        require_seek(50, TR_FIDELITY_EXACT);
        cr_assert_eq(field_now("x"), x);
        memfile_free(&migrated);
    }
}

Test(patched_replay, that_is_cut_is_not_migrated_into_one_that_diverges) {
    recording.memfile.size = chunk_editor_find(&recording.memfile, PART_STATE, TICKS / KEYFRAMES);
    memfile migrated = migrate(DROPS_FIELD);
    open_file(&migrated, DROPS_FIELD);
    require(!tr_replay_verify(replay, 75) && tr_replay_fidelity(replay) == TR_FIDELITY_EXACT, "the whole part differs");
    verify_all(replay);
    cr_assert_eq(tr_replay_fidelity(replay), TR_FIDELITY_UNCHECKED);
    memfile_free(&migrated);
}

/* A migrated replay carries mana past the keyframes, where playing the old one resets it. */
Test(patched_replay, gets_no_checksums_for_ticks_that_an_added_field_has_changed) {
    const uint32_t wanted = ADDS_FIELDS | MOVES_SYSTEM | TIRES;
    memfile migrated = migrate(wanted);
    open_file(&migrated, wanted);
    require_seek(20, TR_FIDELITY_EXACT);
    require_seek(45, TR_FIDELITY_DIVERGED);
    memfile_free(&migrated);
}

Test(patched_replay, a_value_that_only_rounds_to_the_recorded_one_is_a_divergence) {
    require_divergence(ADDS_FIELDS | OVERSHOOTS, 33, "tick 33 gives checksum");
}

static void require_verified_to(tr_tick tick, uint32_t wanted, tr_fidelity fidelity) {
    open_with(wanted);
    require(!tr_replay_verify(replay, tick) && tr_replay_fidelity(replay) == fidelity, "patches %x: fidelity %d",
            wanted, tr_replay_fidelity(replay));
}

Test(patched_replay, a_verification_that_stops_short_claims_nothing_that_it_has_not_compared) {
    require_verified_to(40, DROPS_FIELD, TR_FIDELITY_KEYFRAMES);
    require_verified_to(40, DROPS_FIELD | WALKS_FASTER, TR_FIDELITY_UNCHECKED);
    record(7);
    require_verified_to(33, 0, TR_FIDELITY_EXACT);
    require_verified_to(33, WALKS_FASTER, TR_FIDELITY_UNCHECKED);
}

Test(patched_replay, a_start_system_that_gives_way_to_another_system_is_only_bookkeeping) {
    static const uint32_t with_start = ADDS_START | STAYS_FIRST;
    recorded_match_free(&recording);
    first_version = patched_game(&with_start);
    recording = recorded_match_create(&(recorded_match_desc){&first_version, 12});
    require_verified(ADDS_SYSTEM, TR_FIDELITY_KEYFRAMES);
}

static void count_refusal(const tr_migration_note *note, void *count) {
    *(int *)count += note->refused;
}

Test(patched_replay, a_dry_run_lists_a_missing_command_beside_a_missing_field) {
    int refusals = 0;
    patches = DROPS_FIELD | FORGETS_LINE | DROPS_LEAP;
    game = patched_game(&patches);
    const tr_migrate_desc desc = {&game, memfile_io(&recording.memfile), .dry_run = true, count_refusal, &refusals};
    cr_assert_eq(tr_migrate_file(&desc, NULL), TR_ERR_MISMATCH);
    cr_assert_eq(refusals, 2);
}

static tr_status play_and_migrate(heap *memory) {
    memfile migrated = {0};
    tr_error error;
    tr_status status = tr_migrate_file(&(tr_migrate_desc){&game, memfile_io(&recording.memfile), memfile_io(&migrated),
                                                          .allocator = heap_allocator(memory)},
                                       &error);
    memfile_free(&migrated);
    const tr_replay_desc desc = {memfile_io(&recording.memfile), &game, .allocator = heap_allocator(memory)};
    tr_replay *opened = status ? NULL : tr_replay_open(&desc, &error);
    status = opened ? tr_replay_seek(opened, 7) : error.status;
    tr_replay_close(opened);
    return status;
}

Test(patched_replay, survives_the_failure_of_any_allocation) {
    recorded_match_free(&recording);
    recording = recorded_match_create(&(recorded_match_desc){&first_version, 9, .record = {.file.uncompressed = true}});
    for (size_t i = 0; i < 2; i++) {
        heap memory = {.fill = 0xA5};
        patches = i ? RESCALES : ADDS_FIELDS | ADDS_SYSTEM;
        game = patched_game(&patches);
        cr_assert_eq(play_and_migrate(&memory), TR_OK);
        for (uint64_t failing = 1; failing <= memory.allocations; failing++) {
            heap short_memory = {.fill = 0xA5, .fail_from = failing, .recovers = true};
            const tr_status status = play_and_migrate(&short_memory);
            require((!status || status == TR_ERR_NO_MEMORY) && short_memory.bytes == 0, "allocation %d gives %s",
                    (int)failing, tr_status_name(status));
        }
    }
}
