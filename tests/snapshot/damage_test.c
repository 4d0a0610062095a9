/* Files that are cut, flipped, foreign or lying. */
#include "arena.h"
#include "model/random_game.h"
#include "support/chunk_editor.h"
#include "support/heap.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/tally.h"

#include <stdio.h>
#include <string.h>

/* A chunk may be a mebibyte, and a world with its history takes some more. */
enum { TICKS = 24, MODEST = 4 << 20 };

static recorded_match sample;
static memfile *const file = &sample.memfile;

static void record_sample(void) {
    sample = recorded_match_create(
        &(recorded_match_desc){.ticks = TICKS, .record = {.keyframe_interval = 10, .flush_interval = 4}});
}

static void free_sample(void) {
    recorded_match_free(&sample);
}

TestSuite(damage, .init = record_sample, .fini = free_sample);

static tr_replay_desc with_game(void) {
    return (tr_replay_desc){.file = memfile_io(file), .game = sample.game};
}

/* Where the chunks that lie wholly before `offset` end, and their last tick. False if they hold no state. */
static bool whole_before(size_t offset, size_t *end, tr_tick *tick) {
    for (*end = FILE_HEADER; chunk_editor_next(file, *end) <= offset; *end = chunk_editor_next(file, *end)) {
        *tick = chunk_editor_get(file, *end + CHUNK_TICK, 8);
    }
    return *end > chunk_editor_find(file, PART_STATE, 0);
}

static void require_cut_at(const tr_replay_desc *desc, size_t end, tr_tick tick) {
    tr_replay *replay = must_open(desc);
    const tr_replay_info info = tr_replay_get_info(replay);
    require(info.cut && info.usable_size == end && info.last_tick == tick, "it should be cut at byte %zu", end);
    require_equal(verify_all(replay), sample.checksums[tick]);
    require_equal(seek_to(replay, tick / 2), sample.checksums[tick / 2]);
    tr_replay_close(replay);
}

Test(damage, a_replay_cut_at_any_byte_opens_up_to_its_last_whole_chunk) {
    for (size_t size = 1; size < file->size; size++) {
        memfile cut = {.bytes = file->bytes, .size = size};
        size_t end = 0;
        tr_tick tick = 0;
        for (uint32_t trust = 0; trust < 2; trust++) {
            const tr_replay_desc desc = {.file = memfile_io(&cut), .game = sample.game, .trust_index = trust};
            if (whole_before(size, &end, &tick)) {
                require_cut_at(&desc, end, tick);
            } else {
                require_unopened(&desc, TR_ERR_DAMAGED, "cut short");
            }
        }
    }
}

Test(damage, any_flipped_byte_is_refused_with_its_chunk) {
    for (size_t at = 0; at < file->size; at++) {
        size_t chunk = 0;
        tr_tick tick = 0;
        char words[64];
        whole_before(at, &chunk, &tick);
        (void)snprintf(words, sizeof words, "chunk at offset %zu ", chunk);
        for (uint32_t bit = 1; bit < 256; bit <<= 7) {
            file->bytes[at] ^= bit;
            tr_error error;
            require(!tr_replay_open(&(tr_replay_desc){.file = memfile_io(file)}, &error), "byte %zu got through", at);
            require(at < FILE_HEADER ? error.status == TR_ERR_FORMAT || error.status == TR_ERR_DAMAGED
                                     : error_is(&error, TR_ERR_DAMAGED, words),
                    "byte %zu: %s", at, error.message);
            file->bytes[at] ^= bit;
        }
    }
}

Test(damage, salvage_opens_as_far_as_any_flipped_byte) {
    tr_replay_desc desc = with_game();
    desc.salvage = true;
    for (size_t at = FILE_HEADER; at < file->size; at++) {
        size_t end = 0;
        tr_tick tick = 0;
        const bool usable = whole_before(at, &end, &tick);
        file->bytes[at] ^= 0x10;
        if (usable) {
            require_cut_at(&desc, end, tick);
        } else {
            require_unopened(&desc, TR_ERR_DAMAGED, "checksum");
        }
        file->bytes[at] ^= 0x10;
    }
}

