/* What presentation sees of the mirrored nodes: their tree, values and effects at the clock's drawn time. */
#ifndef TR_CLIENT_DRAWING_H
#define TR_CLIENT_DRAWING_H

#include "placement.h"

typedef struct tr_drawing {
    tr_external_source source; /* first, so that its callbacks can find the rest */
    tr_placement *placement;
    /* The states before and after the drawn time. They are the same at a state's own tick. One that has not been heard
     * of has the number 0. */
    tr_heard_state from, to;
} tr_drawing;

void tr_drawing_init(tr_drawing *drawing, tr_placement *placement);
/* Call at the end of each update, once the clock has moved. A failure is in the session's error. */
tr_status tr_drawing_update(tr_drawing *drawing);

#endif
