#include "arena.h"
#include "model/random_game.h"
#include "support/heap.h"
#include "support/peer_match.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"
#include "support/tally.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(record, .init = scratch_enter, .fini = scratch_leave);

static void require_same_bytes(const memfile *a, const memfile *b) {
    require(a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0, "the files differ");
}

/* The foreign state of a random game saves an address, so its files differ even where they mean the same. */
static void require_same_match(memfile *t, recorded_match *expected) {
    tr_parting parting;
    tr_replay *a = must_open(&(tr_replay_desc){.file = memfile_io(t), .game = expected->game});
    tr_replay *b = recorded_match_open(expected);
    require(!tr_replay_compare(a, b, &parting) && !parting.kind, "they part at tick %d", (int)parting.tick);
    require_equal(verify_all(a), expected->checksums[tr_replay_get_info(b).last_tick]);
    tr_replay_close(a);
    tr_replay_close(b);
}

static tr_world *recorded_tally(memfile *t, uint32_t history) {
    tr_world *world = must_start(&tally_game, history, NULL);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(t)}));
    return world;
}

Test(record, writes_the_same_match_whatever_the_history) {
    static random_game g;
    const uint32_t histories[] = {1, 7, 200};
    for (uint64_t seed = 1; seed <= seed_count(6); seed++) {
        random_game_make(&g, seed);
        recorded_match_desc desc = {
            .game = seed == 1 ? &arena_game : &g.game, .ticks = 60, .record.keyframe_interval = 11};
        recorded_match without = recorded_match_create(&desc);
        for (size_t i = 0; i < COUNT_OF(histories); i++) {
            desc.history = histories[i];
            recorded_match with = recorded_match_create(&desc);
            require_same_match(&with.memfile, &without);
            if (seed == 1) {
                require_same_bytes(&with.memfile, &without.memfile);
            }
            recorded_match_free(&with);
        }
        recorded_match_free(&without);
    }
}

Test(record, writes_the_same_to_a_path_as_to_callbacks) {
    recorded_match to_memory = recorded_match_create(&(recorded_match_desc){.ticks = 100});
    recorded_match to_path =
        recorded_match_create(&(recorded_match_desc){.ticks = 100, .record.file.path = "a.replay"});
    memfile loaded = memfile_load("a.replay");
    require_same_bytes(&loaded, &to_memory.memfile);
    tr_replay *replay = must_open(&(tr_replay_desc){.file.path = "a.replay", .game = &tally_game});
    require_equal(verify_all(replay), to_path.checksums[100]);
    tr_replay_close(replay);
    memfile_free(&loaded);
    recorded_match_free(&to_memory);
    recorded_match_free(&to_path);
}

Test(record, keeps_no_trace_of_ticks_that_were_rewound) {
    static random_game g;
    for (uint64_t seed = 1; seed <= seed_count(10); seed++) {
        random_game_make(&g, seed);
        recorded_match straight =
            recorded_match_create(&(recorded_match_desc){.game = &g.game, .ticks = 40, .record.keyframe_interval = 7});
        memfile t = {0};
        tr_world *world = must_start(&g.game, 5, NULL);
        require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&t), .keyframe_interval = 7}));
        for (tr_tick tick = 0; tick < 40; tick++) {
            play_bots(world, &g.game, 99 + tick, 1 + tick % 5);
            require_ok(world, tr_rewind(world, tick));
            play_bots(world, &g.game, 0, 1);
        }
        require_ok(world, tr_record_stop(world));
        require_same_match(&t, &straight);
        tr_world_destroy(world);
        memfile_free(&t);
        recorded_match_free(&straight);
    }
}

