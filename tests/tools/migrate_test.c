/* `migrate`, and `verify` with a patched game. */
#include "support/chunk_editor.h"
#include "support/command.h"
#include "support/expect.h"
#include "support/patched.h"
#include "support/recorded_match.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void set_up(void) {
    static const uint32_t unpatched = 0;
    const tr_game game = patched_game(&unpatched);
    scratch_enter();
    cr_assert_eq(symlink(PATCHED_GAME, "game.so"), 0);
    recorded_match t = recorded_match_create(&(recorded_match_desc){&game, 100, .record = {.keyframe_interval = 25}});
    memfile_save(&t.memfile, "old.replay");
    tr_replay *replay = recorded_match_open(&t);
    tr_snapshot *last = tr_replay_keyframe(replay, 100);
    cr_assert_eq(tr_snapshot_save(last, &(tr_file){"old.save"}, NULL), TR_OK);
    tr_snapshot_destroy(last);
    tr_replay_close(replay);
    recorded_match_free(&t);
}

TestSuite(migrate, .init = set_up, .fini = scratch_leave);

static void use(uint32_t patches) {
    char text[16];
    (void)snprintf(text, sizeof text, "%u", patches);
    setenv("PATCHES", text, 1);
}

static void require_same_file(const char *path, memfile *expected) {
    memfile actual = memfile_load(path);
    cr_assert(actual.size == expected->size && memcmp(actual.bytes, expected->bytes, actual.size) == 0);
    memfile_free(&actual);
    memfile_free(expected);
}

Test(migrate, writes_a_save_of_the_new_version_and_leaves_the_old_one) {
    memfile before = memfile_load("old.save");
    use(ADDS_FIELDS);
    require_command("migrate old.save new.save --game game.so", 0, "Wrote new.save.");
    require_command("info new.save", 0, "version 2");
    require_command("dump new.save", 0, "mana");
    require_command("migrate new.save newer.save --game game.so", 0, "no type or field had to change");
    require_same_file("old.save", &before);
}

Test(migrate, a_dry_run_lists_the_changes_and_writes_nothing) {
    use(ADDS_FIELDS | ADDS_COMPONENT | RENUMBERS);
    const command_result result = require_command("migrate old.replay new --dry-run --game game.so", 0, "Nothing was");
    const char *const lines[] = {"Hero.mana is added, as zero\n",
                                 "Hero.x is widened from int32_t to int64_t\n",
                                 "Hero has its fields in another order\n",
                                 "Hero is renumbered from 1 to 4",
                                 "(input).crouch is added",
                                 "Leap.distance is widened",
                                 "Trail is added\n",
                                 "the game does not reproduce the recording"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        cr_assert(strstr(result.out, lines[i]), "'%s' is not in:\n%s", lines[i], result.out);
    }
    cr_assert_not(file_exists("new"));
    json_t *report = require_report("migrate old.save --dry-run --game game.so --json", 0);
    require_members(report, "{\"migrates\": true, \"written\": false}");
    require_members(json_array_get(json_object_get(report, "changes"), 0),
                    "{\"type\": \"(input)\", \"refused\": false}");
    json_decref(report);
}

Test(migrate, a_refusal_gives_the_line_to_add_and_leaves_no_file) {
    use(DROPS_FIELD | FORGETS_LINE);
    require_command("migrate old.save new --game game.so", 1,
                    "{\"Hero\", \"steps\", .removed = true, .before_version = 2}");
    require_command("migrate old.replay new --game game.so", 1, "old.replay cannot be migrated");
    cr_assert_str_eq(run_shell("ls").out, "game.so\nold.replay\nold.save\n");
}

Test(migrate, replaces_nothing) {
    memfile before = memfile_load("old.save");
    use(ADDS_FIELDS);
    require_command("migrate old.save old.save --game game.so", 2, "are the same file");
    require_command("migrate old.replay old.save --game game.so", 2, "'old.save' exists");
    require_command("migrate old.save --game game.so", 2, "needs NEW");
    require_command("migrate old.save new", 2, "name its game with --game");
    require_command("migrate missing new --game game.so", 2, "missing");
    require_same_file("old.save", &before);
}

Test(migrate, a_migrated_replay_verifies_exactly) {
    use(ADDS_FIELDS | ADDS_SYSTEM);
    require_command("migrate old.replay new.replay --game game.so", 0, "Wrote");
    require_command("verify new.replay --game game.so", 0, "come out as recorded");
}

Test(migrate, verify_says_when_only_bookkeeping_differs) {
    use(ADDS_SYSTEM);
    require_command("verify old.replay --game game.so", 0, "every value is as recorded, and only bookkeeping differs");
    use(MOVES_SYSTEM);
    json_t *report = require_report("verify old.replay --game game.so --json", 0);
    require_members(report, "{\"verified\": true, \"fidelity\": \"values\"}");
    json_decref(report);
    use(DROPS_FIELD);
    require_command("verify old.replay --game game.so", 0, "as recorded at each keyframe");
    use(ADDS_SYSTEM | WALKS_FASTER);
    cr_assert_null(strstr(require_command("verify old.replay --game game.so", 1, "/Hero[1] x:").out, "rank"));
    require_command("dump old.replay --tick 40 --game game.so", 1, "");
}

