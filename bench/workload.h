/* The units of the rollback frame, and the logic that both sides run on them. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <treering/treering.h>

enum { FRAME_DEPTH = 8, CHURN = 100, PILOTS = 1000, MAX_PICKS = 10000 };

typedef struct Position {
    tr_vec3 at;
} Position;
typedef struct Velocity {
    tr_vec3 by;
} Velocity;
typedef struct Health {
    int32_t points, most;
} Health;
typedef struct Stats {
    uint64_t values[8];
} Stats;

typedef struct unit {
    Position position;
    Velocity velocity;
    Health health;
    Stats stats;
} unit;

typedef enum work { WORK_SPARSE, WORK_SPARSE_SINGLE, WORK_CHURN, WORK_MOVE, WORK_DENSE, WORK_SELECTIVE } work;

typedef struct workload {
    work work;
    uint32_t units;
} workload;

unit unit_born(uint32_t index, tr_tick tick);

/* Which units a tick hits: 1% of them, at random. Returns how many. */
uint32_t pick_hit(uint32_t units, tr_tick tick, uint32_t *picks);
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
void flat_frame(void *state);
unit flat_unit(const flat *f, uint32_t index);
void flat_destroy(flat *f);

typedef struct forest forest;
forest *forest_create(const workload *load);
void forest_frame(void *state);
/* Checks that every unit has the baseline's values, and that the plan was what the case is about. */
void forest_verify(const forest *f, const flat *baseline);
void forest_destroy(forest *f);

#endif