Test(record, keeps_the_inputs_that_a_rollback_corrected) {
    const TallyInput truth[3][2] = {{{1}, {2}}, {{3, true}, {4}}, {{5}, {6, true}}};
    memfile straight = {0};
    memfile corrected = {0};
    tr_world *a = recorded_tally(&straight, 0);
    tr_world *b = recorded_tally(&corrected, 3);
    for (uint32_t round = 0; round < 30; round++) {
        for (size_t i = 0; i < COUNT_OF(truth); i++) {
            require_ok(a, tr_step(a, truth[i]));
        }
        run_ticks(b, 3);
        require_ok(b, tr_roll_back(b, &(tr_rollback_desc){.tick = tr_now(b) - 3, .inputs = truth, .full = round % 2}));
    }
    require_ok(a, tr_record_stop(a));
    require_ok(b, tr_record_stop(b));
    require_same_bytes(&straight, &corrected);
    tr_world_destroy(a);
    tr_world_destroy(b);
    memfile_free(&straight);
    memfile_free(&corrected);
}

Test(record, gives_every_peer_of_a_lossy_match_the_same_file) {
    memfile memfiles[3] = {0};
    peer_match *t = peer_match_open(&(peer_match_desc){
        .game = &arena_game, .seats = 3, .ticks = 150, .conditions = {.latency_us = 80000, .loss_ppm = 200000}});
    for (tr_seat seat = 1; seat <= 3; seat++) {
        tr_world *world = t->peers[seat].world;
        require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&memfiles[seat - 1]),
                                                                   .keyframe_interval = 40}));
    }
    peer_match_require_agreement(t);
    cr_assert_gt(peer_match_stats(t, 1).rollbacks, 0);
    const uint64_t expected = peer_match_straight_checksum(t, 150);
    require_ok(t->peers[1].world, tr_record_stop(t->peers[1].world));
    peer_match_close(t);
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&memfiles[0]), .game = &arena_game});
    require_equal(verify_all(replay), expected);
    tr_replay_close(replay);
    for (size_t i = COUNT_OF(memfiles); i-- > 0;) {
        require_same_bytes(&memfiles[i], &memfiles[0]);
        memfile_free(&memfiles[i]);
    }
}

Test(record, takes_only_the_final_ticks_of_a_match_that_is_under_way) {
    memfile file = {0};
    peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 300, .conditions = {.latency_us = 100000}});
    tr_world *world = t->peers[2].world;
    peer_match_play(t, 1500);
    const tr_tick first = tr_final_tick(world);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&file)}));
    peer_match_play(t, 1500);
    const tr_tick last = tr_final_tick(world);
    cr_assert(0 < first && first < last && last < tr_now(world));
    require_ok(world, tr_record_stop(world));
    require_refusal(world, tr_step(world, NULL), TR_ERR_BUSY, "match");
    peer_match_require_agreement(t);
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&file), .game = &tally_game});
    require_equal(tr_replay_get_info(replay).first_tick, first);
    require_equal(verify_all(replay), peer_match_straight_checksum(t, last));
    tr_replay_close(replay);
    peer_match_close(t);
    memfile_free(&file);
}

Test(record, loses_no_tick_of_local_play_when_the_world_is_destroyed) {
    memfile t = {0};
    tr_world *world = recorded_tally(&t, 8);
    play_bots(world, &tally_game, 1, 30);
    const uint64_t expected = checksum_at(world, 30);
    tr_world_destroy(world);
    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t), .game = &tally_game});
    cr_assert_not(tr_replay_get_info(replay).cut);
    require_equal(verify_all(replay), expected);
    tr_replay_close(replay);
    memfile_free(&t);
}

