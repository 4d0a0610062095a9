/* Each run of the determinism check paints its memory in another colour: what the allocator hands out, and the stack
 * under each of the game's functions. A value that was never initialized then differs between the runs. */
#ifndef TR_PAINT_H
#define TR_PAINT_H

#include "sim/src/world.h"

#include <treering/game.h>

typedef void tr_any_fn(void);

typedef struct tr_painter {
    tr_allocator allocator; /* the caller's */
    uint8_t colour;
    const tr_game *game;
    TR_LIST(tr_any_fn *) calls; /* the systems' own functions, by rank */
} tr_painter;

/* Start a world with both of these. The painter must outlive it. */
tr_allocator tr_painted_allocator(tr_painter *painter);
tr_game tr_painted_game(tr_painter *painter, const tr_game *game);
/* For such a world, once. False if memory runs out. */
bool tr_paint_systems(tr_world *world);
void tr_painter_release(tr_painter *painter);

#endif
