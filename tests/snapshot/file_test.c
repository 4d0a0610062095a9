#include "arena.h"
#include "model/random_game.h"
#include "snapshot/src/files/state.h"
#include "support/chunk_editor.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

TestSuite(file, .init = scratch_enter, .fini = scratch_leave);

static void must_save(const tr_snapshot *snapshot, tr_file file) {
    tr_error error;
    require(!tr_snapshot_save(snapshot, &file, &error), "%s", error.message);
}

static tr_snapshot *must_read(tr_file file) {
    tr_error error;
    tr_snapshot *snapshot = tr_snapshot_open(&file, NULL, &error);
    require(snapshot, "%s", error.message);
    return snapshot;
}

static void require_unread(tr_file file, tr_status status, const char *words) {
    tr_error error;
    require(!tr_snapshot_open(&file, NULL, &error), "it opened, in place of failing with '%s'", words);
    require_error(&error, status, words);
}

/* Returns the size of the file. */
static size_t copy_through_a_file(tr_world *from, tr_world *to, bool uncompressed) {
    memfile t = {0};
    tr_file file = memfile_io(&t);
    file.uncompressed = uncompressed;
    tr_snapshot *saved = must_snapshot(from);
    must_save(saved, file);
    tr_snapshot *read = must_read(memfile_io(&t));
    require_ok(to, tr_snapshot_load(to, read, NULL, 0));
    require_equal(checksum_now(to), checksum_now(from));
    require_equal(tr_snapshot_checksum(read), checksum_now(from));
    const size_t size = t.size;
    tr_snapshot_destroy(saved);
    tr_snapshot_destroy(read);
    memfile_free(&t);
    return size;
}

Test(file, carries_a_world_that_plays_on_as_the_original_does) {
    static random_game g;
    for (uint64_t seed = 1; seed <= seed_count(20); seed++) {
        random_game_make(&g, seed);
        const tr_game *game = seed <= 2 ? &arena_game : &g.game;
        tr_world *original = must_start(game, 0, NULL);
        tr_world *copy = must_start(game, 0, NULL);
        play_bots(original, game, seed, 30);
        copy_through_a_file(original, copy, seed % 2);
        play_bots(original, game, seed, 30);
        play_bots(copy, game, seed, 30);
        require_equal(checksum_now(copy), checksum_now(original));
        tr_world_destroy(original);
        tr_world_destroy(copy);
    }
}

static bool note_depth(const tr_walk_node *node, void *user) {
    *(uint32_t *)user = node->depth;
    return true;
}

Test(file, carries_a_deep_tree_of_several_chunks_and_compresses_it) {
    tr_world *world = sandbox_create(NULL);
    tr_world *copy = sandbox_create(NULL);
    tr_id parent = tr_scene(world);
    for (int32_t i = 0; i < 30000; i++) {
        parent = must_add_child(world, parent, UNIT, i);
    }
    const size_t raw = copy_through_a_file(world, copy, true);
    cr_assert_gt(raw, 1 << 20);
    cr_assert_lt(copy_through_a_file(world, copy, false), raw / 2);
    uint32_t depth = 0;
    tr_snapshot *snapshot = must_snapshot(copy);
    cr_assert(!tr_snapshot_walk(snapshot, note_depth, NULL, &depth, NULL) && depth == 29999);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
    tr_world_destroy(copy);
}

/* Units 1 and 2, with those keys. Each has a Head, and the first Head has a Hat as its child. */
static tr_world *family(void) {
    tr_world *world = sandbox_create(NULL);
    for (int32_t key = 1; key <= 2; key++) {
        const tr_id unit =
            must_create(world, &(tr_node_desc){.type = UNIT, .key = (uint64_t)key, .value = &(Number){key}});
        const tr_id head = must_add_component(world, unit, HEAD, 10 * key);
        if (key == 1) {
            must_add_child(world, head, HAT, -5);
        }
    }
    return world;
}

static tr_snapshot *family_snapshot(void) {
    tr_world *world = family();
    tr_snapshot *snapshot = must_snapshot(world);
    tr_world_destroy(world);
    return snapshot;
}

