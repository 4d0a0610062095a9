/* The baseline: what users of GGPO, GGRS and GekkoNet do, at its best. It has no tree and no ids. */
#include "bench.h"
#include "workload.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#ifdef BENCH_XXH3_DISPATCH
#include <xxh_x86dispatch.h> /* makes XXH3_64bits choose its vector unit at run time */
#endif

enum { RING = FRAME_DEPTH + 1 };

struct flat {
    workload load;
    size_t size;
    uint8_t *state, *ring;
    Position *positions;
    Velocity *velocities;
    Health *healths;
    Stats *stats;
    tr_tick tick;
    uint32_t input;
    uint64_t checksum;
};

static void set_unit(flat *f, uint32_t index, unit u) {
    f->positions[index] = u.position;
    f->velocities[index] = u.velocity;
    f->healths[index] = u.health;
    f->stats[index] = u.stats;
}

unit flat_unit(const flat *f, uint32_t index) {
    return (unit){f->positions[index], f->velocities[index], f->healths[index], f->stats[index]};
}

static void run_scattered(flat *f) {
    uint32_t picks[MAX_PICKS];
    const uint32_t count = pick_hit(&f->load, f->tick, picks);
    for (uint32_t i = 0; i < count; i++) {
        hit(&f->positions[picks[i]], &f->healths[picks[i]], f->input);
    }
    if (f->load.work == WORK_CHURN) {
        pick_replaced(f->load.units, f->tick, picks);
        for (uint32_t i = 0; i < CHURN; i++) {
            set_unit(f, picks[i], unit_born(picks[i], f->tick));
        }
    }
}

static void step(flat *f) {
    const uint32_t units = f->load.units;
    f->tick++;
    if (f->load.work < WORK_MOVE) {
        run_scattered(f);
    } else {
        move_all(f->positions, f->velocities, units);
    }
    if (f->load.work == WORK_DENSE) {
        steer_all(f->velocities, units, f->input);
        age_all(f->healths, f->stats, units);
    } else if (f->load.work == WORK_SELECTIVE) {
        steer_all(f->velocities + units, PILOTS, f->input);
        move_all(f->positions + units, f->velocities + units, PILOTS);
    }
}

static void save(flat *f) {
    memcpy(f->ring + f->tick % RING * f->size, f->state, f->size);
}

static flat *first_state(const workload *load) {
    flat *f = bench_allocate(sizeof *f);
    const uint32_t count = load->units + (load->work == WORK_SELECTIVE ? PILOTS : 0);
    f->load = *load;
    f->size = count * sizeof(unit);
    f->state = aligned_alloc(64, f->size);
    bench_require(f->state != NULL, "out of memory");
    f->positions = (void *)f->state;
    f->velocities = (void *)(f->positions + count);
    f->healths = (void *)(f->velocities + count);
    f->stats = (void *)(f->healths + count);
    for (uint32_t i = 0; i < count; i++) {
        set_unit(f, i, unit_born(i, 0));
    }
    return f;
}

flat *flat_create(const workload *load) {
    flat *f = first_state(load);
    f->ring = aligned_alloc(64, RING * f->size);
    bench_require(f->ring != NULL, "out of memory");
    save(f);
    while (f->tick < FRAME_DEPTH) {
        step(f);
        save(f);
    }
    return f;
}

flat *flat_after(const workload *load, uint32_t frames) {
    flat *f = first_state(load);
    while (f->tick < frames + FRAME_DEPTH) {
        /* Frame N is the last to run tick N. */
        f->input += f->input < frames;
        step(f);
    }
    return f;
}

void flat_frame(void *state) {
    flat *f = state;
    f->input++;
    f->tick -= FRAME_DEPTH;
    memcpy(f->state, f->ring + f->tick % RING * f->size, f->size);
    for (int i = 0; i <= FRAME_DEPTH; i++) {
        step(f);
        save(f);
    }
    f->checksum = XXH3_64bits(f->state, f->size);
}

void flat_destroy(flat *f) {
    free(f->state);
    free(f->ring);
    free(f);
}
