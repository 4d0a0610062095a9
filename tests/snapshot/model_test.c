/* The engine against the reference model, over seeded random operations and every way back in time. */
#include "model/model_pair.h"
#include "sim/src/store/world.h"
#include "support/expect.h"
#include "support/heap.h"

#include <stdlib.h>

enum { WINDOW = 6, SYSTEMS = 3, ROUNDS = 150 };

typedef struct trial {
    model_pair model_pair;
    heap heap;
    model past[WINDOW + 1]; /* by tick; the present's entry is filled in as the clock leaves it */
    tr_tick oldest;
    uint64_t hash_mask;
    bool fail_step;
    tr_snapshot *snapshot;
    model snapshot_model;
} trial;

static model *model_at(trial *t, tr_tick tick) {
    return tick == t->model_pair.now.now ? &t->model_pair.now : &t->past[tick % COUNT_OF(t->past)];
}

static tr_tick any_tick(trial *t) {
    return t->oldest + model_pair_roll(&t->model_pair, (uint32_t)(t->model_pair.now.now - t->oldest + 1));
}

static void run_system(tr_world *world, void *user) {
    trial *t = user;
    model *m = &t->model_pair.now;
    m->rank = m->rank == MODEL_EDIT_RANK ? 0 : m->rank + 1;
    m->ordinal = 0;
    for (uint32_t n = model_pair_roll(&t->model_pair, 10); n > 0; n--) {
        model_pair_operate(&t->model_pair);
    }
    model_compact(m);
    if (t->fail_step && m->rank == SYSTEMS - 1) {
        tr_fail(world, "on purpose");
    }
}

static tr_world *make_trial_world(trial *t, uint32_t capacity) {
    static const char *const names[SYSTEMS] = {"a", "b", "c"};
    tr_world *world = make_world(&(tr_world_desc){.history = WINDOW,
                                                  .location = (uint32_t)t->model_pair.seed % 7,
                                                  .first_tick = t->oldest,
                                                  .allocator = heap_allocator(&t->heap)});
    world->store.hash_mask = t->hash_mask;
    model_pair_register_types(world, capacity);
    for (size_t i = 0; i < SYSTEMS; i++) {
        tr_add_system(world, &(tr_system_desc){.name = names[i], .run = run_system, .user = t});
    }
    return world;
}

static void step(trial *t) {
    model *m = &t->model_pair.now;
    model *before = &t->past[m->now % COUNT_OF(t->past)];
    *before = *m;
    m->now++;
    t->fail_step = model_pair_roll(&t->model_pair, 10) == 0;
    t->model_pair.in_step = true;
    require(tr_step(t->model_pair.world, NULL) == (t->fail_step ? TR_ERR_GAME : TR_OK), "%s",
            tr_world_error(t->model_pair.world)->message);
    t->model_pair.in_step = false;
    m->rank = MODEL_EDIT_RANK;
    m->ordinal = 0;
    if (t->fail_step) {
        *m = *before;
    }
    t->oldest += m->now - t->oldest > WINDOW;
}

static void go_back(trial *t) {
    const tr_tick tick = any_tick(t);
    const uint64_t allocations = t->heap.allocations;
    require_ok(t->model_pair.world, tr_rewind(t->model_pair.world, tick));
    require(t->heap.allocations == allocations, "a rewind allocated");
    t->model_pair.now = *model_at(t, tick);
}

static void restore(trial *t) {
    const tr_tick tick = any_tick(t);
    const tr_type type = model_pair_any_type(&t->model_pair);
    require_ok(t->model_pair.world, tr_restore(t->model_pair.world, tick, &type, 1));
    model_restore(&t->model_pair.now, model_at(t, tick), type);
}

static void take_snapshot(trial *t) {
    const tr_tick tick = any_tick(t);
    tr_snapshot_destroy(t->snapshot);
    t->snapshot = tr_snapshot_take(t->model_pair.world, tick, NULL, 0);
    require(t->snapshot, "%s", tr_world_error(t->model_pair.world)->message);
    t->snapshot_model = *model_at(t, tick);
}