Test(file, carries_chosen_types_which_load_as_values) {
    memfile t = {0};
    tr_world *world = family();
    const tr_id unit = tr_find_child(world, tr_scene(world), UNIT, 2);
    tr_snapshot *heads = tr_snapshot_take(world, 0, &HEAD, 1);
    must_save(heads, memfile_io(&t));
    set_number(world, unit, UNIT, 7);
    set_number(world, unit, HEAD, 7);
    tr_snapshot *read = must_read(memfile_io(&t));
    require_ok(world, tr_snapshot_load(world, read, NULL, 0));
    cr_assert(number_of(world, unit, UNIT) == 7 && number_of(world, unit, HEAD) == 20);
    tr_snapshot_destroy(heads);
    tr_snapshot_destroy(read);
    tr_world_destroy(world);
    memfile_free(&t);
}

static bool write_node(const tr_walk_node *node, void *user) {
    char text[128];
    const int size = snprintf(text, sizeof text, " %" PRIu32 "%c%s[%" PRIu64 "]", node->depth,
                              node->role == TR_COMPONENT ? '.' : '/', node->type_name, node->key);
    memfile_append(user, text, (size_t)size);
    return node->key != 2;
}

static bool write_value(const tr_walk_value *value, void *user) {
    char text[128];
    memfile_append(user, text, (size_t)snprintf(text, sizeof text, "%s=%s", value->field, value->text));
    return true;
}

Test(file, is_walked_depth_first_without_a_world_until_told_to_stop) {
    memfile text = {0};
    tr_snapshot *saved = family_snapshot();
    must_save(saved, (tr_file){"a"});
    tr_snapshot *read = must_read((tr_file){"a"});
    require_equal(tr_snapshot_walk(read, write_node, write_value, &text, NULL), TR_OK);
    cr_assert_str_eq((char *)text.bytes, " 0/Unit[1]n=1 1.Head[0]n=10 2/Hat[0]n=-5 0/Unit[2]");
    tr_snapshot_destroy(saved);
    tr_snapshot_destroy(read);
    memfile_free(&text);
}

Test(file, is_refused_if_cut_or_flipped_at_any_byte) {
    memfile t = {0};
    tr_snapshot *snapshot = family_snapshot();
    must_save(snapshot, memfile_io(&t));
    for (size_t at = 1; at < t.size; at++) {
        require_unread(memfile_io(&(memfile){.bytes = t.bytes, .size = at}), TR_ERR_DAMAGED, "cut short");
        t.bytes[at] ^= 4;
        require_unread(memfile_io(&t), at < FILE_FORMAT + 2 ? TR_ERR_FORMAT : TR_ERR_DAMAGED, "the file");
        t.bytes[at] ^= 4;
    }
    tr_snapshot_destroy(snapshot);
    memfile_free(&t);
}

Test(file, must_be_a_snapshot_in_a_regular_file) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = 1});
    require_unread(memfile_io(&t.memfile), TR_ERR_FORMAT, "a replay, not a snapshot");
    require_unread((tr_file){"absent"}, TR_ERR_IO, "'absent': No such file");
    require_unread((tr_file){"."}, TR_ERR_IO, "not a regular file");
    require_unread((tr_file){0}, TR_ERR_INVALID, "path or a read callback");
    recorded_match_free(&t);
}

static tr_record *row(const tr_snapshot *snapshot, tr_type type, uint32_t number) {
    return &snapshot->tables[type.number]->records[number];
}

/* The writer believes what it is given, so it seals the flaw with valid checksums. */
static void require_flaw(tr_snapshot *crafted, const char *words) {
    memfile t = {0};
    must_save(crafted, memfile_io(&t));
    require_unread(memfile_io(&t), TR_ERR_DAMAGED, words);
    tr_snapshot_destroy(crafted);
    memfile_free(&t);
}

