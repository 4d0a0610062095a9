/* Each operation is one tick of a world with history, as it would be in a game. */
#include "bench.h"
#include "kind.h"
#include "store.h"
#include "workload.h"

#include <stdlib.h>

typedef struct grove grove;
typedef void job_fn(grove *g);

struct grove {
    tr_world *world;
    kind types;
    uint32_t units;
    tr_id *ids;
    job_fn *change, *look; /* what the two systems do in this tick, or NULL */
    const uint32_t *picks;
    uint32_t pick_count;
    uint64_t sum;
};

static void change(tr_world *world, void *user) {
    (void)world;
    grove *g = user;
    if (g->change) {
        g->change(g);
    }
}

static void look(tr_world *world, void *user) {
    (void)world;
    grove *g = user;
    if (g->look) {
        g->look(g);
    }
}

static uint64_t tick(grove *g, job_fn *changing, job_fn *looking) {
    g->change = changing;
    g->look = looking;
    bench_require_ok(g->world, tr_step(g->world, NULL));
    return g->sum;
}

static void *create(uint32_t units) {
    grove *g = bench_allocate(sizeof *g);
    g->world = bench_world(&(tr_world_desc){.history = FRAME_DEPTH});
    g->units = units;
    g->ids = bench_allocate(units * sizeof *g->ids);
    const kind k = g->types = register_units(g->world);
    tr_add_system(g->world, &(tr_system_desc){"change", change, g,
                                              .writes = {k.unit, k.position, k.velocity, k.health, k.stats}});
    tr_add_system(g->world, &(tr_system_desc){"look", look, g, .reads = {k.unit, k.position, k.velocity}});
    return g;
}

static void destroy(void *state) {
    grove *g = state;
    tr_world_destroy(g->world);
    free(g->ids);
    free(g);
}

static void spawn_job(grove *g) {
    for (uint32_t i = 0; i < g->units; i++) {
        const unit u = unit_born(i, 0);
        g->ids[i] = add_unit(g->world, &g->types, &u);
    }
}

static void spawn_all(void *state) {
    tick(state, spawn_job, NULL);
}

static void dispose_job(grove *g) {
    for (uint32_t i = 0; i < g->units; i++) {
        tr_dispose(g->world, g->ids[i]);
    }
}

static void dispose_all(void *state) {
    tick(state, dispose_job, NULL);
}

static void lose_job(grove *g) {
    for (uint32_t i = 0; i < g->pick_count; i++) {
        tr_dispose(g->world, tr_component(g->world, g->ids[g->picks[i]], g->types.velocity));
    }
}

static void gain_job(grove *g) {
    for (uint32_t i = 0; i < g->pick_count; i++) {
        const unit u = unit_born(g->picks[i], 0);
        tr_add_component(g->world, g->ids[g->picks[i]], g->types.velocity, &u.velocity);
    }
}

static void mix(void *state, const uint32_t *losers, const uint32_t *gainers, uint32_t count) {
    grove *g = state;
    g->pick_count = count;
    g->picks = losers;
    tick(g, lose_job, NULL);
    g->picks = gainers;
    tick(g, gain_job, NULL);
}

static void iterate_job(grove *g) {
    uint64_t sum = 0;
    tr_span s =
        tr_query(g->world, &(tr_query_desc){.terms = {{g->types.position, TR_READ}, {g->types.velocity, TR_READ}}});
    while (tr_next(&s)) {
        sum += weigh_all(s.read[0], s.read[1], s.count);
    }
    g->sum = sum;
}

static uint64_t iterate(void *state) {
    return tick(state, NULL, iterate_job);
}

static void get_job(grove *g) {
    tr_world *world = g->world;
    const tr_type position = g->types.position;
    const tr_id *ids = g->ids;
    const uint32_t *picks = g->picks;
    uint64_t sum = 0;
    for (uint32_t i = 0, count = g->pick_count; i < count; i++) {
        sum += (uint64_t)((const Position *)tr_read(world, ids[picks[i]], position))->at.x;
    }
    g->sum = sum;
}

static uint64_t get(void *state, const uint32_t *picks, uint32_t count) {
    grove *g = state;
    g->picks = picks;
    g->pick_count = count;
    return tick(g, NULL, get_job);
}

static unit read_one(void *state, uint32_t index) {
    const grove *g = state;
    return read_unit(g->world, &g->types, g->ids[index]);
}

static size_t count(void *state) {
    const grove *g = state;
    size_t total = 0;
    for (tr_type type = {0}; (type = tr_next_type(g->world, type)).number;) {
        total += tr_count(g->world, type);
    }
    return total;
}

const store *treering_store(void) {
    static const store table = {create, destroy, spawn_all, dispose_all, mix, iterate, get, read_one, count};
    return &table;
}
