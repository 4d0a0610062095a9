/* The game in examples/crowd, in which input reaches thousands of enemies. */
#include "bench.h"
#include "crowd_play.h"

#include <treering/jobs.h>

/* In a round of frames, every seat is wrong once. Enemies gather around the players as the match goes on, so a batch is
 * one round at every size, and all cases measure the same ticks. */
enum { ROUND = CROWD_SEATS, SEES_ALL = 1000 };

#define LOAD(enemies, sight, wrong_seats) (&(const crowd_load){{1, enemies, sight}, wrong_seats})

/* Ends both sides, which must have the same values. */
static void compare_and_end(crowd_play *a, crowd_play *b) {
    bench_require(crowd_play_digest(a) == crowd_play_digest(b), "the two sides of the crowd ended with other values");
    crowd_play_end(a);
    crowd_play_end(b);
}

/* Has the baseline run `run` until it has caught up with the engine, and then compares and ends both. */
static void verify_and_end(crowd_play *engine, const crowd_load *load, void (*run)(void *play)) {
    crowd_play flat = crowd_play_flat(load);
    while (flat.ticks < engine->ticks) {
        run(&flat);
    }
    compare_and_end(&flat, engine);
}

static bench_result race(const crowd_load *load, void (*run)(void *play)) {
    crowd_play flat = crowd_play_flat(load);
    crowd_play engine = crowd_play_engine(load, CROWD_DEPTH, NULL);
    const bench_result result = bench_compare((bench_side){run, &flat}, (bench_side){run, &engine}, ROUND);
    compare_and_end(&flat, &engine);
    return result;
}

static bench_result inverted(bench_result result) {
    result.value = 1 / result.value;
    return result;
}

static bench_result measure_frame(const void *load) {
    return race(load, crowd_play_frame);
}

static bench_result measure_tick(const void *load) {
    return inverted(race(load, crowd_play_tick));
}

/* Plays whole frames, but counts only their rollbacks. */
static double time_rollbacks(bench_side side, uint32_t runs) {
    double sum = 0;
    for (uint32_t i = 0; i < runs; i++) {
        sum += bench_time(side, 1);
        crowd_play_end_frame(side.state);
    }
    return sum / runs;
}

static bench_result measure_growth(const void *parameters) {
    (void)parameters;
    const crowd_load *const loads[] = {LOAD(10000, CROWD_SIGHT, 1), LOAD(100000, CROWD_SIGHT, 1)};
    crowd_play small = crowd_play_engine(loads[0], CROWD_DEPTH, NULL);
    crowd_play large = crowd_play_engine(loads[1], CROWD_DEPTH, NULL);
    const bench_result result = bench_compare_by(time_rollbacks, (bench_side){crowd_play_roll_back, &small},
                                                 (bench_side){crowd_play_roll_back, &large}, ROUND);
    verify_and_end(&small, loads[0], crowd_play_frame);
    verify_and_end(&large, loads[1], crowd_play_frame);
    return inverted(result);
}

static bench_result measure_threads(const void *load) {
    tr_error error;
    tr_jobs *pool = tr_thread_pool_create(2, NULL, &error);
    if (!pool && error.status == TR_ERR_FORMAT) {
        return (bench_result){.skipped = "treering was built with TREERING_THREADS off"};
    }
    bench_require(pool != NULL, error.message);
    crowd_play one = crowd_play_engine(load, CROWD_DEPTH, NULL);
    crowd_play two = crowd_play_engine(load, CROWD_DEPTH, NULL);
    bench_require_ok(two.world, tr_set_jobs(two.world, pool));
    const bench_result result = bench_compare_by(bench_wall_time, (bench_side){crowd_play_tick, &one},
                                                 (bench_side){crowd_play_tick, &two}, ROUND);
    compare_and_end(&one, &two);
    tr_thread_pool_destroy(pool);
    return result;
}

static size_t size_of_values(tr_world *world) {
    return tr_count(world, POSITION) * sizeof(Position) + tr_count(world, VELOCITY) * sizeof(Velocity) +
           tr_count(world, HEALTH) * sizeof(Health) + tr_count(world, BRAIN) * sizeof(Brain) +
           tr_count(world, PLAYER) * (sizeof(Player) + sizeof(Score)) + tr_count(world, BULLET) * sizeof(Bullet);
}

/* The bytes that a world holds after some frames, in units of the size of its values. */
static double states_held(const crowd_load *load, uint32_t history) {
    bench_ledger ledger = {0};
    const tr_allocator allocator = bench_counting_allocator(&ledger);
    crowd_play engine = crowd_play_engine(load, history, &allocator);
    for (uint32_t i = 0; i < 8 * ROUND; i++) {
        crowd_play_frame(&engine);
    }
    const double states = (double)ledger.bytes / (double)size_of_values(engine.world);
    verify_and_end(&engine, load, crowd_play_frame);
    return states;
}

/* No tick in the window is made final, so a window that is twice as long holds CROWD_DEPTH more such ticks. */
static bench_result measure_history_bytes(const void *load) {
    return (bench_result){.value = (states_held(load, 2 * CROWD_DEPTH) - states_held(load, CROWD_DEPTH)) / CROWD_DEPTH};
}

const bench_case crowd_cases[] = {
    {"crowd-5k", 2.5, measure_frame, .parameters = LOAD(5000, CROWD_SIGHT, 1)},
    {"crowd-20k", 3.5, measure_frame, .parameters = LOAD(20000, CROWD_SIGHT, 1)},
    {"crowd-100k", 4, measure_frame, .parameters = LOAD(100000, CROWD_SIGHT, 1)},
    {"crowd-four-wrong", 2.5, measure_frame, .parameters = LOAD(20000, CROWD_SIGHT, 4)},
    {"crowd-all-reached", 0.7, measure_frame, .parameters = LOAD(20000, SEES_ALL, 1)},
    {"crowd-tick", 1.4, measure_tick, LOAD(20000, CROWD_SIGHT, 0), .at_most = true},
    {"crowd-growth", 3, measure_growth, .at_most = true},
    {"crowd-threads", 1.25, measure_threads, .parameters = LOAD(100000, CROWD_SIGHT, 0)},
    {"crowd-history-bytes", 3, measure_history_bytes, LOAD(20000, CROWD_SIGHT, 1), .at_most = true},
    {0},
};