Test(damage, a_trusted_index_finds_any_flipped_byte_when_it_is_reached_and_leaves_the_world_whole) {
    tr_replay_desc desc = with_game();
    desc.trust_index = true;
    const size_t from = chunk_editor_find(file, PART_TICKS, 0);
    const size_t to = chunk_editor_find(file, PART_INDEX, 0);
    const size_t last_keyframe = chunk_editor_find(file, PART_STATE, 3);
    for (size_t at = from; at < to; at++) {
        file->bytes[at] ^= 0x10;
        tr_replay *replay = must_open(&desc);
        tr_world *world = tr_replay_world(replay);
        require_equal(tr_replay_verify(replay, TICKS), TR_ERR_DAMAGED);
        require_equal(checksum_now(world), sample.checksums[tr_now(world)]);
        tr_snapshot *beyond = tr_replay_keyframe(replay, TICKS);
        require_equal(beyond != NULL, at < last_keyframe);
        tr_snapshot_destroy(beyond);
        tr_replay_close(replay);
        file->bytes[at] ^= 0x10;
    }
}

Test(damage, salvage_keeps_the_ticks_of_a_crash_that_left_zeros_after_them) {
    const size_t end = chunk_editor_find(file, PART_TICKS, 2);
    tr_replay_desc desc = with_game();
    memset(file->bytes + end, 0, file->size - end);
    require_unopened(&desc, TR_ERR_DAMAGED, "checksum");
    desc.salvage = desc.trust_index = true;
    require_cut_at(&desc, end, 8);
}

Test(damage, empty_and_foreign_files_are_named_as_such) {
    const char *const cases[][2] = {{"", "is empty"},
                                    {"x", "not a treering"},
                                    {"\x89PNG\r\n\x1a\n and a picture", "not a treering"},
                                    {"\x89TRING\n and what a text transfer left", "text mode"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memfile t = {.bytes = (uint8_t *)cases[i][0], .size = strlen(cases[i][0])};
        require_unopened(&(tr_replay_desc){.file = memfile_io(&t)}, TR_ERR_FORMAT, cases[i][1]);
    }
}

Test(damage, a_newer_format_or_codec_is_named_as_such) {
    const tr_replay_desc desc = with_game();
    const size_t chunk = chunk_editor_find(file, PART_TICKS, 1);
    file->bytes[chunk + CHUNK_CODEC] = 9;
    chunk_editor_seal(file, chunk);
    require_unopened(&desc, TR_ERR_FORMAT, "codec");
    chunk_editor_put(file, FILE_FORMAT, 2, 2);
    chunk_editor_seal_header(file);
    require_unopened(&desc, TR_ERR_FORMAT, "format 2, which is newer");
}

Test(damage, an_unknown_part_is_skipped_only_if_it_is_optional) {
    const size_t chunk = chunk_editor_find(file, PART_STATE, 1);
    file->size = chunk_editor_find(file, PART_INDEX, 0);
    const tr_replay_desc desc = with_game();
    file->bytes[chunk] = 100;
    chunk_editor_seal(file, chunk);
    require_unopened(&desc, TR_ERR_DAMAGED, "out of place");
    file->bytes[chunk] = 200;
    chunk_editor_seal(file, chunk);
    require_cut_at(&desc, file->size, TICKS);
}

Test(damage, bytes_after_the_end_are_refused) {
    memfile_append(file, "more", 4);
    require_unopened(&(tr_replay_desc){.file = memfile_io(file)}, TR_ERR_DAMAGED, "not where the file ends");
}

static void define_with_another_field(tr_world *world, void *context) {
    (void)context;
    tr_type_desc desc = {TR_STRUCT(Tally), .fields = {TR_FIELD(Tally, mix), TR_FIELD(Tally, presses)}};
    desc.fields[1].kind = TR_KIND_I32;
    tr_register(world, &desc);
}

Test(damage, another_games_file_is_refused_with_what_differs) {
    tr_game game = arena_game;
    const tr_replay_desc desc = {.file = memfile_io(file), .game = &game};
    require_unopened(&desc, TR_ERR_MISMATCH, "of the game 'tally', not 'arena'");
    game = tally_game;
    game.define = define_with_another_field;
    require_unopened(&desc, TR_ERR_MISMATCH, "the file has Tally.presses as uint32_t, but the game as int32_t");
    game = tally_game;
    game.input.fields[0].name = "quantity";
    require_unopened(&desc, TR_ERR_MISMATCH, "the file has (input).amount, but the game does not");
}

Test(damage, a_read_that_fails_is_reported_and_can_be_tried_again) {
    const tr_replay_desc desc = with_game();
    tr_replay *replay = must_open(&desc);
    file->unreadable = true;
    require_unopened(&desc, TR_ERR_IO, "read callback failed");
    require_equal(tr_replay_seek(replay, TICKS), TR_ERR_IO);
    file->unreadable = false;
    require_equal(verify_all(replay), sample.checksums[TICKS]);
    tr_replay_close(replay);
}

Test(damage, a_chunk_size_that_lies_under_valid_checksums_allocates_little) {
    const uint32_t lies[] = {0, 1, (1 << 20) + 1, INT32_MAX, UINT32_MAX};
    for (size_t chunk = FILE_HEADER; chunk < file->size; chunk = chunk_editor_next(file, chunk)) {
        for (size_t i = 0; i < 3 * COUNT_OF(lies); i++) {
            heap h = {0};
            memfile t = {0};
            tr_error error;
            memfile_append(&t, file->bytes, file->size);
            chunk_editor_put(&t, chunk + CHUNK_STORED, i % 3 == 0 ? 0 : 4, lies[i / 3]);
            chunk_editor_put(&t, chunk + CHUNK_SIZE, i % 3 == 1 ? 0 : 4, lies[i / 3]);
            chunk_editor_seal(&t, chunk);
            tr_replay *replay = tr_replay_open(
                &(tr_replay_desc){.file = memfile_io(&t), .game = sample.game, .allocator = heap_allocator(&h)},
                &error);
            require(!replay && error.status == TR_ERR_DAMAGED, "lie %zu at %zu: %s", i, chunk, error.message);
            require(h.peak < MODEST && h.bytes == 0, "it took %zu bytes", h.peak);
            memfile_free(&t);
        }
    }
}

Test(damage, a_size_past_the_end_of_a_finished_file_is_not_taken_for_a_cut) {
    const size_t chunk = chunk_editor_find(file, PART_TICKS, 2);
    tr_replay_desc desc = with_game();
    chunk_editor_put(file, chunk + CHUNK_STORED, 4, 1 << 20);
    chunk_editor_put(file, chunk + CHUNK_SIZE, 4, 1 << 20);
    chunk_editor_seal(file, chunk);
    require_unopened(&desc, TR_ERR_DAMAGED, "runs past the end");
    desc.salvage = true;
    require_cut_at(&desc, chunk, 8);
}

Test(damage, a_keyframe_that_does_not_decompress_to_its_size_leaves_the_world_as_it_was) {
    recorded_match t =
        recorded_match_create(&(recorded_match_desc){.game = &arena_game, .ticks = 20, .record.keyframe_interval = 10});
    const size_t chunk = chunk_editor_find(&t.memfile, PART_STATE, 1);
    cr_assert_eq(t.memfile.bytes[chunk + CHUNK_CODEC], 1);
    chunk_editor_put(&t.memfile, chunk + CHUNK_SIZE, 4, 1 << 20);
    chunk_editor_seal(&t.memfile, chunk);
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile), .game = t.game, .history = 1});
    require_equal(tr_replay_seek(replay, 15), TR_ERR_DAMAGED);
    require_error(tr_replay_error(replay), TR_ERR_DAMAGED, "stated size");
    require_equal(checksum_now(tr_replay_world(replay)), t.checksums[0]);
    tr_replay_close(replay);
    recorded_match_free(&t);
}

