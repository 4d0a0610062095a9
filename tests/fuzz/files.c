/* The targets for snapshot and replay files. */
#include "file_builder.h"
#include "game.h"
#include "invariants.h"
#include "patched_game.h"
#include "sim/src/logic/commands.h"
#include "targets.h"

enum { TRUST_INDEX = 1, SALVAGE = 2, WITHOUT_GAME = 4 };
/* A few compressed bytes can hold a million ticks, and playing those would be no hang. */
enum { SEATS = 2, HISTORY = 4, MOST_TICKS = 24, MOST_KEYFRAMES = 4 };

static tr_world *start_game(const tr_game *game, heap *memory) {
    const tr_match_desc match = match_of(game, SEATS);
    const tr_allocator allocator = heap_allocator(memory);
    tr_error error;
    tr_world *world = tr_game_start(&match, HISTORY, &allocator, &error);
    require(world, "%s", error.message);
    return world;
}

static tr_world *must_start(heap *memory) {
    const tr_game game = game_with(NULL);
    return start_game(&game, memory);
}

static tr_snapshot *must_take(tr_world *world, const tr_type *types, size_t type_count) {
    tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world), types, type_count);
    require(snapshot, "%s", tr_world_error(world)->message);
    return snapshot;
}

/* A step may fail, as when the tree has a shape that a system did not declare, but then it fails in both. */
static void require_same_future(tr_world *world, tr_world *twin) {
    const tr_tick start = tr_now(world);
    const uint64_t checksum = checksum_now(world);
    require(checksum_now(twin) == checksum, "a loaded world saves to another checksum");
    for (int i = 0; i < HISTORY - 1; i++) {
        const tr_status status = game_step(world);
        require(game_step(twin) == status && checksum_now(twin) == checksum_now(world),
                "a saved world plays otherwise");
        require_ok(world, tr_present(world));
    }
    require_valid_world(world);
    require_ok(world, tr_rewind(world, start));
    require_ok(twin, tr_rewind(twin, start));
    require(checksum_now(world) == checksum, "a rewind does not bring the loaded state back");
    const Input truth[2 * SEATS] = {{1, true}, {2, false}, {3, false}, {4, true}};
    if (!tr_step(twin, truth) && !tr_step(twin, truth + SEATS) && !tr_step(world, NULL) && !tr_step(world, NULL)) {
        require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = start, .inputs = truth}));
        require(checksum_now(world) == checksum_now(twin), "a rollback differs from a straight run");
    }
}

static bool read_difference(const tr_difference *difference, void *user) {
    (void)user;
    require(difference->path[0] && difference->field[0] && difference->a && difference->b, "a difference is empty");
    return true;
}

static bool try_loading(const tr_snapshot *snapshot, heap *memory) {
    tr_world *world = must_start(memory);
    game_watch(world);
    require_ok(world, tr_present(world));
    tr_snapshot *first = must_take(world, NULL, 0);
    tr_diff(first, snapshot, read_difference, NULL, NULL);
    const bool loaded = !tr_snapshot_load(world, snapshot, NULL, 0);
    if (loaded) {
        require_valid_world(world);
        tr_snapshot *taken = must_take(world, NULL, 0);
        tr_snapshot *copy = must_copy_through_file(taken);
        tr_world *twin = must_start(memory);
        require_ok(twin, tr_snapshot_load(twin, copy, NULL, 0));
        require_same_future(world, twin);
        tr_world_destroy(twin);
        tr_snapshot_destroy(copy);
        tr_snapshot_destroy(taken);
    } else {
        require_explained(tr_world_error(world));
        require(checksum_now(world) == tr_snapshot_checksum(first), "a refused snapshot has changed the world");
    }
    tr_snapshot_destroy(first);
    tr_world_destroy(world);
    return loaded;
}

static void read_note(const tr_migration_note *note, void *user) {
    (void)user;
    require(note->type && note->field && note->text[0], "a note is empty");
}

