/* Checks against quadratic cost. Each does the same amount of work in small worlds and in one large one, so a
 * linear operation gives about 1, apart from cache misses, and a quadratic one the ratio of the sizes. */
#include "bench.h"
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEW = 5000, MANY = 100000, FEW_TYPES = 10, MANY_TYPES = 1000, TIMER_GAP = 8 };

typedef struct Count {
    uint64_t value;
} Count;

static const tr_type PARENT = {1}, ITEM = {2}, BOX = {3};

typedef struct trial {
    tr_world *world;
    uint32_t size;
    uint32_t *order; /* the numbers below `size`, shuffled */
    tr_id parent;
    tr_id *items;
    uint64_t fired;
    uint64_t checksum; /* of the first state */
} trial;

typedef struct growth {
    void (*set_up)(trial *t);
    void (*run)(trial *t);
    uint32_t small, large; /* sizes */
    uint32_t small_worlds;
    uint32_t runs_per_batch;
} growth;

static void register_count(tr_world *world, const char *name, tr_category category) {
    const tr_type type = tr_register(world, &(tr_type_desc){name, sizeof(Count), _Alignof(Count),
                                                            .fields = {TR_FIELD(Count, value)}, .category = category});
    bench_require(type.number, tr_world_error(world)->message);
}

static void step(const trial *t) {
    bench_require_ok(t->world, tr_step(t->world, NULL));
}

static uint64_t checksum(const trial *t) {
    uint64_t sum = 0;
    bench_require_ok(t->world, tr_checksum(t->world, tr_now(t->world), &sum));
    return sum;
}

static void step_and_rewind(const trial *t, uint32_t items_after_step) {
    step(t);
    bench_require(tr_count(t->world, ITEM) == items_after_step, "the step left the wrong number of nodes");
    bench_require_ok(t->world, tr_rewind(t->world, 0));
    bench_require(checksum(t) == t->checksum, "the rewind did not bring back the first state");
}

static void dispose_items(tr_world *world, void *user) {
    const trial *t = user;
    for (uint32_t i = 0; i < t->size; i++) {
        tr_dispose(world, t->items[t->order[i]]);
    }
}

static void add_items(trial *t) {
    for (uint32_t i = 0; i < t->size; i++) {
        t->items[i] = tr_add_child(t->world, t->parent, ITEM, &(Count){i});
    }
}

static void set_up_children(trial *t) {
    register_count(t->world, "Item", TR_SIMULATED);
    tr_add_system(t->world, &(tr_system_desc){"dispose", dispose_items, t, .reads = {PARENT}, .writes = {ITEM}});
    add_items(t);
}

static void run_children(trial *t) {
    step_and_rewind(t, 0);
}

static void spawn_items(tr_world *world, void *user) {
    const trial *t = user;
    for (uint32_t i = 0; i < t->size; i++) {
        tr_spawn(world, t->parent, ITEM, &(Count){i});
    }
}

static void set_up_cause(trial *t) {
    register_count(t->world, "Item", TR_SIMULATED);
    tr_add_system(t->world, &(tr_system_desc){"spawn", spawn_items, t, .reads = {PARENT}, .writes = {ITEM}});
}

static void run_cause(trial *t) {
    step_and_rewind(t, t->size);
}

static void chain_items(tr_world *world, void *user) {
    const trial *t = user;
    for (uint32_t i = 1; i < t->size; i++) {
        bench_require_ok(world, tr_move(world, t->items[i], t->items[i - 1]));
    }
}

static void set_up_chain(trial *t) {
    register_count(t->world, "Item", TR_SIMULATED);
    tr_add_system(t->world, &(tr_system_desc){"chain", chain_items, t, .reads = {PARENT}, .writes = {ITEM}});
    add_items(t);
}

/* The system does not declare Box, so the types alone do not show that it may read every ancestor. */
static void set_up_mixed_chain(trial *t) {
    set_up_chain(t);
    register_count(t->world, "Box", TR_SIMULATED);
    tr_dispose(t->world, tr_add_child(t->world, tr_add_child(t->world, t->parent, BOX, NULL), ITEM, NULL));
}

static void set_up_stamp(trial *t) {
    register_count(t->world, "Item", TR_SIMULATED);
}

/* Every node has the same hash, and takes the first free id after it. */
static void run_stamp(trial *t) {
    step(t);
    for (uint32_t i = 0; i < t->size; i++) {
        tr_create(t->world, &(tr_node_desc){.type = ITEM, .stamp = 1});
    }
    step_and_rewind(t, t->size);
}

static void fire(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)node, (void)timer;
    bench_require(((const Count *)payload)->value == tr_now(world), "a timer fired in the wrong tick");
    ((trial *)user)->fired++;
}

