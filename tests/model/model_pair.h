/* A world and the reference model, side by side. Each random operation goes to both, and their answers must match. */
#ifndef MODEL_PAIR_H
#define MODEL_PAIR_H

#include "model.h"

#include "support/expect.h"

#include <inttypes.h>

#define agree(t, condition) \
    require(condition, "seed %" PRIu64 ", tick %" PRIu64 ": %s", (t)->seed, (t)->now.now, #condition)

typedef struct model_pair {
    tr_world *world;
    model now;
    tr_rng rng;
    uint64_t seed;
    bool in_step;
    tr_id seen[64]; /* recent ids, alive or not */
} model_pair;

extern const size_t model_pair_struct_size[MODEL_TYPES + 1];

void model_pair_register_types(tr_world *world, uint32_t capacity);
uint32_t model_pair_roll(model_pair *t, uint32_t bound);
tr_type model_pair_any_type(model_pair *t);
/* Returns a random id: mostly a living node, else the scene or an id that was once alive. */
tr_id model_pair_any_id(model_pair *t);

/* Applies one random creation, disposal, move, change of owner, write or query to both. */
void model_pair_operate(model_pair *t);

/* Makes up a value, with garbage in its padding, and returns the number that stands for it. */
uint8_t model_pair_fill(model_pair *t, tr_type type, void *value);
/* Compares a value with the model's node. `value` must be NULL exactly when `node` is. */
void model_pair_compare_value(const model_pair *t, tr_type type, const void *value, const model_node *node);
/* Compares all that the public calls can show of `world` with the model's present. */
void model_pair_compare(model_pair *t, tr_world *world);

/* Compares only one node's value and place, and what hangs on it. */
void model_pair_compare_one(model_pair *t, tr_world *world, tr_id id);

#endif
