/* Iterating, looking up and spawning, beside plain arrays and EnTT. */
#include "bench.h"
#include "store.h"

#include <stdlib.h>
#include <string.h>

enum { UNITS = 100000, RUNS = 20 };

static const bench_result without_entt = {.skipped = "EnTT was not found"};

typedef struct side {
    const store *store;
    void *state;
    const uint32_t *picks;
    uint64_t sum; /* of all that its runs have read */
} side;

static side populated(const store *s) {
    const side result = {s, .state = s->create(UNITS)};
    s->spawn_all(result.state);
    return result;
}

static void iterate(void *state) {
    side *s = state;
    s->sum += s->store->iterate(s->state);
}

static void get(void *state) {
    side *s = state;
    s->sum += s->store->get(s->state, s->picks, UNITS);
}

static void respawn(void *state) {
    side *s = state;
    s->store->dispose_all(s->state);
    bench_require(s->store->count(s->state) == 0, "disposal left something behind");
    s->store->spawn_all(s->state);
}

/* EnTT's side comes first. Destroys both. */
static bench_result compare(side sides[2], void (*run)(void *state)) {
    const bench_result result = bench_compare_cost((bench_side){run, &sides[0]}, (bench_side){run, &sides[1]}, RUNS);
    bench_require(sides[0].sum == sides[1].sum, "the two sides read different values");
    for (const side *s = sides; s < sides + 2; s++) {
        bench_require(s->store->count(s->state) == (size_t)5 * UNITS, "a side has the wrong number of nodes");
        for (uint32_t i = 0; i < UNITS; i++) {
            const unit expected = unit_born(i, 0);
            const unit found = s->store->read(s->state, i);
            bench_require(memcmp(&expected, &found, sizeof found) == 0, "a side ended with wrong values");
        }
        s->store->destroy(s->state);
    }
    return result;
}

typedef struct arrays {
    Position positions[UNITS];
    Velocity velocities[UNITS];
    uint64_t sum;
} arrays;

static void iterate_arrays(void *state) {
    arrays *a = state;
    a->sum += weigh_all(a->positions, a->velocities, UNITS);
}

static bench_result measure_iterate(const void *parameters) {
    (void)parameters;
    arrays *plain = bench_allocate(sizeof *plain);
    for (uint32_t i = 0; i < UNITS; i++) {
        plain->positions[i] = unit_born(i, 0).position;
        plain->velocities[i] = unit_born(i, 0).velocity;
    }
    side engine = populated(treering_store());
    const bench_result result =
        bench_compare_cost((bench_side){iterate_arrays, plain}, (bench_side){iterate, &engine}, RUNS);
    bench_require(plain->sum == engine.sum, "the two sides read different values");
    engine.store->destroy(engine.state);
    free(plain);
    return result;
}

static bench_result measure_mixed(const void *parameters) {
    (void)parameters;
    if (!entt_store()) {
        return without_entt;
    }
    side sides[] = {populated(entt_store()), populated(treering_store())};
    uint32_t *losers = bench_shuffled(UNITS, 1);
    uint32_t *gainers = bench_shuffled(UNITS / 2, 2);
    for (uint32_t i = 0; i < UNITS / 2; i++) {
        gainers[i] = losers[gainers[i]];
    }
    for (const side *s = sides; s < sides + 2; s++) {
        s->store->mix(s->state, losers, gainers, UNITS / 2);
    }
    free(losers);
    free(gainers);
    return compare(sides, iterate);
}

static bench_result measure_get(const void *parameters) {
    (void)parameters;
    if (!entt_store()) {
        return without_entt;
    }
    side sides[] = {populated(entt_store()), populated(treering_store())};
    uint32_t *picks = bench_shuffled(UNITS, 3);
    sides[0].picks = sides[1].picks = picks;
    const bench_result result = compare(sides, get);
    free(picks);
    return result;
}

static bench_result measure_spawn(const void *parameters) {
    (void)parameters;
    return entt_store() ? compare((side[]){populated(entt_store()), populated(treering_store())}, respawn)
                        : without_entt;
}

const bench_case everyday_cases[] = {
    {"iterate", 1.2, measure_iterate, .at_most = true},
    {"iterate-mixed", 1, measure_mixed, .at_most = true},
    {"get", 1.5, measure_get, .at_most = true},
    {"spawn", 4, measure_spawn, .at_most = true},
    {0},
};
