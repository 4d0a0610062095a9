/* Collision under rollbacks, loads and lack of memory, in the frozen game of tests/frozen/quarry.c. The oracle is a
 * straight run, in which the touches are compared with a test of every pair. */
#include "frozen/frozen.h"
#include "frozen/quarry.h"
#include "sim/src/logic/logic.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/serial_jobs.h"

#include <inttypes.h>

enum { TICKS = 90, HISTORY = 6 };

typedef struct straight_run {
    Input inputs[TICKS + 1][FROZEN_SEATS];
    uint64_t checksums[TICKS + 1];
} straight_run;

static tr_world *start(uint8_t seed, tr_fix cell_size, const tr_allocator *allocator, tr_error *error) {
    tr_game game = quarry_game;
    game.context = &cell_size;
    const tr_match_desc match = {&game, FROZEN_SEATS, .setup = &seed, .setup_size = 1};
    return tr_game_start(&match, HISTORY, allocator, error);
}

/* Returns how many visitors have left the gates. */
static uint32_t require_right_touches(tr_world *world) {
    uint32_t left = 0;
    for (tr_id node = tr_first_child(world, tr_scene(world), GATE); node.bits; node = tr_next_sibling(world, node)) {
        const tr_id sensor = tr_component(world, node, COLLIDER);
        uint32_t inside = 0;
        for (tr_id w = tr_first_child(world, tr_scene(world), WORKER); w.bits; w = tr_next_sibling(world, w)) {
            const bool in = tr_overlap_pair(world, tr_read(world, node, COLLIDER), tr_read(world, w, COLLIDER), NULL);
            require(in == !!tr_find_child(world, sensor, TOUCH, tr_component(world, w, COLLIDER).bits).bits,
                    "tick %d: a touch is wrong", (int)tr_now(world));
            inside += in;
        }
        const Gate *gate = tr_read(world, node, GATE);
        require(gate->entered - gate->left == inside, "tick %d: an event was lost or repeated", (int)tr_now(world));
        left += gate->left;
    }
    return left;
}

static void play_straight(straight_run *run, uint8_t seed) {
    tr_world *world = start(seed, 0, NULL, NULL);
    for (tr_tick tick = 1; tick <= TICKS; tick++) {
        for (tr_seat seat = 1; seat <= (tr_seat)FROZEN_SEATS; seat++) {
            quarry_game.bot(world, seat, seed, &(tr_bot_turn){&run->inputs[tick][seat - 1]}, NULL);
        }
        require_ok(world, tr_step(world, run->inputs[tick]));
        run->checksums[tick] = checksum_now(world);
        require(require_right_touches(world) > 5 || tick < TICKS, "seed %d: few have left a gate", seed);
    }
    tr_world_destroy(world);
}

/* Steps on wrong inputs, and then corrects them in two rollbacks, the second of them the deeper. */
static tr_status mispredict(tr_world *world, const straight_run *run, uint32_t depth, tr_rng *rng) {
    const tr_tick from = tr_now(world);
    tr_status status = TR_OK;
    for (uint32_t i = 1; i <= depth && !status; i++) {
        Input guess[FROZEN_SEATS] = {run->inputs[from + i][0], run->inputs[from + i][1]};
        guess[tr_rng_below(rng, FROZEN_SEATS)] = run->inputs[1 + tr_rng_below(rng, TICKS)][0];
        status = tr_step(world, guess);
    }
    const tr_tick ticks[] = {from + tr_rng_below(rng, depth), from};
    for (size_t i = 0; i < 2 && !status; i++) {
        status = tr_roll_back(world, &(tr_rollback_desc){ticks[i], run->inputs[ticks[i] + 1]});
    }
    return status;
}