/* A whole snapshot goes into a new world, with other capacities and other garbage in its memory. */
static void load_snapshot(trial *t) {
    const tr_type type = model_pair_any_type(&t->model_pair);
    if (model_pair_roll(&t->model_pair, 3)) {
        require_ok(t->model_pair.world, tr_snapshot_load(t->model_pair.world, t->snapshot, &type, 1));
        model_restore(&t->model_pair.now, &t->snapshot_model, type);
        return;
    }
    if (model_pair_roll(&t->model_pair, 2)) {
        tr_world_destroy(t->model_pair.world);
        t->heap.fill++;
        t->model_pair.world = make_trial_world(t, model_pair_roll(&t->model_pair, 100));
    }
    require_ok(t->model_pair.world, tr_snapshot_load(t->model_pair.world, t->snapshot, NULL, 0));
    t->model_pair.now = t->snapshot_model;
    t->oldest = t->model_pair.now.now;
}

static void look_back(trial *t) {
    const tr_tick tick = any_tick(t);
    require(checksum_at(t->model_pair.world, tick) == model_checksum(model_at(t, tick)),
            "seed %" PRIu64 ": the checksum of tick %" PRIu64 " at %" PRIu64, t->model_pair.seed, tick,
            t->model_pair.now.now);
    for (int i = 0; i < 20; i++) {
        const tr_id id = model_pair_any_id(&t->model_pair);
        const tr_type type = i % 2 && tr_type_of(id).number ? tr_type_of(id) : model_pair_any_type(&t->model_pair);
        model_pair_compare_value(&t->model_pair, type, tr_read_at(t->model_pair.world, id, type, tick),
                                 model_node_or_component(model_at(t, tick), id, type));
    }
}

static void edit(trial *t) {
    for (uint32_t n = 1 + model_pair_roll(&t->model_pair, 6); n > 0; n--) {
        model_pair_operate(&t->model_pair);
    }
}

static void run_trial(uint64_t seed, uint64_t hash_mask) {
    static void (*const moves[])(trial *) = {step,      step,    step,          step,         step,      step,
                                             edit,      edit,    edit,          go_back,      look_back, look_back,
                                             look_back, restore, take_snapshot, load_snapshot};
    trial *t = calloc(1, sizeof *t);
    require(t, "out of memory");
    t->model_pair.seed = seed;
    t->model_pair.rng = tr_rng_seed(seed, hash_mask);
    t->heap.fill = (uint8_t)seed;
    t->hash_mask = hash_mask;
    t->oldest = seed % 2 ? UINT32_MAX - 20 : 0;
    t->model_pair.world = make_trial_world(t, 0);
    t->model_pair.now = (model){.scene = tr_scene(t->model_pair.world), .now = t->oldest, .rank = MODEL_EDIT_RANK};
    take_snapshot(t);
    for (int round = 0; round < ROUNDS; round++) {
        moves[model_pair_roll(&t->model_pair, COUNT_OF(moves))](t);
        model_pair_compare(&t->model_pair, t->model_pair.world);
        require(tr_oldest_tick(t->model_pair.world) == t->oldest, "seed %" PRIu64 ": the window", seed);
    }
    tr_snapshot_destroy(t->snapshot);
    tr_world_destroy(t->model_pair.world);
    require(t->heap.bytes == 0, "seed %" PRIu64 " leaked", seed);
    free(t);
}

Test(model, agrees_with_the_engine) {
    for (uint64_t seed = 1; seed <= seed_count(60); seed++) {
        run_trial(seed, TR_HASH_MASK);
    }
}

Test(model, agrees_with_the_engine_when_ids_clash) {
    for (uint64_t seed = 1; seed <= seed_count(60); seed++) {
        run_trial(seed, 7);
    }
}