/* Its state claims to be 300 MiB, in chunks that are sound as far as their headers go. */
static void write_bomb(const char *path) {
    memfile bomb = memfile_load("old.save");
    const uint8_t chunk[CHUNK_HEADER + 1] = {PART_STATE, 1, 1};
    bomb.size = chunk_editor_find(&bomb, PART_STATE, 0);
    for (int i = 0; i < 300; i++) {
        const size_t at = bomb.size;
        memfile_append(&bomb, chunk, sizeof chunk);
        chunk_editor_put(&bomb, at + CHUNK_STORED, 4, 1);
        chunk_editor_put(&bomb, at + CHUNK_SIZE, 4, 1 << 20);
        chunk_editor_seal(&bomb, at);
    }
    memfile_save(&bomb, path);
    memfile_free(&bomb);
}

Test(migrate, a_small_file_that_would_expand_past_the_limit_is_refused_before_it_is_expanded) {
    tr_error error;
    write_bomb("bomb");
    cr_assert_null(tr_snapshot_open(&(tr_file){"bomb"}, NULL, &error));
    require_error(&error, TR_ERR_LIMIT, "more than the limit of 268435456 bytes");
    cr_assert_null(tr_snapshot_open(&(tr_file){"bomb", .max_size = 1 << 30}, NULL, &error));
    require_error(&error, TR_ERR_DAMAGED, "cut short");
    require_command("info bomb", 2, "raise its max_size with --max-size");
    require_command("migrate bomb new --game game.so", 2, "--max-size");
    require_command("info bomb --max-size 1000", 2, "cut short");
}

/* Records the match of old.replay again, with a patched game. */
static void record_patched(uint32_t patches, uint64_t ticks, uint64_t seed, uint32_t keyframe_interval) {
    const tr_game game = patched_game(&patches);
    recorded_match t = recorded_match_create(
        &(recorded_match_desc){&game, ticks, seed, .record = {.keyframe_interval = keyframe_interval}});
    memfile_save(&t.memfile, "new.replay");
    recorded_match_free(&t);
    use(patches);
}

Test(migrate, diff_finds_two_versions_the_same_if_no_recorded_value_differs) {
    const uint32_t harmless[] = {ADDS_UNUSED_TYPE, ADDS_SYSTEM, ADDS_COMPONENT, DROPS_FIELD, ADDS_START | MOVES_SYSTEM};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        record_patched(harmless[i], 100, 0, 40);
        require_command("diff old.replay new.replay --game game.so", 0, "They are the same.");
        require_command("diff new.replay old.replay --game game.so", 0, "They are the same.");
    }
    record_patched(ADDS_UNUSED_TYPE, 90, 0, 40);
    require_command("diff old.replay new.replay --game game.so", 1, "They agree where they overlap");
    require_command("diff old.replay new.replay", 2, "only one side has the type Unused");
}

Test(migrate, diff_compares_inputs_and_commands_in_their_migrated_form) {
    use(ADDS_FIELDS);
    require_command("migrate old.replay new.replay --game game.so", 0, "Wrote");
    require_command("diff old.replay new.replay --game game.so", 0, "They are the same.");
    record_patched(ADDS_UNUSED_TYPE, 100, 7, 40);
    use(ADDS_UNUSED_TYPE | ADDS_FIELDS);
    require_command("diff old.replay new.replay --game game.so", 1, "step of seat");
}

Test(migrate, diff_names_the_tick_at_which_a_new_version_plays_differently) {
    record_patched(ADDS_UNUSED_TYPE | ADDS_SYSTEM | WALKS_FASTER, 100, 0, 40);
    require_command("diff old.replay new.replay --game game.so", 1, "The state first differs at tick 30,");
    require_command("diff new.replay old.replay --game game.so", 1, "/Hero[1] x:");
    record_patched(ADDS_UNUSED_TYPE | STUMBLES, 100, 0, 40);
    require_command("diff old.replay new.replay --game game.so", 1, "The state first differs at tick 33,");
    /* A dropped field makes the old checksums useless, so only the old replay's next keyframe shows it. */
    record_patched(DROPS_FIELD | WALKS_FASTER, 100, 0, 40);
    require_command("diff old.replay new.replay --game game.so", 1, "The state first differs at tick 50,");
}

Test(migrate, diff_with_a_game_that_reproduces_neither_side_claims_only_what_the_files_show) {
    record_patched(ADDS_UNUSED_TYPE, 90, 0, 40);
    use(ADDS_UNUSED_TYPE | FAILS);
    require_command("diff old.replay new.replay --game game.so", 1, "They agree where they overlap");
    record_patched(ADDS_UNUSED_TYPE | WALKS_FASTER, 100, 0, 40);
    use(ADDS_UNUSED_TYPE | STUMBLES | RENUMBERS);
    require_command("diff old.replay new.replay --game game.so", 1, "The state first differs at tick 100,");
    record_patched(ADDS_UNUSED_TYPE | WALKS_FASTER, 90, 0, 40);
    use(ADDS_UNUSED_TYPE | STUMBLES | RENUMBERS);
    require_command("diff old.replay new.replay --game game.so", 2, "cannot be compared after tick");
}

Test(migrate, check_passes_but_says_so_if_the_game_no_longer_reproduces_the_replay) {
    use(WALKS_FASTER);
    const command_result result =
        require_command("check --replay old.replay --game game.so", 0, "does not reproduce the recording: tick 30 ");
    cr_assert(strstr(result.out, "1 of 1 checks passed"));
    json_t *report = require_report("check --replay old.replay --game game.so --json", 0);
    require_members(report, "{\"passed\": true}");
    require_members(json_object_get(report, "divergence"), "{\"tick\": 30}");
    json_decref(report);
    report = require_report("check --replay old.replay --game game.so --ticks 29 --json", 0);
    require_members(report, "{\"divergence\": null}");
    json_decref(report);
    use(ADDS_SYSTEM);
    cr_assert_null(strstr(require_command("check --replay old.replay --game game.so", 0, "passed").out, "reproduce"));
}
