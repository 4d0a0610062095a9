/* What one call of an entity system has read. */
#ifndef TR_CALL_H
#define TR_CALL_H

#include "world.h"

/* Both corners are inside. In two dimensions, z is 0. */
typedef struct tr_bounds {
    tr_fix low[3], high[3];
} tr_bounds;

typedef struct tr_call {
    bool searched;
} tr_call;

/* A spatial query calls this with a box, such that its result depends only on the members whose bounds touch the box.
 */
static inline void tr_call_note_area(tr_call *call, uint32_t space, const tr_bounds *box) {
    (void)space;
    (void)box;
    call->searched = true;
}

#endif
