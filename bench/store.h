/* A place to keep units, numbered from 0, with the everyday operations on them. */
#ifndef STORE_H
#define STORE_H

#include "unit.h"

TR_BEGIN_C

typedef struct store {
    /* Empty, with room to remember the ids of `units`. */
    void *(*create)(uint32_t units);
    void (*destroy)(void *state);
    void (*spawn_all)(void *state);
    void (*dispose_all)(void *state);
    /* Takes Velocity from the units in `losers`, and then gives it back to those in `gainers`. */
    void (*mix)(void *state, const uint32_t *losers, const uint32_t *gainers, uint32_t count);
    /* The sum of `weigh` over all units. */
    uint64_t (*iterate)(void *state);
    /* The sum of the x of these units, each looked up by its id. */
    uint64_t (*get)(void *state, const uint32_t *picks, uint32_t count);
    unit (*read)(void *state, uint32_t index);
    /* Units and components together. */
    size_t (*count)(void *state);
} store;

const store *treering_store(void);
/* NULL in a build without EnTT. */
const store *entt_store(void);

TR_END_C
#endif
