/* Each run of the determinism check fills its fresh memory with a different byte: what the allocator hands out, and the
 * stack under each of the game's functions. A value that was never initialized then differs between the runs. */
#ifndef TR_POISON_H
#define TR_POISON_H

#include "sim/src/logic/logic.h"

#include <treering/game.h>

typedef void tr_any_fn(void);

typedef struct tr_poisoner {
    tr_allocator allocator; /* the caller's */
    uint8_t fill_byte;
    const tr_game *game;
    TR_LIST(tr_any_fn *) calls; /* the systems' own functions, by rank */
} tr_poisoner;

/* Start a world with both of these. The poisoner must outlive it. */
tr_allocator tr_poisoned_allocator(tr_poisoner *poisoner);
tr_game tr_poisoned_game(tr_poisoner *poisoner, const tr_game *game);
/* Wraps the systems of such a world, so that they run on a poisoned stack. Call it once. False if memory runs out. */
bool tr_poison_systems(tr_world *world);
void tr_poisoner_release(tr_poisoner *poisoner);

#endif