static void set_up_timers(trial *t) {
    register_count(t->world, "Alarm", TR_TIMER);
    tr_add_system(t->world, &(tr_system_desc){"fire", .user = t, .type = ITEM, .on_timer = fire, .writes = {ITEM}});
}

/* One timer is due every few ticks, so any cost per tick of those that wait adds up to a square. */
static void run_timers(trial *t) {
    t->fired = 0;
    for (uint32_t i = 0; i < t->size; i++) {
        const uint32_t after = (t->order[i] + 1) * TIMER_GAP;
        tr_timer_start(t->world,
                       &(tr_timer_desc){ITEM, t->parent, after, .payload = &(Count){tr_now(t->world) + after}});
    }
    for (uint32_t i = 0; i < t->size * TIMER_GAP; i++) {
        step(t);
    }
    bench_require(t->fired == t->size && checksum(t) == t->checksum, "not every timer fired once");
}

static void count_up(tr_world *world, void *user) {
    ((Count *)tr_write(world, ((const trial *)user)->parent, PARENT))->value++;
}

static void set_up_types(trial *t) {
    for (uint32_t number = 2; number <= t->size; number++) {
        char name[TR_MAX_NAME + 1];
        (void)snprintf(name, sizeof name, "Item%u", (unsigned)number);
        register_count(t->world, name, TR_SIMULATED);
        tr_add_child(t->world, tr_scene(t->world), (tr_type){(uint16_t)number}, NULL);
    }
    tr_add_system(t->world, &(tr_system_desc){"count", count_up, t, .writes = {PARENT}});
    while (tr_now(t->world) < FRAME_DEPTH) {
        step(t);
    }
}

/* One rollback frame. */
static void run_types(trial *t) {
    tr_world *world = t->world;
    bench_require_ok(
        world, tr_roll_back(world, &(tr_rollback_desc){.tick = tr_now(world) - FRAME_DEPTH, .corrected = {PARENT}}));
    step(t);
    bench_require(checksum(t) != t->checksum &&
                      ((const Count *)tr_read(world, t->parent, PARENT))->value == tr_now(world),
                  "the count is not that of a straight run");
}

typedef struct side {
    const growth *growth;
    trial trials[MANY / FEW];
    uint32_t count;
} side;

static void run_all(void *state) {
    side *s = state;
    for (uint32_t i = 0; i < s->count; i++) {
        s->growth->run(&s->trials[i]);
    }
}

static void begin(trial *t, const growth *g, uint32_t size) {
    *t = (trial){bench_world(&(tr_world_desc){.history = FRAME_DEPTH}), size, bench_shuffled(size, 1),
                 .items = bench_allocate(size * sizeof *t->items)};
    register_count(t->world, "Parent", TR_SIMULATED);
    t->parent = tr_add_child(t->world, tr_scene(t->world), PARENT, NULL);
    g->set_up(t);
    t->checksum = checksum(t);
}

static void end(trial *t) {
    tr_world_destroy(t->world);
    free(t->order);
    free(t->items);
}

static bench_result measure(const void *parameters) {
    const growth *g = parameters;
    side small = {g, .count = g->small_worlds};
    side large = {g, .count = 1};
    for (uint32_t i = 0; i < small.count; i++) {
        begin(&small.trials[i], g, g->small);
    }
    begin(&large.trials[0], g, g->large);
    const bench_result result =
        bench_compare_cost((bench_side){run_all, &small}, (bench_side){run_all, &large}, g->runs_per_batch);
    for (uint32_t i = 0; i < small.count; i++) {
        end(&small.trials[i]);
    }
    end(&large.trials[0]);
    return result;
}

const bench_case growth_cases[] = {
    {"growth-children", 5, measure, &(const growth){set_up_children, run_children, FEW, MANY, MANY / FEW, 2},
     .at_most = true},
    {"growth-cause", 5, measure, &(const growth){set_up_cause, run_cause, FEW, MANY, MANY / FEW, 2}, .at_most = true},
    {"growth-chain", 5, measure, &(const growth){set_up_chain, run_cause, FEW, MANY, MANY / FEW, 2}, .at_most = true},
    {"growth-chain-mixed", 5, measure, &(const growth){set_up_mixed_chain, run_cause, FEW, MANY, MANY / FEW, 2},
     .at_most = true},
    {"growth-stamp", 5, measure, &(const growth){set_up_stamp, run_stamp, FEW, MANY, MANY / FEW, 2}, .at_most = true},
    {"growth-timers", 5, measure, &(const growth){set_up_timers, run_timers, FEW, MANY, MANY / FEW, 1},
     .at_most = true},
    {"growth-types", 1.5, measure, &(const growth){set_up_types, run_types, FEW_TYPES, MANY_TYPES, 1, 10000},
     .at_most = true},
    {0},
};
