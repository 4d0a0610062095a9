/* The unit that most cases are about, as plain data. The EnTT side includes this as C++. */
#ifndef UNIT_H
#define UNIT_H

#include <treering/vector.h>

TR_BEGIN_C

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

static inline unit unit_born(uint32_t index, tr_tick tick) {
    const int64_t i = index;
    const unit u = {{{i * TR_FIX_ONE, (int64_t)tick, -i}},
                    {{i % 7 + 1, i % 5 - 2, 3}},
                    {1000000, 1000000},
                    {{index, tick, 2, 3, 4, 5, 6, 7}}};
    return u;
}

/* Reads every field of both. A sum of these comes out differently if a Position meets another unit's Velocity. */
static inline uint64_t weigh(const Position *p, const Velocity *v) {
    return (uint64_t)((p->at.x ^ v->by.x) + (p->at.y ^ v->by.y) + (p->at.z ^ v->by.z));
}

static inline uint64_t weigh_all(const Position *positions, const Velocity *velocities, uint32_t count) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += weigh(&positions[i], &velocities[i]);
    }
    return sum;
}

TR_END_C
#endif