Test(damage, verifying_finds_a_keyframe_whose_stored_checksum_is_wrong) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = 6, .record.file.uncompressed = true});
    const size_t chunk = chunk_editor_find(&t.memfile, PART_STATE, 1);
    t.memfile.bytes[chunk + CHUNK_HEADER] ^= 1;
    chunk_editor_seal(&t.memfile, chunk);
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t.memfile), .game = t.game});
    require_equal(tr_replay_verify(replay, 6), TR_ERR_DIVERGED);
    require_error(tr_replay_error(replay), TR_ERR_DIVERGED, "tick 6 differs from its keyframe");
    tr_replay_close(replay);
    recorded_match_free(&t);
}

static bool go_on_with_node(const tr_walk_node *node, void *user) {
    return node != user;
}

static bool go_on_with_value(const tr_walk_value *value, void *user) {
    return value != user;
}

/* Does all that a tool would with a file that may say anything. */
static tr_status use(memfile *t, const tr_game *game, bool trust_index) {
    heap h = {0};
    tr_error error = {0};
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){memfile_io(t), game, .history = 2, .trust_index = trust_index,
                                                         .allocator = heap_allocator(&h)},
                                       &error);
    if (replay) {
        const tr_replay_info info = tr_replay_get_info(replay);
        for (uint32_t i = 0; i < info.keyframe_count && !error.status; i++) {
            tr_snapshot *keyframe = tr_replay_keyframe(replay, info.keyframes[i]);
            error.status = keyframe ? tr_snapshot_walk(keyframe, go_on_with_node, go_on_with_value, NULL, NULL)
                                    : tr_replay_error(replay)->status;
            tr_snapshot_destroy(keyframe);
        }
        tr_parting parting;
        error.status = error.status ? error.status
                       : game       ? tr_replay_verify(replay, info.last_tick)
                                    : tr_replay_compare(replay, replay, &parting);
    }
    tr_replay_close(replay);
    require(h.peak < MODEST && h.bytes == 0, "it took %zu bytes, and kept %zu", h.peak, h.bytes);
    return error.status;
}

