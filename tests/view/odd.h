/* A small game with awkward names and 3D vectors, whose state at any tick a test can work out:
 *
 *     Scene
 *         Ship[seat] .Hull    at.x is the tick, at.y the seat, and at.z the sum of its inputs. Hull loses a point every
 *                             50 ticks. `target` is the newest Spark.
 *             Spark[tick]     made by seat 1 in every tenth tick, and disposed 25 ticks later
 *         Rock[1..300]        never change
 */
#ifndef ODD_H
#define ODD_H

#include <treering/treering.h>

typedef struct OddInput {
    int8_t climb;
    bool boost;
} OddInput;

typedef struct Order {
    uint32_t amount;
} Order;

static const tr_type SHIP = {1}, HULL = {2}, SPARK = {3}, ROCK = {4}, ORDER = {5};

/* A copy of the game may have a tick as its context. In that tick, seat 2's ship goes astray and a rock vanishes. */
extern const tr_game odd_game;

#endif
