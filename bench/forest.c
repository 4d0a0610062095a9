/* The rollback frame on treering. Every frame corrects the input of the last FRAME_DEPTH ticks. */
#include "bench.h"
#include "kind.h"
#include "workload.h"

#include <stdlib.h>
#include <string.h>

typedef struct Input {
    uint32_t value;
} Input;

struct forest {
    workload load;
    tr_world *world;
    kind units, pilots;
    uint32_t input;
    uint64_t moves; /* runs of the system that moves the units */
    uint64_t checksum;
};

static const tr_id *ids_of(tr_world *world, tr_type type) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}});
    bench_require(tr_next(&s) && s.count == tr_count(world, type), "the units are not one span");
    return s.ids;
}

static uint32_t input_of(tr_world *world) {
    return ((const Input *)tr_input(world, 1))->value;
}

static void hit_batched(tr_world *world, void *user) {
    const forest *f = user;
    uint32_t picks[MAX_PICKS];
    tr_id picked[MAX_PICKS];
    void *values[2 * MAX_PICKS];
    const uint32_t count = pick_hit(&f->load, tr_now(world), picks);
    const uint32_t input = input_of(world);
    const tr_id *ids = ids_of(world, f->units.unit);
    for (uint32_t i = 0; i < count; i++) {
        picked[i] = ids[picks[i]];
    }
    tr_write_many(world, picked, count, (tr_type[]){f->units.position, f->units.health}, 2, values);
    for (uint32_t i = 0; i < count; i++) {
        hit(values[i], values[count + i], input);
    }
}

static void hit_singly(tr_world *world, void *user) {
    const forest *f = user;
    uint32_t picks[MAX_PICKS];
    const uint32_t count = pick_hit(&f->load, tr_now(world), picks);
    const uint32_t input = input_of(world);
    const tr_id *ids = ids_of(world, f->units.unit);
    for (uint32_t i = 0; i < count; i++) {
        hit(tr_write(world, ids[picks[i]], f->units.position), tr_write(world, ids[picks[i]], f->units.health), input);
    }
}

static void churn(tr_world *world, void *user) {
    const forest *f = user;
    uint32_t picks[CHURN];
    const tr_id *ids = ids_of(world, f->units.unit);
    pick_replaced(f->load.units, tr_now(world), picks);
    for (uint32_t i = 0; i < CHURN; i++) {
        tr_dispose(world, ids[picks[i]]);
    }
    /* The last born fills the first hole, which puts each where the baseline has it. */
    for (uint32_t i = CHURN; i-- > 0;) {
        const unit u = unit_born(picks[i], tr_now(world));
        add_unit(world, &f->units, &u);
    }
}

static void move_kind(tr_world *world, const kind *k) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{k->position, TR_WRITE}, {k->velocity, TR_READ}}});
    while (tr_next(&s)) {
        move_all(s.write[0], s.read[1], s.count);
    }
}

static void steer_kind(tr_world *world, const kind *k) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{k->velocity, TR_WRITE}}});
    while (tr_next(&s)) {
        steer_all(s.write[0], s.count, input_of(world));
    }
}

static void move(tr_world *world, void *user) {
    forest *f = user;
    f->moves++;
    move_kind(world, &f->units);
}

static void change_the_rest(tr_world *world, void *user) {
    const forest *f = user;
    steer_kind(world, &f->units);
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{f->units.health, TR_WRITE}, {f->units.stats, TR_WRITE}}});
    while (tr_next(&s)) {
        age_all(s.write[0], s.write[1], s.count);
    }
}

static void fly(tr_world *world, void *user) {
    const forest *f = user;
    steer_kind(world, &f->pilots);
    move_kind(world, &f->pilots);
}

