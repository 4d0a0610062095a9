/* A world and the reference model, side by side. Each random operation goes to both, and their answers must match. */
#ifndef TWIN_H
#define TWIN_H

#include "model.h"

typedef struct twin {
    tr_world *world;
    model now;
    tr_rng rng;
    uint64_t seed;
    bool in_step;
    tr_id seen[64]; /* recent ids, alive or not */
} twin;

void twin_register_types(tr_world *world, uint32_t capacity);
uint32_t twin_roll(twin *t, uint32_t bound);
tr_type twin_any_type(twin *t);
/* Mostly a living node; else the scene, or an id that was once alive. */
tr_id twin_any_id(twin *t);

/* One creation, disposal, move, change of owner, write or query. */
void twin_operate(twin *t);

/* `value` is of that type, or NULL if and only if `node` is. */
void twin_compare_value(const twin *t, tr_type type, const void *value, const model_node *node);
/* Compares all that the public calls can show of `world` with the model's present. */
void twin_compare(twin *t, tr_world *world);

#endif
