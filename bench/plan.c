/* The planner at its worst: the most types and systems, and a plan that can skip none of them. Each system reads one
 * type and writes the next, and they run in the opposite order, so that influence reaches one more type per tick. */
#include "bench.h"
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Sum {
    uint64_t value;
} Sum;

typedef struct plan_side {
    tr_world *world;
    tr_id nodes[TR_MAX_TYPES]; /* one of each type */
    bool full;
} plan_side;

static void add_to_next(tr_world *world, void *user) {
    const tr_id *pair = user;
    const Sum *from = tr_read(world, pair[0], tr_type_of(pair[0]));
    Sum *to = tr_write(world, pair[1], tr_type_of(pair[1]));
    to->value += from->value + 1;
}

static plan_side *begin(bool full) {
    plan_side *side = bench_allocate(sizeof *side);
    tr_world *world = bench_world(&(tr_world_desc){.history = FRAME_DEPTH});
    char name[TR_MAX_NAME + 1];
    for (uint32_t i = 0; i < TR_MAX_TYPES; i++) {
        (void)snprintf(name, sizeof name, "Sum%u", (unsigned)i);
        const tr_type_desc desc = {name, sizeof(Sum), _Alignof(Sum), .fields = {TR_FIELD(Sum, value)}};
        side->nodes[i] = tr_add_child(world, tr_scene(world), tr_register(world, &desc), NULL);
    }
    for (uint32_t i = 0; i < TR_MAX_SYSTEMS; i++) {
        tr_id *pair = &side->nodes[(TR_MAX_SYSTEMS - 1 - i) * (TR_MAX_TYPES - 1) / TR_MAX_SYSTEMS];
        (void)snprintf(name, sizeof name, "add %u", (unsigned)i);
        const tr_system_desc desc = {name, add_to_next, pair, .reads = {tr_type_of(pair[0])},
                                     .writes = {tr_type_of(pair[1])}};
        bench_require(tr_add_system(world, &desc).number, tr_world_error(world)->message);
    }
    while (tr_now(world) < FRAME_DEPTH) {
        bench_require_ok(world, tr_step(world, NULL));
    }
    side->world = world;
    side->full = full;
    return side;
}

static void roll_back(void *state) {
    const plan_side *side = state;
    const tr_rollback_desc desc = {.full = side->full, .corrected = {tr_type_of(side->nodes[0])}};
    bench_require_ok(side->world, tr_roll_back(side->world, &desc));
}

/* Returns the last checksum. */
static uint64_t end(plan_side *side) {
    uint64_t checksum = 0;
    bench_require_ok(side->world, tr_checksum(side->world, FRAME_DEPTH, &checksum));
    bench_require(tr_plan_of_system(side->world, (tr_system){1}).rerun, "the plan did not reach the last type");
    tr_world_destroy(side->world);
    free(side);
    return checksum;
}

static bench_result measure(const void *parameters) {
    (void)parameters;
    plan_side *full = begin(true);
    plan_side *selective = begin(false);
    const bench_result result =
        bench_compare_cost((bench_side){roll_back, full}, (bench_side){roll_back, selective}, 4);
    bench_require(end(full) == end(selective), "the selective rollback differs from the full one");
    return result;
}

const bench_case plan_cases[] = {{"plan-worst", 1.25, measure, .at_most = true}, {0}};