/* Empty if the migration is refused. */
static memfile try_migrating(const tr_game *game, const tr_file *file, heap *memory) {
    memfile migrated = {0};
    tr_migrate_desc desc = {game, *file, memfile_io(&migrated), .on_note = read_note,
                            .allocator = heap_allocator(memory)};
    desc.to.uncompressed = true;
    tr_error error = {0};
    if (tr_migrate_file(&desc, &error)) {
        require_explained(&error);
        memfile_free(&migrated);
        return (memfile){0};
    }
    return migrated;
}

static bool load_into_patched(const tr_game *game, const tr_snapshot *snapshot, const tr_file *file, heap *memory) {
    tr_world *world = start_game(game, memory);
    const uint64_t before = checksum_now(world);
    const bool loaded = !tr_snapshot_load(world, snapshot, NULL, 0);
    const uint64_t after = checksum_now(world);
    memfile migrated = try_migrating(game, file, memory);
    if (!loaded) {
        require_explained(tr_world_error(world));
        require(after == before, "a refused migration has changed the world");
    }
    if (migrated.size > 0) {
        tr_error error = {0};
        const tr_file written = memfile_io(&migrated);
        tr_snapshot *copy = tr_snapshot_open(&written, NULL, &error);
        require(copy, "a migrated snapshot does not open: %s", error.message);
        require(!loaded || (!tr_snapshot_load(world, copy, NULL, 0) && checksum_now(world) == after),
                "a migrated file differs from a migrating load");
        tr_snapshot_destroy(copy);
    }
    tr_step(world, NULL);
    require_valid_world(world);
    memfile_free(&migrated);
    tr_world_destroy(world);
    return loaded;
}

bool fuzz_snapshot(uint8_t options, script s) {
    (void)options;
    heap memory = {.fill = 0xA5};
    const tr_allocator allocator = heap_allocator(&memory);
    memfile bytes = build_file(s);
    const tr_file file = memfile_io(&bytes);
    tr_error error = {0};
    tr_snapshot *snapshot = tr_snapshot_open(&file, &allocator, &error);
    bool loaded = false;
    if (snapshot) {
        require_valid_snapshot(snapshot);
        tr_snapshot_destroy(must_copy_through_file(snapshot));
        loaded = try_loading(snapshot, &memory);
        for (patch_kind patch = 0; patch < PATCH_KINDS; patch++) {
            const tr_game game = game_patched_by(patch);
            loaded &= load_into_patched(&game, snapshot, &file, &memory);
        }
    } else {
        require_explained(&error);
    }
    tr_snapshot_destroy(snapshot);
    memfile_free(&bytes);
    require_bounded(&memory);
    return loaded;
}

static bool succeeds(const tr_replay *replay, tr_status status) {
    if (status) {
        require_explained(tr_replay_error(replay));
    }
    return !status;
}

static tr_tick soon_after(const tr_replay_info *info, tr_tick tick, uint64_t ticks) {
    return info->last_tick - tick < ticks ? info->last_tick : tick + ticks;
}

static void read_without_world(tr_replay *replay, const tr_replay_desc *desc, const tr_replay_info *info) {
    for (uint32_t i = 0; i < info->keyframe_count && i < MOST_KEYFRAMES; i++) {
        tr_snapshot *keyframe = tr_replay_keyframe(replay, info->keyframes[i]);
        if (keyframe) {
            require(tr_snapshot_tick(keyframe) == info->keyframes[i], "a keyframe is of another tick");
            require_valid_snapshot(keyframe);
        } else {
            require_explained(tr_replay_error(replay));
        }
        tr_snapshot_destroy(keyframe);
        for (uint64_t ticks = 3; ticks-- > 0;) {
            succeeds(replay, tr_replay_checksum(replay, soon_after(info, info->keyframes[i], ticks), &(uint64_t){0}));
        }
    }
    tr_replay *same = tr_replay_open(desc, NULL);
    tr_parting parting;
    require(same, "a file opens only once");
    if (info->last_tick - info->first_tick <= MOST_TICKS &&
        succeeds(replay, tr_replay_compare(replay, same, &parting))) {
        require(parting.kind == TR_NO_PARTING, "a replay parts from itself");
    }
    tr_replay_close(same);
}

