/* Entity systems. A rollback calls one again only for the entities that the misprediction reached, and its calls can
 * run on several threads. Add one with tr_add_system, with `each` and `query`:
 *
 *     static void move(tr_world *world, const tr_entity *entity, void *user) {
 *         Position *position = entity->write[0];
 *         const Velocity *velocity = entity->read[1];
 *         position->at = tr_vec2_add(position->at, velocity->by);
 *     }
 *
 * The function keeps three rules. Breaking one fails the step with TR_ERR_UNDECLARED.
 *
 * 1. It writes only its own entity's terms.
 * 2. It reads everything else through `world`, and sees that as it was when the system began.
 * 3. All else waits until the system ends. It can call tr_publish, tr_emit, and tr_dispose for its own entity, and the
 *    engine queues those. It then stores every entity's values, and carries out the queue in the row order of the first
 *    term, with the entity as the default cause. Subscribers are ordinary code under the system's declaration.
 *
 * `world` is valid only during the call, and is not the pointer that other systems get. The function must keep nothing
 * between calls, and must only read what `user` points to. */
#ifndef TREERING_ENTITY_H
#define TREERING_ENTITY_H

#include <treering/world.h>

TR_BEGIN_C

/* One entity: a child node with its own value and its components, or any node with its components. */
typedef struct tr_entity {
    tr_id id;
    const void *read[TR_MAX_TERMS]; /* one value for each term; NULL for an optional one that the entity lacks */
    void *write[TR_MAX_TERMS];      /* the same values, for the terms that write; else NULL */
} tr_entity;

/* Is called for each entity that matches the system's query, unless one of its terms waits for its Start. */
typedef void tr_entity_fn(tr_world *world, const tr_entity *entity, void *user);

TR_END_C
#endif