Test(record, forbids_changes_from_outside_a_step_until_it_stops) {
    memfile t = {0};
    const tr_record_desc desc = {.file = memfile_io(&t)};
    tr_world *world = sandbox_create(NULL);
    run_ticks(world, 2);
    const tr_id unit = must_add_unit(world, 1);
    tr_snapshot *snapshot = must_snapshot(world);
    require_refusal(world, tr_record_stop(world), TR_ERR_INVALID, "not being recorded");
    require_refusal(world, tr_record_start(world, &desc), TR_ERR_BUSY, "tr_finalize");
    require_ok(world, tr_finalize(world, 2));
    require_ok(world, tr_record_start(world, &desc));
    run_ticks(world, 2);
    require_refusal(world, tr_record_start(world, &desc), TR_ERR_BUSY, "already");
    require_null(world, tr_write(world, unit, UNIT), TR_ERR_BUSY, "recording");
    require_refusal(world, tr_dispose(world, unit), TR_ERR_BUSY, "recording");
    require_refusal(world, tr_restore(world, 2, &UNIT, 1), TR_ERR_BUSY, "recording");
    require_refusal(world, tr_snapshot_load(world, snapshot, NULL, 0), TR_ERR_BUSY, "recording");
    require_refusal(world, tr_snapshot_load(world, snapshot, &UNIT, 1), TR_ERR_BUSY, "recording");
    require_ok(world, tr_record_stop(world));
    require_ok(world, tr_dispose(world, unit));
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
    memfile_free(&t);
}

Test(record, refuses_a_file_that_cannot_be_written_and_stays_editable) {
    tr_world *world = sandbox_create(NULL);
    require_refusal(world, tr_record_start(world, &(tr_record_desc){0}), TR_ERR_INVALID, "path or a write callback");
    require_refusal(world, tr_record_start(world, &(tr_record_desc){.file.path = "absent/a"}), TR_ERR_IO, "absent/a");
    require_refusal(world, tr_record_start(world, &(tr_record_desc){.file.path = "/dev/full"}), TR_ERR_IO, "No space");
    must_add_unit(world, 1);
    tr_world_destroy(world);
}

Test(record, reports_a_disk_that_fills_at_any_point_and_plays_on) {
    recorded_match whole = recorded_match_create(&(recorded_match_desc){.ticks = 130});
    for (size_t room = 1; room < whole.memfile.size; room += 13) {
        memfile t = {.room = room};
        tr_world *world = must_start(&tally_game, 0, NULL);
        const tr_status started = tr_record_start(world, &(tr_record_desc){.file = memfile_io(&t)});
        play_bots(world, &tally_game, 0, 130);
        require_equal(checksum_now(world), whole.checksums[130]);
        if (started) {
            require_equal(started, TR_ERR_IO);
        } else {
            require_equal(tr_record_status(world), t.size == room ? TR_ERR_IO : TR_OK);
            require_refusal(world, tr_record_stop(world), TR_ERR_IO, "write callback failed");
        }
        require(t.size == room && memcmp(t.bytes, whole.memfile.bytes, room) == 0, "it went on writing");
        tr_world_destroy(world);
        memfile_free(&t);
    }
    recorded_match_free(&whole);
}

Test(record, leaves_all_that_it_flushed_when_it_is_killed) {
    recorded_match straight = recorded_match_create(&(recorded_match_desc){.ticks = 257});
    const pid_t child = fork();
    if (child == 0) {
        tr_world *world = tr_game_start(&(tr_match_desc){.game = &tally_game, .seats = 2}, 0, NULL, NULL);
        tr_status status = tr_record_start(world, &(tr_record_desc){.file.path = "killed", .flush_interval = 10});
        while (!status && tr_now(world) < 257) {
            status = step_bots(world, &tally_game, 0);
        }
        _exit(raise(SIGKILL));
    }
    int status = 0;
    cr_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    tr_replay *replay = must_open(&(tr_replay_desc){.file.path = "killed", .game = &tally_game});
    cr_assert(tr_replay_get_info(replay).cut);
    require_equal(verify_all(replay), straight.checksums[250]);
    tr_replay_close(replay);
    recorded_match_free(&straight);
}

static size_t peak_of_recording(uint64_t ticks) {
    heap h = {0};
    memfile t = {0};
    const tr_allocator allocator = heap_allocator(&h);
    tr_world *world = must_start(&tally_game, 8, &allocator);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&t)}));
    play_bots(world, &tally_game, 1, ticks);
    tr_world_destroy(world);
    memfile_free(&t);
    return h.peak;
}

Test(record, needs_no_more_memory_for_more_ticks_beyond_its_index) {
    cr_assert_leq(peak_of_recording(40000), peak_of_recording(2000) + 1024);
}