Test(damage, a_number_may_be_padded_to_ten_bytes_but_not_exceed_64_bits) {
    const size_t chunk = chunk_editor_find(file, PART_TICKS, 0);
    const size_t body = chunk + CHUNK_HEADER;
    for (uint8_t top = 0; top <= 2; top += 2) {
        const uint8_t first_tick[] = {0x81, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, top};
        memfile t = {0};
        memfile_append(&t, file->bytes, body);
        memfile_append(&t, first_tick, sizeof first_tick);
        memfile_append(&t, file->bytes + body + 1, chunk_editor_next(file, chunk) - body - 1);
        chunk_editor_put(&t, chunk + CHUNK_STORED, 4, t.size - body);
        chunk_editor_put(&t, chunk + CHUNK_SIZE, 4, t.size - body);
        chunk_editor_seal(&t, chunk);
        require_equal(use(&t, sample.game, false), top ? TR_ERR_DAMAGED : TR_OK);
        memfile_free(&t);
    }
}

/* Writes a lie of a few bytes, which may be a huge varint or a long count, and makes the checksums agree. */
static tr_status use_with_lie(const recorded_match *t, size_t chunk, size_t at, uint64_t lie, size_t size,
                              uint32_t way) {
    memfile copy = {0};
    memfile_append(&copy, t->memfile.bytes, t->memfile.size);
    chunk_editor_put(&copy, at, at + size <= copy.size ? size : 1, lie);
    chunk_editor_seal(&copy, chunk);
    const tr_status status = use(&copy, way & 1 ? t->game : NULL, way & 2);
    memfile_free(&copy);
    return status;
}

Test(damage, a_lie_at_any_byte_under_valid_checksums_does_no_harm) {
    recorded_match t = recorded_match_create(
        &(recorded_match_desc){.ticks = 6, .record = {.file.uncompressed = true, .keyframe_interval = 4}});
    uint32_t refused = 0;
    for (size_t chunk = FILE_HEADER; chunk < t.memfile.size; chunk = chunk_editor_next(&t.memfile, chunk)) {
        for (size_t at = chunk; at < chunk_editor_next(&t.memfile, chunk); at++) {
            for (uint32_t way = 0; way < 4; way++) {
                refused += use_with_lie(&t, chunk, at, 0x07FFFFFF, 4, way) == TR_ERR_DAMAGED;
                refused += use_with_lie(&t, chunk, at, t.memfile.bytes[at] ^ (1U << at % 3), 1, way) == TR_ERR_DAMAGED;
            }
        }
    }
    cr_assert_gt(refused, t.memfile.size);
    recorded_match_free(&t);
}

Test(damage, random_lies_in_random_games_do_no_harm) {
    static random_game g;
    uint32_t played = 0;
    for (uint64_t seed = 1; seed <= seed_count(4); seed++) {
        random_game_make(&g, seed);
        recorded_match t =
            recorded_match_create(&(recorded_match_desc){&g.game, 12, .record = {.file.uncompressed = true}});
        tr_rng rng = tr_rng_seed(seed, 0);
        for (uint32_t round = 0; round < 150; round++) {
            const size_t chunk = chunk_editor_find(&t.memfile, (uint8_t)(PART_GAME + round % 3), 0);
            const size_t at = chunk + tr_rng_below(&rng, (uint32_t)(chunk_editor_next(&t.memfile, chunk) - chunk));
            const uint64_t lie = t.memfile.bytes[at] ^ 1U << tr_rng_below(&rng, 8);
            played += use_with_lie(&t, chunk, at, lie, 1, round % 3 > 0) == TR_ERR_DIVERGED;
        }
        recorded_match_free(&t);
    }
    cr_assert_gt(played, 0);
}
