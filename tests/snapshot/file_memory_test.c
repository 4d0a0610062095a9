/* Each allocation of each use of a file fails in turn: alone, and with all that follow it. */
#include "model/random_game.h"
#include "support/heap.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"
#include "support/tally.h"

#include <string.h>

enum { TICKS = 8 };

static random_game game;
static recorded_match sample;

static void record_sample(void) {
    scratch_enter();
    random_game_make(&game, 2);
    sample = recorded_match_create(
        &(recorded_match_desc){.game = &game.game, .ticks = TICKS, .record.keyframe_interval = 5});
}

static void free_sample(void) {
    recorded_match_free(&sample);
    scratch_leave();
}

TestSuite(out_of_memory, .init = record_sample, .fini = free_sample);

/* An attempt sets itself up, and then calls this. */
static void arm(heap *h, uint64_t nth) {
    h->fail_from = h->allocations + nth;
}

static void fail_each_allocation(tr_status (*attempt)(heap *h, uint64_t nth)) {
    uint64_t nth = 1;
    for (bool reached = true; reached; nth++) {
        for (uint32_t recovers = 0; recovers < 2; recovers++) {
            heap h = {.recovers = recovers, .fill = 0xCD};
            const tr_status status = attempt(&h, nth);
            reached = h.allocations >= h.fail_from;
            require(!status || (reached && status == TR_ERR_NO_MEMORY), "allocation %d gave %s", (int)nth,
                    tr_status_name(status));
            require(h.bytes == 0, "allocation %d leaked", (int)nth);
        }
    }
    cr_assert_gt(nth, 3);
}

static bool go_on(const tr_walk_node *node, void *user) {
    return node != user;
}

static tr_status save_open_and_walk(heap *h, uint64_t nth) {
    const tr_allocator allocator = heap_allocator(h);
    tr_world *world = must_start(sample.game, 0, &allocator);
    tr_snapshot *saved = must_snapshot(world);
    tr_snapshot *read = NULL;
    tr_error error = {0};
    arm(h, nth);
    if (!tr_snapshot_save(saved, &(tr_file){"a"}, &error) &&
        (read = tr_snapshot_open(&(tr_file){"a"}, &allocator, &error))) {
        require_equal(tr_snapshot_checksum(read), sample.checksums[0]);
        tr_snapshot_walk(read, go_on, NULL, NULL, &error);
    }
    require(!file_exists("a.1.part"), "the partial file is still there");
    tr_snapshot_destroy(read);
    tr_snapshot_destroy(saved);
    tr_world_destroy(world);
    return error.status;
}

Test(out_of_memory, is_reported_by_snapshot_files) {
    fail_each_allocation(save_open_and_walk);
}

static tr_status record(heap *h, uint64_t nth) {
    const tr_allocator allocator = heap_allocator(h);
    memfile t = {0};
    tr_world *world = must_start(&tally_game, 2, &allocator);
    arm(h, nth);
    tr_status status = tr_record_start(world, &(tr_record_desc){.file = memfile_io(&t), .keyframe_interval = 5});
    const bool started = !status;
    while (!status && tr_now(world) < TICKS) {
        status = step_bots(world, &tally_game, 0);
    }
    const tr_status stopped = started ? tr_record_stop(world) : status;
    if (!stopped) {
        tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&t), .game = &tally_game});
        verify_all(replay);
        require(!tr_replay_get_info(replay).cut && tr_replay_get_info(replay).last_tick == tr_now(world), "lost ticks");
        tr_replay_close(replay);
    }
    tr_world_destroy(world);
    memfile_free(&t);
    return status ? status : stopped;
}

Test(out_of_memory, is_reported_by_a_recording_unless_its_file_is_whole) {
    fail_each_allocation(record);
}

static tr_status open_and_compare(heap *h, uint64_t nth) {
    tr_error error = {0};
    tr_parting parting = {0};
    const tr_replay_desc desc = {memfile_io(&sample.memfile), .trust_index = nth % 2, .allocator = heap_allocator(h)};
    arm(h, nth);
    tr_replay *a = tr_replay_open(&desc, &error);
    tr_replay *b = a ? tr_replay_open(&desc, &error) : NULL;
    const tr_status status = b ? tr_replay_compare(a, b, &parting) : error.status;
    require(status || (parting.kind == TR_NO_PARTING && parting.tick == TICKS), "the comparison is wrong");
    tr_replay_close(a);
    tr_replay_close(b);
    return status;
}

Test(out_of_memory, is_reported_by_opening_and_comparing) {
    fail_each_allocation(open_and_compare);
}

static tr_status seek_and_verify(heap *h, uint64_t nth) {
    tr_replay *replay = must_open(
        &(tr_replay_desc){memfile_io(&sample.memfile), sample.game, .history = 1, .allocator = heap_allocator(h)});
    tr_world *world = tr_replay_world(replay);
    arm(h, nth);
    tr_status status = tr_replay_seek(replay, 6);
    status = status ? status : tr_replay_verify(replay, TICKS);
    /* Disarms it, but keeps whether it was reached. */
    h->fail_from = h->allocations >= h->fail_from ? 0 : UINT64_MAX;
    require_equal(checksum_now(world), sample.checksums[tr_now(world)]);
    require_equal(verify_all(replay), sample.checksums[TICKS]);
    tr_replay_close(replay);
    return status;
}

Test(out_of_memory, leaves_a_replay_whole_and_able_to_go_on) {
    fail_each_allocation(seek_and_verify);
}

static tr_status open_and_branch(heap *h, uint64_t nth) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = 1});
    tr_error error = {0};
    arm(h, nth);
    tr_replay *replay =
        tr_replay_open(&(tr_replay_desc){memfile_io(&t.memfile), t.game, .allocator = heap_allocator(h)}, &error);
    tr_world *branch = replay ? tr_replay_branch(replay, 1) : NULL;
    const tr_status status = replay ? tr_replay_error(replay)->status : error.status;
    require_equal(branch == NULL, status != TR_OK);
    tr_world_destroy(branch);
    tr_replay_close(replay);
    recorded_match_free(&t);
    return status;
}

Test(out_of_memory, is_reported_by_opening_with_a_game_and_branching) {
    fail_each_allocation(open_and_branch);
}

static tr_status check(heap *h, uint64_t nth) {
    tr_check_report report;
    arm(h, nth);
    const tr_status status =
        tr_check(&(tr_check_desc){.game = &tally_game, .ticks = 2, .allocator = heap_allocator(h)}, &report);
    require(!status || strstr(report.message, "out of memory"), "%s", report.message);
    return status;
}

Test(out_of_memory, is_not_taken_for_a_divergence_by_the_check) {
    fail_each_allocation(check);
}