static void add_systems(forest *f) {
    const kind *u = &f->units;
    const work w = f->load.work;
    if (w < WORK_MOVE) {
        tr_add_system(f->world,
                      &(tr_system_desc){"hit", w == WORK_SPARSE_SINGLE ? hit_singly : hit_batched, f,
                                        .reads_input = true, .reads = {u->unit}, .writes = {u->position, u->health}});
    } else {
        tr_add_system(f->world, &(tr_system_desc){"move", move, f, .reads_input = w != WORK_SELECTIVE,
                                                  .reads = {u->velocity}, .writes = {u->position}});
    }
    if (w == WORK_CHURN) {
        tr_add_system(f->world, &(tr_system_desc){"churn", churn, f,
                                                  .writes = {u->unit, u->position, u->velocity, u->health, u->stats}});
    } else if (w == WORK_DENSE) {
        tr_add_system(f->world, &(tr_system_desc){"rest", change_the_rest, f, .reads_input = true,
                                                  .writes = {u->velocity, u->health, u->stats}});
    } else if (w == WORK_SELECTIVE) {
        tr_add_system(f->world, &(tr_system_desc){"fly", fly, f, .reads_input = true,
                                                  .writes = {f->pilots.position, f->pilots.velocity}});
    }
}

forest *forest_create(const workload *load, const tr_allocator *allocator) {
    forest *f = bench_allocate(sizeof *f);
    f->load = *load;
    f->world = bench_world(&(tr_world_desc){.history = FRAME_DEPTH,
                                            .seats = 1,
                                            .input = {TR_STRUCT(Input), .fields = {TR_FIELD(Input, value)}},
                                            .allocator = allocator ? *allocator : (tr_allocator){0}});
    f->units = register_units(f->world);
    f->pilots = register_kind(f->world,
                              (const char *[]){"Pilot", "PilotPosition", "PilotVelocity", "PilotHealth", "PilotStats"});
    add_systems(f);
    for (uint32_t i = 0; i < load->units + (load->work == WORK_SELECTIVE ? PILOTS : 0); i++) {
        const unit u = unit_born(i, 0);
        add_unit(f->world, i < load->units ? &f->units : &f->pilots, &u);
    }
    while (tr_now(f->world) < FRAME_DEPTH) {
        bench_require_ok(f->world, tr_step(f->world, NULL));
    }
    return f;
}

void forest_frame(void *state) {
    forest *f = state;
    Input inputs[FRAME_DEPTH];
    f->input++;
    for (size_t i = 0; i < FRAME_DEPTH; i++) {
        inputs[i].value = f->input;
    }
    bench_require_ok(f->world, tr_roll_back(f->world, &(tr_rollback_desc){.tick = tr_now(f->world) - FRAME_DEPTH,
                                                                          .inputs = inputs}));
    bench_require_ok(f->world, tr_step(f->world, inputs));
    bench_require_ok(f->world, tr_checksum(f->world, tr_now(f->world), &f->checksum));
}

static void verify_kind(tr_world *world, const kind *k, const flat *baseline, uint32_t first, uint32_t count) {
    bench_require(tr_count(world, k->unit) == count, "the two sides have different numbers of units");
    const tr_id *ids = ids_of(world, k->unit);
    for (uint32_t i = 0; i < count; i++) {
        const unit expected = flat_unit(baseline, first + i);
        const unit found = read_unit(world, k, ids[i]);
        bench_require(memcmp(&expected, &found, sizeof found) == 0, "the two sides ended with different values");
    }
}

void forest_verify(const forest *f, const flat *baseline) {
    verify_kind(f->world, &f->units, baseline, 0, f->load.units);
    const uint64_t reruns = (uint64_t)f->input * FRAME_DEPTH;
    if (f->load.work == WORK_SELECTIVE) {
        verify_kind(f->world, &f->pilots, baseline, f->load.units, PILOTS);
        bench_require(f->moves == tr_now(f->world), "units that no input reaches were re-run");
    } else {
        bench_require(tr_plan_of_system(f->world, (tr_system){1}).reruns == reruns, "a frame skipped its re-run");
    }
}

void forest_verify_alone(const forest *f) {
    flat *straight = flat_after(&f->load, f->input);
    forest_verify(f, straight);
    flat_destroy(straight);
}

uint64_t forest_checksum(const forest *f) {
    return f->checksum;
}

void forest_destroy(forest *f) {
    tr_world_destroy(f->world);
    free(f);
}