Test(collision_rollback, reuses_calls_and_gives_the_bits_of_a_straight_run_with_any_cell_size_and_tasks) {
    static straight_run run;
    for (uint64_t seed = 1; seed <= seed_count(4); seed++) {
        play_straight(&run, seed);
        tr_rng rng = tr_rng_seed(seed, 1);
        serial_jobs order = {.shuffles = true, .rng = rng};
        const tr_jobs jobs = serial_jobs_of(&order);
        tr_world *world = start(seed, TR_FIX(0.03) << seed % 4 * 4, NULL, NULL);
        require_ok(world, tr_set_jobs(world, seed % 2 ? &jobs : NULL));
        while (tr_now(world) + HISTORY <= TICKS) {
            require_ok(world, mispredict(world, &run, 1 + tr_rng_below(&rng, HISTORY), &rng));
            require(checksum_now(world) == run.checksums[tr_now(world)], "seed %" PRIu64 " differs at tick %d", seed,
                    (int)tr_now(world));
        }
        /* The systems that move, look and sense. Those before are the past's and the lifts'. */
        for (tr_system system = {3}; system.number <= tr_system_count(world); system.number++) {
            const tr_call_stats calls = tr_calls_of_system(world, system);
            require(calls.reused > calls.rerun && calls.rerun > 0, "seed %" PRIu64 ": %s reused %d calls and re-ran %d",
                    seed, tr_system_name(world, system), (int)calls.reused, (int)calls.rerun);
        }
        tr_world_destroy(world);
    }
}

Test(collision_rollback, a_world_that_is_loaded_in_every_tick_neither_repeats_nor_loses_an_event) {
    static straight_run run;
    play_straight(&run, 9);
    tr_world *worlds[2] = {start(9, 0, NULL, NULL), start(10, 0, NULL, NULL)};
    for (tr_tick tick = 1; tick <= TICKS; tick++) {
        tr_world *world = worlds[tick % 2];
        tr_snapshot *snapshot = tr_snapshot_take(worlds[1 - tick % 2], tick - 1, NULL, 0);
        require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
        tr_snapshot_destroy(snapshot);
        require_ok(world, tr_step(world, run.inputs[tick]));
        require(checksum_now(world) == run.checksums[tick], "tick %d differs", (int)tick);
    }
    tr_world_destroy(worlds[0]);
    tr_world_destroy(worlds[1]);
}

/* Such a world re-runs the ticks for which foreign state was not saved. */
Test(collision_rollback, works_in_a_scratch_world) {
    static straight_run run;
    play_straight(&run, 1);
    tr_world *world = start(1, 0, NULL, NULL);
    tr_world *scratch = tr_world_create_scratch(world, NULL);
    tr_snapshot *first = tr_snapshot_take(world, 0, NULL, 0);
    cr_assert(tr_world_copy_systems(scratch, world));
    require_ok(scratch, tr_snapshot_load(scratch, first, NULL, 0));
    while (tr_now(scratch) < 30) {
        require_ok(scratch, tr_step(scratch, run.inputs[tr_now(scratch) + 1]));
    }
    cr_assert_eq(checksum_now(scratch), run.checksums[30]);
    require_right_touches(scratch);
    tr_snapshot_destroy(first);
    tr_world_destroy(scratch);
    tr_world_destroy(world);
}

Test(collision_rollback, passes_the_determinism_check) {
    tr_check_report report;
    cr_assert_eq(tr_check(&(tr_check_desc){&quarry_game, 5, .ticks = 70}, &report), TR_OK, "%s", report.message);
}

Test(collision_rollback, reports_each_failed_allocation_leaks_nothing_and_then_goes_on_as_if_none_had_failed) {
    enum { DEPTH = 2 };
    static straight_run run;
    play_straight(&run, 1);
    heap memory = {0};
    for (uint64_t failing = 1; failing <= memory.allocations + 1; failing++) {
        memory = (heap){.fail_from = failing, .fill = 0xA5, .recovers = true};
        const tr_allocator allocator = heap_allocator(&memory);
        tr_error error = {0};
        tr_world *world = start(1, 0, &allocator, &error);
        tr_rng rng = tr_rng_seed(1, 0);
        const tr_status status = world ? mispredict(world, &run, DEPTH, &rng) : error.status;
        require(!status || status == TR_ERR_NO_MEMORY, "allocation %" PRIu64 ": %s", failing, error.message);
        memory.fail_from = 0;
        if (world && status && tr_now(world) > 0) {
            require_ok(world, tr_roll_back(world, &(tr_rollback_desc){0, run.inputs[1]}));
        }
        while (world && tr_now(world) < DEPTH) {
            require_ok(world, tr_step(world, run.inputs[tr_now(world) + 1]));
        }
        require(!world || checksum_now(world) == run.checksums[DEPTH], "allocation %" PRIu64 ": another result",
                failing);
        tr_world_destroy(world);
        require(memory.bytes == 0, "allocation %" PRIu64 ": a leak", failing);
    }
    cr_assert_gt(memory.allocations, 200);
}
