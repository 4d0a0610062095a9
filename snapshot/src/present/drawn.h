/* The values of one type as they are drawn. */
#ifndef TR_PRESENT_DRAWN_H
#define TR_PRESENT_DRAWN_H

#include "snapshot/src/rollback/as_of.h"
#include "source.h"

/* It is valid until the world changes. */
typedef struct tr_drawn_rows {
    const tr_world *world;
    const tr_arena *arena;
    const tr_external_source *source;
    tr_as_of previous; /* as of the tick before; without an arena if the present tick is drawn */
    tr_fix share;      /* of the way back to that tick */
} tr_drawn_rows;

/* False if memory runs out. */
bool tr_drawn_rows_begin(tr_drawn_rows *rows, const tr_world *world, tr_arena *arena);
/* For a value of at most TR_MAX_SENT_VALUE bytes. */
void tr_pack_drawn(const tr_drawn_rows *rows, uint32_t row, uint8_t *packed);

#endif
