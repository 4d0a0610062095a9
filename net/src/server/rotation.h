/* When the budget is short, the nodes that a past keeps take turns in the order of their sampling keys. A rotation
 * remembers how far each state got, so that a shot is judged between the values that its client was sent. */
#ifndef TR_SERVER_ROTATION_H
#define TR_SERVER_ROTATION_H

#include "sim/src/logic/sampling.h"

#include <treering/fixed.h>
#include <treering/world.h>

typedef struct tr_rotation_step {
    tr_tick tick;
    tr_key_range keys;
} tr_rotation_step;

/* A *place* is a node's key, extended by the rest of its id so that no two nodes share one. */
typedef struct tr_rotation {
    uint64_t next_place;
    uint64_t count;                        /* of states so far */
    tr_rotation_step steps[TR_MAX_RECALL]; /* a ring of the latest */
} tr_rotation;

/* How far round a node is from the one whose turn it is. */
uint64_t tr_rotation_distance(const tr_rotation *rotation, tr_id node);

#define TR_WHOLE_ROTATION UINT64_MAX

/* Notes that the state of this tick has gone so far round. */
void tr_rotation_advance(tr_rotation *rotation, tr_tick tick, uint64_t distance);

/* The latest tick up to `tick` in whose state the node had its turn; or `tick` itself, if none is remembered. */
tr_tick tr_rotation_last_turn(const tr_rotation *rotation, tr_id node, tr_tick tick);

/* Lists a whole turn on either side of the time that is `lag` before the world's next tick, as far as the deepest past
 * reaches. */
void tr_rotation_list(const tr_rotation *rotation, const tr_world *world, tr_fix lag, tr_sampling *sampling);

#endif
