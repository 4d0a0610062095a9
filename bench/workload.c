#include "workload.h"

/* A cheap generator, so that it hides as little as possible of either side's own cost. */
static uint32_t draw(uint64_t *state, uint32_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*state >> 32) * bound >> 32);
}

uint32_t pick_hit(const workload *load, tr_tick tick, uint32_t *picks) {
    uint64_t state = tr_rng_seed(tick, 0).state;
    for (uint32_t i = 0; i < load->hits; i++) {
        picks[i] = draw(&state, load->units);
    }
    return load->hits;
}

void pick_replaced(uint32_t units, tr_tick tick, uint32_t *picks) {
    uint64_t state = tr_rng_seed(tick, 1).state;
    for (uint32_t i = 0; i < CHURN; i++) {
        picks[i] = i * (units / CHURN) + draw(&state, units / CHURN);
    }
}

void move_all(Position *restrict positions, const Velocity *restrict velocities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        positions[i].at.x += velocities[i].by.x;
        positions[i].at.y += velocities[i].by.y;
        positions[i].at.z += velocities[i].by.z;
    }
}

void steer_all(Velocity *velocities, uint32_t count, uint32_t input) {
    for (uint32_t i = 0; i < count; i++) {
        velocities[i].by.x += input;
        velocities[i].by.y += input;
        velocities[i].by.z += input;
    }
}

void age_all(Health *restrict healths, Stats *restrict stats, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        healths[i].points--;
        healths[i].most--;
        for (size_t k = 0; k < 8; k++) {
            stats[i].values[k]++;
        }
    }
}