/* A changed file need not be reproduced. */
static bool arrives(tr_replay *replay, tr_tick tick) {
    const tr_status status = tr_replay_seek(replay, tick);
    return !status || status == TR_ERR_DIVERGED;
}

static void step_back_and_forth(tr_replay *replay, tr_world *world) {
    const tr_tick now = tr_now(world);
    const uint64_t checksum = checksum_now(world);
    if (now > tr_final_tick(world)) {
        require(arrives(replay, now - 1) && arrives(replay, now), "%s", tr_replay_error(replay)->message);
        require(checksum_now(world) == checksum, "a tick differs when it is played again");
    }
}

static bool play(tr_replay *replay, const tr_replay_info *info) {
    tr_world *world = tr_replay_world(replay);
    succeeds(replay, tr_replay_verify(replay, soon_after(info, info->first_tick, MOST_TICKS)));
    const bool played = tr_now(world) > info->first_tick;
    require_valid_world(world);
    const uint32_t count = info->keyframe_count < MOST_KEYFRAMES ? info->keyframe_count : MOST_KEYFRAMES;
    for (uint32_t i = count; i-- > 0;) {
        const tr_tick tick = soon_after(info, info->keyframes[i], i == 0 ? MOST_TICKS / 3 : 2);
        const tr_status status = tr_replay_seek(replay, tick);
        /* A seek that fails may leave the state at which the verification diverged, which no seek gives. */
        if (succeeds(replay, status) || status == TR_ERR_DIVERGED) {
            require(tr_now(world) == tick, "a seek ends elsewhere");
            step_back_and_forth(replay, world);
        }
        require_ok(world, tr_present(world));
    }
    require_valid_world(world);
    tr_world *branch = tr_replay_branch(replay, 0);
    require(branch, "%s", tr_replay_error(replay)->message);
    require(checksum_now(branch) == checksum_now(world), "a branch differs from its replay");
    tr_world_destroy(branch);
    return played;
}

static bool play_patched(patch_kind patch, tr_replay_desc desc, heap *memory) {
    const tr_game game = game_patched_by(patch);
    tr_error error = {0};
    desc.game = &game;
    tr_replay *replay = tr_replay_open(&desc, &error);
    if (!replay) {
        require_explained(&error);
        return false;
    }
    const tr_replay_info info = tr_replay_get_info(replay);
    const bool played = play(replay, &info);
    memfile migrated = {0};
    if (info.last_tick - info.first_tick <= MOST_TICKS) {
        migrated = try_migrating(&game, &desc.file, memory);
    }
    tr_replay_close(replay);
    if (migrated.size > 0) {
        replay = tr_replay_open(&(tr_replay_desc){memfile_io(&migrated), &game}, &error);
        require(replay, "a migrated replay does not open: %s", error.message);
        tr_replay_close(replay);
    }
    memfile_free(&migrated);
    return played;
}

bool fuzz_replay(uint8_t options, script s) {
    heap memory = {.fill = 0xA5};
    const tr_game game = game_with(NULL);
    memfile bytes = build_file(s);
    const tr_replay_desc desc = {.file = memfile_io(&bytes),
                                 .game = options & WITHOUT_GAME ? NULL : &game,
                                 .history = HISTORY,
                                 .trust_index = options & TRUST_INDEX,
                                 .salvage = options & SALVAGE,
                                 .allocator = heap_allocator(&memory)};
    tr_error error = {0};
    tr_replay *replay = tr_replay_open(&desc, &error);
    bool played = false;
    if (replay) {
        const tr_replay_info info = tr_replay_get_info(replay);
        require(info.keyframe_count > 0 && info.keyframes[info.keyframe_count - 1] <= info.last_tick &&
                    info.usable_size <= info.size,
                "a replay's information contradicts itself");
        if (desc.game) {
            game_watch(tr_replay_world(replay));
            played = play(replay, &info);
        } else {
            read_without_world(replay, &desc, &info);
        }
    } else {
        require_explained(&error);
    }
    tr_replay_close(replay);
    for (patch_kind patch = 0; desc.game && patch < PATCH_KINDS; patch++) {
        played &= play_patched(patch, desc, &memory);
    }
    memfile_free(&bytes);
    require_bounded(&memory);
    return played;
}

