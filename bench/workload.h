/* The rollback frame: the logic that both sides run, and the two sides. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include "unit.h"

#include <treering/treering.h>

enum { FRAME_DEPTH = 8, CHURN = 100, PILOTS = 1000, MAX_PICKS = 10000 };

typedef enum work { WORK_SPARSE, WORK_SPARSE_SINGLE, WORK_CHURN, WORK_MOVE, WORK_DENSE, WORK_SELECTIVE } work;

typedef struct workload {
    work work;
    uint32_t units;
    uint32_t hits; /* units written on each tick, by the works before WORK_MOVE */
} workload;

/* Which units a tick hits, at random. Returns how many. */
uint32_t pick_hit(const workload *load, tr_tick tick, uint32_t *picks);
/* Which CHURN different units a tick replaces. */
void pick_replaced(uint32_t units, tr_tick tick, uint32_t *picks);

static inline void hit(Position *position, Health *health, uint32_t input) {
    position->at.x += input;
    position->at.z -= 1;
    health->points -= (int32_t)(input % 8) + 1;
}

void move_all(Position *restrict positions, const Velocity *restrict velocities, uint32_t count);
void steer_all(Velocity *velocities, uint32_t count, uint32_t input);
void age_all(Health *restrict healths, Stats *restrict stats, uint32_t count);

/* The baseline: plain arrays in one block, copied whole into a ring on every tick. */
typedef struct flat flat;
flat *flat_create(const workload *load);
/* The state that so many frames end with, from one straight run. It has no ring, so it cannot run a frame. */
flat *flat_after(const workload *load, uint32_t frames);
void flat_frame(void *state);
unit flat_unit(const flat *f, uint32_t index);
void flat_destroy(flat *f);

typedef struct forest forest;
/* `allocator` may be NULL. */
forest *forest_create(const workload *load, const tr_allocator *allocator);
void forest_frame(void *state);
/* Checks that every unit has the baseline's values, and that the plan was what the case is about. */
void forest_verify(const forest *f, const flat *baseline);
/* The same, against a straight run on plain arrays. */
void forest_verify_alone(const forest *f);
/* Of the whole world, after the latest frame. */
uint64_t forest_checksum(const forest *f);
void forest_destroy(forest *f);

#endif