Test(file, is_refused_with_a_cycle) {
    tr_snapshot *s = family_snapshot();
    row(s, UNIT, 0)->parent = row(s, HAT, 0)->id;
    require_flaw(s, "cycle");
    s = family_snapshot();
    row(s, HAT, 0)->parent = row(s, HAT, 0)->id;
    require_flaw(s, "cycle");
}

Test(file, is_refused_with_an_orphan) {
    const uint64_t parents[] = {0, 2, UINT64_MAX, tr_id_make(0, UNIT.number, 5).bits, tr_id_make(1, 0, 1).bits};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        tr_snapshot *s = family_snapshot();
        row(s, HAT, 0)->parent.bits = parents[i];
        require_flaw(s, "without a parent");
    }
}

Test(file, is_refused_with_a_duplicate_id_key_or_component) {
    tr_snapshot *s = family_snapshot();
    row(s, UNIT, 1)->id = row(s, UNIT, 0)->id;
    require_flaw(s, "two nodes with one id");
    s = family_snapshot();
    row(s, UNIT, 1)->place.key = 1;
    require_flaw(s, "duplicate key or component");
    s = family_snapshot();
    row(s, HEAD, 1)->parent = row(s, UNIT, 0)->id;
    require_flaw(s, "duplicate key or component");
}

Test(file, is_refused_with_a_node_that_no_world_could_have) {
    tr_snapshot *s = family_snapshot();
    row(s, HAT, 0)->id = tr_id_make(0, 900, 1);
    require_flaw(s, "another type or location");
    s = family_snapshot();
    row(s, HAT, 0)->meta.flags = TR_IS_DISPOSED;
    require_flaw(s, "impossible flag");
    s = family_snapshot();
    row(s, HAT, 0)->place.tick = 1;
    require_flaw(s, "impossible flag, owner or tick");
}

Test(file, of_another_game_leaves_the_world_untouched) {
    tr_world *world = must_start(&arena_game, 0, NULL);
    const uint64_t before = checksum_now(world);
    tr_snapshot *saved = family_snapshot();
    must_save(saved, (tr_file){"a"});
    tr_snapshot *read = must_read((tr_file){"a"});
    require_refusal(world, tr_snapshot_load(world, read, NULL, 0), TR_ERR_MISMATCH, "has 0 seats, but the world 2");
    require_equal(checksum_now(world), before);
    tr_snapshot_destroy(saved);
    tr_snapshot_destroy(read);
    tr_world_destroy(world);
}

Test(file, reports_a_full_disk) {
    tr_error error;
    memfile t = {.room = 100};
    const tr_file failing = memfile_io(&t);
    tr_snapshot *snapshot = family_snapshot();
    cr_assert(tr_snapshot_save(snapshot, &(tr_file){"/dev/full"}, &error));
    require_error(&error, TR_ERR_IO, "cannot write '/dev/full': No space");
    require_equal(tr_snapshot_save(snapshot, &failing, NULL), TR_ERR_IO);
    tr_snapshot_destroy(snapshot);
    memfile_free(&t);
}

Test(file, replaces_an_old_one_wholly_or_not_at_all) {
    tr_snapshot *snapshot = family_snapshot();
    memfile_save(&(memfile){.bytes = (uint8_t *)"old", .size = 3}, "a");
    struct rlimit usual;
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    tr_status status = TR_ERR_IO;
    rlim_t room = 0;
    for (; status; room += 16) {
        memfile held = memfile_load("a");
        require(strcmp((char *)held.bytes, "old") == 0 && status == TR_ERR_IO, "a failure harmed the old file");
        memfile_free(&held);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
        status = tr_snapshot_save(snapshot, &(tr_file){"a"}, NULL);
        setrlimit(RLIMIT_FSIZE, &usual);
        require(!file_exists("a.1.part"), "the partial file is still there");
    }
    tr_snapshot *read = must_read((tr_file){"a"});
    cr_assert(room > 100 && tr_snapshot_checksum(read) == tr_snapshot_checksum(snapshot));
    tr_snapshot_destroy(read);
    tr_snapshot_destroy(snapshot);
}