static void append_file(memfile *out, memfile *file, uint8_t options, bool as_stored) {
    append_number(out, options, 1);
    (as_stored ? file_to_raw_script : file_to_script)(out, file);
    memfile_free(file);
}

bool seed_snapshot(memfile *out, uint32_t number) {
    static const struct {
        uint32_t ticks, type_count;
        bool compressed, as_stored;
    } seeds[] = {{0}, {5}, {10}, {16, 0, true}, {10, 3}, {5, 0, true, true}};
    if (number >= COUNT_OF(seeds)) {
        return false;
    }
    heap memory = {0};
    tr_world *world = must_start(&memory);
    for (uint32_t i = 0; i < seeds[number].ticks; i++) {
        require_ok(world, game_step(world));
    }
    tr_snapshot *snapshot = must_take(world, (const tr_type[]){BODY, POND, PULSE}, seeds[number].type_count);
    memfile saved = {0};
    tr_file file = memfile_io(&saved);
    file.uncompressed = !seeds[number].compressed;
    require(!tr_snapshot_save(snapshot, &file, NULL), "cannot save a seed");
    append_file(out, &saved, 0, seeds[number].as_stored);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
    return true;
}

bool seed_replay(memfile *out, uint32_t number) {
    static const struct {
        uint8_t options;
        uint32_t keyframe_interval, checksum_interval;
        bool compressed, as_stored, cut;
    } seeds[] = {{0, 7, 1},
                 {TRUST_INDEX, 100, 100},
                 {SALVAGE, 100, 100, .cut = true},
                 {WITHOUT_GAME, 100, 2},
                 {WITHOUT_GAME | TRUST_INDEX, 7, 3, true, true},
                 {TRUST_INDEX | SALVAGE, 7, 100, true, true}};
    if (number >= COUNT_OF(seeds)) {
        return false;
    }
    heap memory = {0};
    tr_world *world = must_start(&memory);
    memfile recorded = {0};
    tr_record_desc record = {memfile_io(&recorded), seeds[number].keyframe_interval, seeds[number].checksum_interval,
                             5};
    record.file.uncompressed = !seeds[number].compressed;
    require_ok(world, tr_record_start(world, &record));
    const tr_command commands[] = {{NOTE, .to = tr_find_child(world, tr_scene(world), HERO, 1)},
                                   {.seat = 1, .kind = TR_SEAT_LAG, .lag = TR_FIX(0.25)},
                                   {.seat = 2, .kind = TR_LEAVE},
                                   {.seat = 2, .kind = TR_JOIN}};
    const uint32_t half = TR_ALL_SAMPLING_KEYS / 2;
    const tr_sampling sampling = {4, {{4, {0, half}}, {3, {half, half}}, {2, {0, half}}, {1, {half, half}}}};
    for (uint32_t i = 0; i < 3 * COUNT_OF(commands); i++) {
        require_ok(world, i % 3 == 1 ? tr_submit(world, &commands[i / 3]) : TR_OK);
        require_ok(world, i == 8 ? tr_submit_lag(world, 1, TR_FIX(2.5), &sampling) : TR_OK);
        require_ok(world, game_step(world));
        require_ok(world, tr_finalize(world, tr_now(world)));
    }
    const size_t unfinished = recorded.size;
    require_ok(world, tr_record_stop(world));
    recorded.size = seeds[number].cut ? unfinished : recorded.size;
    append_file(out, &recorded, seeds[number].options, seeds[number].as_stored);
    tr_world_destroy(world);
    return true;
}
